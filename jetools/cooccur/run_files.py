"""Partial sums of the matrix on disk, called runs as in an external merge sort.

A run is every row of the matrix, packed as in csrc/counting/rows.h, and then the rows' offsets.
"""

from collections.abc import Iterable

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.resources import Resources

# Some consecutive rows: their bytes, and the size and number of entries of each.
PackedRows = tuple[AnyArray, Counts, Counts]


class RunFile:
    """Runs of about equal size. They share one spill file, which keeps the open files few."""

    def __init__(self, words: int, resources: Resources) -> None:
        self._file = SpillFile(resources)
        # Where each run's table of row offsets starts in the file.
        self._indexes: list[int] = []
        # The number of entries in each row, summed over the runs.
        self.entries = np.zeros(words, np.int64)

    def __len__(self) -> int:
        return len(self._indexes)

    def append(self, pieces: Iterable[PackedRows]) -> None:
        index = np.empty(len(self.entries) + 1, np.int64)
        index[0], row = self._file.reserve(0), 0
        for packed, sizes, entries in pieces:
            self._file.append(packed)
            index[row + 1 :][: len(sizes)] = sizes
            self.entries[row:][: len(sizes)] += entries
            row += len(sizes)
        self._indexes.append(self._file.append(np.cumsum(index, out=index)))

    def extents(self, rows: slice) -> list[tuple[int, int, int]]:
        """Where these rows are in each run: a file descriptor, a start and a stop."""
        return [
            (self._file.descriptor, self._offset(at, rows.start), self._offset(at, rows.stop))
            for at in self._indexes
        ]

    def clear(self) -> None:
        self._file.close()
        self._indexes.clear()
        self.entries[:] = 0

    def _offset(self, index_at: int, row: int) -> int:
        offset = np.empty(1, np.int64)
        self._file.read(index_at + row * offset.itemsize, offset)
        return int(offset[0])
