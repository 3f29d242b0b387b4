"""Describes a use of a word by the words around it.

A use is the sum of its context words' vectors, as in the "à la carte" embeddings of Khodak et al.
(2018).
"""

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Floats, paged_zeros, row_stride, unit_rows
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.whitening import Spread

# A context word of probability p weighs a / (a + p) (Arora et al. 2017), with this a.
WEIGHT_SMOOTHING = 1e-4
# In a vocabulary too small for that, a is at least this part of a word's mean probability.
LEAST_SMOOTHING = 0.5
# The space is fitted to so many of the commonest words, whose vectors are the best trained.
COMMON_WORDS = 20_000
ROWS_AT_ONCE = 1 << 11


class _Space:
    """Word vectors that are centred, half-whitened and of length 1, so no direction dominates.

    `fitted` has a `centre` and a `transform` to use in place of new ones.
    """

    def __init__(
        self, vocabulary: Vocabulary, vectors: Floats, fitted: tuple[Floats, Floats] | None
    ) -> None:
        counts, self.dim = np.maximum(vocabulary.counts, 1), vectors.shape[1]
        self.stride, self.common = row_stride(self.dim), vocabulary.by_frequency[:COMMON_WORDS]
        smoothing = max(WEIGHT_SMOOTHING, LEAST_SMOOTHING / len(counts))
        self.weights = (smoothing / (smoothing + counts / counts.sum())).astype(np.float32)
        # Each word weighs here as much as it does in all contexts together.
        mass = (self.weights * counts)[self.common]
        self.centre, self.transform = fitted or _whitening(unit_rows(vectors[self.common]), mass)

    def _units(self, vectors: Floats) -> Floats:
        return unit_rows((unit_rows(vectors) - self.centre) @ self.transform)


class ContextSpace(_Space):
    """The padded `rows` of the words, and their `weights` in a context."""

    def __init__(self, vocabulary: Vocabulary, vectors: Floats) -> None:
        super().__init__(vocabulary, vectors, None)
        self.rows = np.zeros((len(vectors), self.stride), np.float32)
        for part in spans(len(vectors), ROWS_AT_ONCE):
            self.rows[part, : self.dim] = self._units(vectors[part])


class ByteSpace(_Space):
    """The same for the kernels of senses, with `rows` of bytes whose scales are in `weights`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        vectors: Floats,
        fitted: tuple[Floats, Floats] | None,
        threads: int = 1,
    ) -> None:
        super().__init__(vocabulary, vectors, fitted)
        self.rows = paged_zeros((len(vectors), 4 * row_stride(self.stride // 4)), np.int8)

        def fill(part: slice) -> None:
            units = self._units(vectors[part])
            steps = np.maximum(np.abs(units).max(axis=1), 1e-9) / 127
            self.rows[part, : self.dim] = np.rint(units / steps[:, None])
            self.weights[part] *= steps

        list(parallel_map(fill, spans(len(vectors), ROWS_AT_ONCE), threads))


def space_bytes(words: int, dim: int) -> int:
    """The rows, the word vectors that they are made from, and the copies for fitting."""
    return 4 * row_stride(dim) * (2 * words + 4 * min(words, COMMON_WORDS) + 6 * dim)


def _whitening(units: Floats, mass: AnyArray) -> tuple[Floats, Floats]:
    mass = (mass / mass.sum()).astype(np.float32)
    centre = mass @ units
    units -= centre
    spread = Spread.of_rows(units, mass)
    deviations = np.sqrt(np.maximum(spread.variances, 0))
    # Full whitening would magnify the directions that hold only noise.
    transform = spread.scaling((deviations + 0.01 * deviations[-1] + 1e-12) ** -0.5)
    return centre, transform.astype(np.float32)
