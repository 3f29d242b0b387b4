"""The vectors of the most frequent words, laid out in a plane."""

from typing import Any

import numpy as np

from jetools.models import HIDDEN, TopicModel
from jetools.report.layout import lay_out
from jetools.senses.neighbors import Candidates

# Few enough words that most of them can be labelled after a little zooming.
MAP_WORDS = 500
# Bounds t-SNE's time, and keeps the map readable.
MAX_POINTS = 2500


def word_map(candidates: Candidates, view: TopicModel | None) -> dict[str, Any]:
    """Each point is [word's rank, topic, p(z|w) in percent, x, y], with x and y up to GRID."""
    topics = view.numbers[candidates.topics] if view else candidates.topics
    rows = np.flatnonzero((candidates.words < MAP_WORDS) & (topics != HIDDEN))
    total = len(rows)
    if total > MAX_POINTS:
        # Keep each word's commonest topic, and then the points with the largest shares.
        by_share = rows[np.argsort(-candidates.shares[rows], kind="stable")]
        commonest = by_share[np.unique(candidates.words[by_share], return_index=True)[1]]
        others = by_share[~np.isin(by_share, commonest)]
        rows = np.sort(np.concatenate([commonest, others])[:MAX_POINTS])
    places = lay_out(candidates.units[rows])
    points = np.column_stack(
        (candidates.words[rows], topics[rows], 100 * candidates.shares[rows], places)
    )
    return {
        "words": min(int(candidates.words.max()) + 1, MAP_WORDS),
        "pairs": total,
        "points": np.rint(points).astype(int).tolist(),
    }
