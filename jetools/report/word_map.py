"""The vectors of the most frequent words, laid out in a plane."""

import importlib.util
from typing import Any

import numpy as np

from jetools.models import HIDDEN, TopicModel
from jetools.report.lexicon import Lexicon
from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import import_extra
from jetools.runtime.messages import warn

# Few enough words that most of them can be labelled after a little zooming.
MAP_WORDS = 500
# Bounds t-SNE's time, and keeps the map readable.
MAX_POINTS = 2500
# With fewer points there are no neighbourhoods for t-SNE to keep, and PCA is used.
TSNE_MIN_POINTS = 10
# Fewer than scikit-learn's 1,000, to save time; the first 250 are its early exaggeration.
TSNE_STEPS = 600
# The memory set aside for importing scikit-learn and running t-SNE.
TSNE_BYTES = 120 << 20
# Coordinates are sent as integers up to this, which are short in JSON. map.js has the same number.
GRID = 10_000


def has_tsne() -> bool:
    return importlib.util.find_spec("sklearn") is not None


def word_map(lexicon: Lexicon, view: TopicModel | None) -> dict[str, Any]:
    """Each point is [word's rank, topic, p(z|w) in percent, x, y], with x and y up to GRID."""
    candidates = lexicon.candidates
    topics = view.numbers[candidates.topics] if view else candidates.topics
    rows = np.flatnonzero((candidates.words < MAP_WORDS) & (topics != HIDDEN))
    total = len(rows)
    if total > MAX_POINTS:
        # Keep each word's commonest topic, and then the points with the largest shares.
        by_share = rows[np.argsort(-candidates.shares[rows], kind="stable")]
        commonest = by_share[np.unique(candidates.words[by_share], return_index=True)[1]]
        others = by_share[~np.isin(by_share, commonest)]
        rows = np.sort(np.concatenate([commonest, others])[:MAX_POINTS])
    method, places = lay_out(candidates.units[rows])
    if not has_tsne():
        warn(
            "the report lacks the t-SNE map, and shows a cruder one (PCA). For t-SNE, run "
            "`pip install '.[report]'` in the jetools source folder."
        )
    points = np.column_stack(
        (candidates.words[rows], topics[rows], 100 * candidates.shares[rows], places)
    )
    return {
        "method": method,
        "lacksExtra": not has_tsne(),
        "words": min(len(lexicon), MAP_WORDS),
        "pairs": total,
        "points": np.rint(points).astype(int).tolist(),
    }


def lay_out(rows: Floats) -> tuple[str, AnyArray]:
    """The method used, and a place for each row, with coordinates from 0 to GRID."""
    if not len(rows):
        return "pca", np.zeros((0, 2))
    method, places = "pca", _principal_components(rows)
    if has_tsne() and len(rows) >= TSNE_MIN_POINTS and places.std() > 1e-6:
        method, places = "tsne", _tsne(rows, places)
    places = places - places.min(axis=0)
    return method, places * GRID / np.maximum(places.max(axis=0), 1e-6)


def _principal_components(units: Floats) -> AnyArray:
    places = np.zeros((len(units), 2))
    left, spreads, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    places[:, : len(spreads[:2])] = left[:, :2] * spreads[:2]
    return places


def _tsne(units: Floats, start: AnyArray) -> AnyArray:
    tsne = import_extra("sklearn.manifold", "report").TSNE
    # The perplexity and the scale of the start are scikit-learn's defaults. Each point has three
    # times the perplexity in neighbours, so a small map needs a lower one.
    layout = tsne(
        perplexity=min(30, (len(units) - 1) / 3),
        init=1e-4 * start / start[:, 0].std(),
        max_iter=TSNE_STEPS,
        random_state=0,
    )
    # Threads gain little on so few points, and would make the layout depend on their number.
    with import_extra("threadpoolctl", "report").threadpool_limits(1):
        return np.asarray(layout.fit_transform(units), np.float64)
