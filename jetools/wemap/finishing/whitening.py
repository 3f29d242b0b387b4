"""Evens out the spread of the finished vectors, so that a few directions do not dominate cosines.

The vectors are not centred: their mean drifts with frequency, so taking off the mean of some words
would push all the others one way.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.threads import spans

# The transform is fitted to this many of the most frequent words.
# Rarer ones are shrunk towards zero by the prior, and say little about the shape of the space.
FITTED_WORDS = 10_000
# Vectors read at a time. It bounds the memory, and fixes the order of the sums.
PIECE_WORDS = 256
# A direction with less than this share of the mean spread holds noise, and is not raised further.
SMALLEST_SPREAD = 0.01

# Gives the vectors of some word ids.
VectorsOf = Callable[[Counts], Floats]


def whitening_bytes(dim: int) -> int:
    return 8 * (7 * dim * dim + 6 * PIECE_WORDS * dim)


@dataclasses.dataclass(frozen=True)
class Whitening:
    """Rows are multiplied by `transform`; `metric` between two of them gives their old product."""

    transform: Floats
    metric: Floats

    @classmethod
    def fit(
        cls, vocabulary: Vocabulary, vectors_of: VectorsOf, dim: int, power: float
    ) -> "Whitening":
        """A power of 1 gives the frequent words' unit vectors the same spread in all directions."""
        frequent = vocabulary.by_frequency[:FITTED_WORDS]
        moments = np.zeros((dim, dim))
        for piece in spans(len(frequent), PIECE_WORDS):
            units = unit_rows(vectors_of(frequent[piece]))
            moments += units.T @ units
        spreads, axes = np.linalg.eigh(moments)
        spreads = np.maximum(spreads / (spreads.mean() or 1), SMALLEST_SPREAD)
        transform, metric = ((axes * spreads**p) @ axes.T for p in (-power / 2, power))
        return cls(transform.astype(np.float32), metric.astype(np.float32))
