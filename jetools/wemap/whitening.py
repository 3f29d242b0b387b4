"""Centres the finished vectors and evens out their spread, which makes cosines more telling.

The model's predictions stay as they were. With rows w = (w' - mean) T, the old product w' . c' is
w M c plus terms in one word each, where M is the inverse of T squared; the biases take those terms.
"""

import dataclasses

import numpy as np

from jetools.formats.container import Rows
from jetools.runtime.arrays import Doubles, Floats, unit_rows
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
    mean: Floats
    transform: Floats
    metric: Floats

    @classmethod
    def fit(cls, words: Rows, contexts: Rows, power: float) -> "Whitening":
        """A power of 1 gives the frequent words' unit vectors the same spread in all directions."""
        size, dim = min(words.shape[0], FITTED_WORDS), words.shape[1]
        mean: Doubles = np.zeros(dim)
        for piece in spans(size, PIECE_WORDS):
            mean += (words[piece] + contexts[piece]).sum(axis=0, dtype=np.float64) / (2 * size)
        moments = np.zeros((dim, dim))
        for piece in spans(size, PIECE_WORDS):
            units = unit_rows(words[piece] + contexts[piece] - 2 * mean)
            moments += units.T @ units
        spreads, axes = np.linalg.eigh(moments)
        spreads = np.maximum(spreads / (spreads.mean() or 1), SMALLEST_SPREAD)
        transform, metric = ((axes * spreads**p) @ axes.T for p in (-power / 2, power))
        return cls(*(array.astype(np.float32) for array in (mean, transform, metric)))

    def apply(self, rows: Floats, biases: Floats) -> None:
        biases += rows @ self.mean - self.mean @ self.mean / 2
        rows[:] = (rows - self.mean) @ self.transform
