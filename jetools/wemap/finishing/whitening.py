"""Evens out the spread of the finished vectors, which makes cosines more telling.

The vectors are not centred: their mean drifts with frequency, so taking off the mean of some words
would push all the others one way.
"""

import dataclasses

import numpy as np

from jetools.formats.container import Rows
from jetools.runtime.arrays import Floats, unit_rows
from jetools.runtime.threads import spans

# Rarer words are shrunk towards zero by the prior, and say little about the shape of the space.
FITTED_WORDS = 10_000
PIECE_WORDS = 256
# A direction with less than this share of the mean spread holds noise, and is not raised further.
SMALLEST_SPREAD = 0.01


def whitening_bytes(dim: int) -> int:
    return 8 * (7 * dim * dim + 6 * PIECE_WORDS * dim)


@dataclasses.dataclass(frozen=True)
class Whitening:
    """Rows are multiplied by `transform`; `metric` between two of them gives their old product."""

    transform: Floats
    metric: Floats

    @classmethod
    def fit(cls, words: Rows, contexts: Rows, power: float) -> "Whitening":
        """A power of 1 gives the frequent words' unit vectors the same spread in all directions."""
        size, dim = min(words.shape[0], FITTED_WORDS), words.shape[1]
        moments = np.zeros((dim, dim))
        for piece in spans(size, PIECE_WORDS):
            units = unit_rows(words[piece] + contexts[piece])
            moments += units.T @ units
        spreads, axes = np.linalg.eigh(moments)
        spreads = np.maximum(spreads / (spreads.mean() or 1), SMALLEST_SPREAD)
        transform, metric = ((axes * spreads**p) @ axes.T for p in (-power / 2, power))
        return cls(transform.astype(np.float32), metric.astype(np.float32))
