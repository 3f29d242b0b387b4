"""Describes a use of a word by the words around it.

A use is the sum of its context words' vectors, as in the "à la carte" embeddings of Khodak et al.
(2018).
"""

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, row_stride, unit_rows
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans as slices
from jetools.senses._contexts import fill_windows, sum_windows
from jetools.ste.core.spans import Spans
from jetools.vectors.whitening import Spread

# A context word of probability p weighs a / (a + p) (Arora et al. 2017), with this a.
WEIGHT_SMOOTHING = 1e-4
# In a vocabulary too small for that, a is at least this part of a word's mean probability.
LEAST_SMOOTHING = 0.5
# At most so many of a word's uses in one document are taken, so that no document dominates.
USES_PER_DOCUMENT = 5
# The space is fitted to so many of the commonest words, whose vectors are the best trained.
COMMON_WORDS = 20_000
ROWS_AT_ONCE = 1 << 13


class ContextSpace:
    """Word vectors that are centred, half-whitened and of length 1, so no direction dominates.

    `fitted` has a `centre` and a `transform` to use in place of new ones.
    """

    def __init__(
        self, vocabulary: Vocabulary, vectors: Floats, fitted: tuple[Floats, Floats] | None = None
    ) -> None:
        counts, self.dim = np.maximum(vocabulary.counts, 1), vectors.shape[1]
        self.common: Counts = vocabulary.by_frequency[:COMMON_WORDS]
        smoothing = max(WEIGHT_SMOOTHING, LEAST_SMOOTHING / len(counts))
        self.weights = (smoothing / (smoothing + counts / counts.sum())).astype(np.float32)
        # Each word weighs here as much as it does in all contexts together.
        mass = (self.weights * counts)[self.common]
        self.centre, self.transform = fitted or _whitening(unit_rows(vectors[self.common]), mass)
        self.rows = np.zeros((len(vectors), row_stride(self.dim)), np.float32)
        for part in slices(len(vectors), ROWS_AT_ONCE):
            centred = unit_rows(vectors[part]) - self.centre
            self.rows[part, : self.dim] = unit_rows(centred @ self.transform)

    def vectors(self, windows: AnyArray) -> Floats:
        """A padded unit row for each use, given the ids around it as a row of `windows`."""
        sums = np.empty((len(windows), self.rows.shape[1]), np.float32)
        windows = np.ascontiguousarray(windows, np.int32)
        sum_windows(active_build(), self.rows, self.weights, windows, sums)
        return sums


def space_bytes(words: int, dim: int) -> int:
    """The rows, the word vectors that they are made from, and the copies for fitting."""
    return 4 * row_stride(dim) * (2 * words + 4 * min(words, COMMON_WORDS) + 6 * dim)


def windows_around(spans: Spans, documents: Counts, places: Counts, reach: int) -> AnyArray:
    """The ids around these places of `spans.ids`, which are in these `documents`.

    A place beyond the document's end, or one that holds the word itself, has the id -1.
    """
    fill_windows(spans, documents, places, windows := np.empty((len(places), 2 * reach), np.int32))
    return windows


def spread_sample(sizes: Counts, ranks: Counts, most: int) -> AnyArray:
    """Flags up to `most` evenly spaced members of each group.

    For each member, `sizes` has the size of its group and `ranks` its place there.
    """
    return np.asarray(ranks * most % sizes < most)


def _whitening(units: Floats, mass: AnyArray) -> tuple[Floats, Floats]:
    mass = (mass / mass.sum()).astype(np.float32)
    centre = mass @ units
    units -= centre
    spread = Spread.of_rows(units, mass)
    deviations = np.sqrt(np.maximum(spread.variances, 0))
    # Full whitening would magnify the directions that hold only noise.
    transform = spread.scaling((deviations + 0.01 * deviations[-1] + 1e-12) ** -0.5)
    return centre, transform.astype(np.float32)
