"""A document as K sums of word vectors, one for each topic, side by side."""

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats, unit_rows
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Bags, number_members
from jetools.ste.model import SteModel
from jetools.vectors.whitening import Spread

# Per-topic sums keep a row for each word and topic, so pairs with a lower p(z|w) are left out.
SUM_MIN_SHARE = 0.02
# This part of the mean variance is added to every direction's before whitening, which would
# otherwise magnify the noise in directions where a topic's words hardly vary.
SUM_VARIANCE_FLOOR = 0.02


class TopicSums:
    """A word goes into topic z's sum as U[w,z], whitened among z's words, times root p(z|w).

    Whitening keeps the words of one topic apart, which is what a classifier needs within it.
    """

    def __init__(self, model: SteModel) -> None:
        usage, vectors = model.usage, model.vectors
        kept = kept_pairs(model)
        words, shares = usage.pairs.words[kept], usage.shares[kept]
        self._topics, self._topic_count = usage.pairs.topics[kept], model.topic_count
        self._starts: Counts = np.searchsorted(words, np.arange(len(model.vocabulary) + 1))
        self._dim = vectors.dim
        self._rows = np.zeros((len(kept), vectors.input.shared.shape[1]), np.float32)
        for topic in np.unique(self._topics):
            pairs = np.flatnonzero(self._topics == topic)
            rows = unit_rows(vectors.rows(vectors.input, words[pairs], self._topics[pairs]))
            weights = shares[pairs] / shares[pairs].sum()
            whitened = _whiten(rows, weights)
            self._rows[pairs, : self._dim] = whitened * np.sqrt(shares[pairs, None])

    def __call__(self, bags: Bags, weights: Floats, documents: int) -> Floats:
        """A unit row for each document, given a weight for each entry of its bag."""
        sizes = self._starts[bags.words + 1] - self._starts[bags.words]
        entries, positions = number_members(sizes)
        pairs = self._starts[bags.words][entries] + positions
        sums = np.zeros((documents * self._topic_count, self._rows.shape[1]), np.float32)
        targets = bags.owners[entries] * self._topic_count + self._topics[pairs]
        sum_rows(sums, targets, self._rows, pairs, weights[entries])
        return unit_rows(sums[:, : self._dim].reshape(documents, -1))


def kept_pairs(model: SteModel) -> Counts:
    """The entries of `usage` that get a row. Every word has a share of at least 1 / K."""
    smallest = min(SUM_MIN_SHARE, 1 / model.topic_count)
    return np.flatnonzero(model.usage.shares >= smallest)


def _whiten(rows: Floats, weights: Floats) -> Floats:
    """Unit rows, whitened under `weights`. The work is cubic in the smaller side of `rows`.

    They are not centred, or a sum would not show how much of a document is in its topic.
    """
    words, dim = rows.shape

    def inverse_root(spread: Spread) -> Doubles:
        floor = SUM_VARIANCE_FLOOR * spread.variances.sum() / dim + 1e-12
        return spread.scaling((np.abs(spread.variances) + floor) ** -0.5)

    if words >= dim:
        return unit_rows(rows @ inverse_root(Spread.of_rows(rows, weights)).astype(np.float32))
    # B f(B'B) = f(BB') B for the weighted rows B, and scaling to length 1 undoes the weights.
    weighted = rows * np.sqrt(weights, dtype=np.float64)[:, None]
    return unit_rows(inverse_root(Spread.of_rows(weighted.T)) @ weighted)
