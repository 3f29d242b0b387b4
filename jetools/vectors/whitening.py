"""Whitening evens out the spread of vectors, so that a few directions do not dominate cosines.

`Spread` measures the variance along each principal axis and builds the matrix that rescales the
axes. Its users differ only in which rows they measure and how far they even the variances out.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, unit_rows
from jetools.runtime.threads import spans

# `Whitening` is fitted to this many of the most frequent words.
# Rarer ones are shrunk towards zero by the prior, and say little about the shape of the space.
FITTED_WORDS = 10_000
# Vectors are read this many at a time, which bounds the memory and fixes the order of the sums.
PIECE_WORDS = 256
# A direction with less than this share of the mean variance holds noise, and is not raised further.
SMALLEST_VARIANCE = 0.01

# A function that gives the vectors of some word ids.
VectorsOf = Callable[[Counts], Floats]


def whitening_bytes(dim: int) -> int:
    """The most memory that `Spread.of_words` and its matrices take for vectors of `dim` values."""
    return 8 * (7 * dim * dim + 6 * PIECE_WORDS * dim)


@dataclasses.dataclass(frozen=True)
class Spread:
    """The principal axes of some rows, as columns, and the variances along them, smallest first."""

    variances: Doubles
    axes: Doubles

    @classmethod
    def of_rows(cls, rows: AnyArray, shares: AnyArray | None = None) -> "Spread":
        """The spread of `rows` around zero, each weighted by its entry of `shares` if given."""
        return cls(*np.linalg.eigh(_moments(rows, shares).astype(np.float64)))

    @classmethod
    def of_words(
        cls, ids: Counts, vectors_of: VectorsOf, dim: int, shares: Doubles | None = None
    ) -> tuple[Doubles, "Spread"]:
        """The centre and the spread of the unit vectors of the words `ids`, read in pieces.

        With `shares`, which sum to 1, the centre is the weighted mean. Without them it is zero.
        """
        centre, moments = np.zeros(dim), np.zeros((dim, dim))
        for piece in spans(len(ids), PIECE_WORDS):
            units = unit_rows(vectors_of(ids[piece]))
            moments += _moments(units, None if shares is None else shares[piece])
            if shares is not None:
                centre += shares[piece] @ units
        return centre, cls(*np.linalg.eigh(moments - np.outer(centre, centre)))

    def scaling(self, factors: Doubles) -> Doubles:
        """The matrix that multiplies each axis by its entry of `factors`.

        It is symmetric and does not rotate, so it changes little when the rows change little.
        """
        return np.asarray((self.axes * factors) @ self.axes.T)

    def evening(self, power: float) -> Floats:
        """The matrix that divides each variance by its ratio to the mean, raised to `power`."""
        ratios = np.maximum(self.variances / (abs(self.variances.mean()) or 1), SMALLEST_VARIANCE)
        return self.scaling(ratios ** (-power / 2)).astype(np.float32)


@dataclasses.dataclass(frozen=True)
class Whitening:
    """Rows are multiplied by `transform`; `metric` between two of them gives their old product.

    The rows are not centred: their mean drifts with frequency, so taking off the mean of some words
    would push all the others one way.
    """

    transform: Floats
    metric: Floats

    @classmethod
    def fit(
        cls, vocabulary: Vocabulary, vectors_of: VectorsOf, dim: int, power: float
    ) -> "Whitening":
        """Fits the most frequent words of `vocabulary`, whose `dim` values `vectors_of` gives.

        A `power` of 0 changes nothing, and 1 gives their unit vectors the same spread everywhere.
        """
        _, spread = Spread.of_words(vocabulary.by_frequency[:FITTED_WORDS], vectors_of, dim)
        return cls(spread.evening(power), spread.evening(-2 * power))


def _moments(rows: AnyArray, shares: AnyArray | None) -> AnyArray:
    return np.asarray((rows.T if shares is None else rows.T * shares) @ rows)
