"""A document as K sums of word vectors, one for each topic, side by side."""

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Bags, number_members
from jetools.ste.model import SteModel

SMALLEST_SHARE = 0.02
# Keeps directions in which a topic's words hardly vary from being blown up.
VARIANCE_FLOOR = 0.02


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
            whitened = _whiten(rows, shares[pairs] / shares[pairs].sum())
            self._rows[pairs, : self._dim] = whitened * np.sqrt(shares[pairs, None])

    def __call__(self, bags: Bags, weights: Floats, documents: int) -> Floats:
        """A unit row for each document, given a weight for each entry of its bag."""
        sizes = self._starts[bags.words + 1] - self._starts[bags.words]
        entries, places = number_members(sizes)
        pairs = self._starts[bags.words][entries] + places
        sums = np.zeros((documents * self._topic_count, self._rows.shape[1]), np.float32)
        targets = bags.owners[entries] * self._topic_count + self._topics[pairs]
        sum_rows(sums, targets, self._rows, pairs, weights[entries])
        return unit_rows(sums[:, : self._dim].reshape(documents, -1))


def kept_pairs(model: SteModel) -> Counts:
    return np.flatnonzero(model.usage.shares >= min(SMALLEST_SHARE, 1 / model.topic_count))


def _whiten(rows: Floats, weights: Floats) -> Floats:
    # The mean of a handful of words is the words themselves.
    centred = rows - weights @ rows if len(rows) > 10 else rows
    variances, axes = np.linalg.eigh(centred.T @ (centred * weights[:, None]))
    scales = (np.abs(variances) + VARIANCE_FLOOR * variances.mean() + 1e-12) ** -0.5
    return unit_rows(centred @ ((axes * scales) @ axes.T))
