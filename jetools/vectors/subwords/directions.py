"""Word vectors as the regression sees them: scaled to length 1, less the mean of all."""

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords.spellings import PIECE_WORDS


def row_lengths(rows: Floats) -> Floats:
    """The length of each of `rows`, as a column that can scale them."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None])


class Directions:
    """A view of `vectors`, with the `inverses` of their `lengths`. A row of zeros stays zeros."""

    def __init__(self, vectors: Floats, threads: int) -> None:
        self.vectors, self._threads = np.ascontiguousarray(vectors, np.float32), threads
        pieces = (self.vectors[piece] for piece in spans(len(vectors), PIECE_WORDS))
        self.lengths = np.concatenate(list(parallel_map(row_lengths, pieces, threads)))
        self.inverses: Floats = np.zeros_like(self.lengths)
        np.divide(1, self.lengths, out=self.inverses, where=self.lengths > 0)
        self.mean = self.mean_of(np.ones(len(vectors), np.bool_))

    def mean_of(self, chosen: AnyArray) -> Floats:
        """The mean of the unit vectors of the words whose flag in `chosen` is set."""
        weights = self.inverses[:, 0] * chosen

        def total(piece: slice) -> Floats:
            # einsum, unlike BLAS, adds in the same order with any number of threads.
            return np.asarray(np.einsum("ij,i->j", self.vectors[piece], weights[piece]))

        totals = list(parallel_map(total, spans(len(weights), PIECE_WORDS), self._threads))
        whole = np.sum(totals, axis=0, dtype=np.float64)
        return np.asarray(whole / max(int(np.count_nonzero(weights)), 1), np.float32)

    def columns(self, columns: slice) -> Floats:
        block: Floats = self.vectors[:, columns] * self.inverses
        block -= self.mean[columns]
        block[np.flatnonzero(self.inverses == 0)] = 0
        return block
