"""Word vectors as the regression sees them: scaled to length 1, less the mean of all."""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats


def row_lengths(rows: Floats) -> Floats:
    """The length of each of `rows`, as a column that can scale them."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None])


class Directions:
    """A view of `vectors`, which it does not copy. A row of zeros, never trained, stays zeros."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors, self.lengths = vectors, row_lengths(vectors)
        self._trained = self.lengths > 0
        self._inverses: Floats = np.zeros_like(self.lengths)
        np.divide(1, self.lengths, out=self._inverses, where=self._trained)
        self.mean = self.mean_of(np.ones(len(vectors), np.bool_))

    def mean_of(self, chosen: AnyArray) -> Floats:
        """The mean of the unit vectors of the words whose flag in `chosen` is set."""
        # einsum, unlike BLAS, adds in the same order with any number of threads.
        weights = self._inverses * chosen[:, None]
        total = np.einsum("ij,ik->j", self._vectors, weights, dtype=np.float64)
        return np.asarray(total / max(np.count_nonzero(weights), 1), np.float32)

    def columns(self, columns: slice) -> Floats:
        block: Floats = self._vectors[:, columns] * self._inverses
        np.subtract(block, self.mean[columns], out=block, where=self._trained)
        return block

    def rows(self, words: slice | Counts) -> Floats:
        units = self._vectors[words] * self._inverses[words]
        return np.asarray(units - self.mean * self._trained[words])
