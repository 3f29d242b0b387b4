"""The co-occurrence matrix by row, in four bytes a record (csrc/counting/compact.h)."""

import threading

import numpy as np

from jetools.cooccur import _native
from jetools.runtime.arrays import Counts, Ids, paged_zeros
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.mpi import Ranks
from jetools.runtime.resources import Resources

# A record needs six bits for its count, which leaves room for this many contexts.
MOST_WORDS = 1 << 26
# Rows whose numbers are equal modulo this form a block. The solver takes a block at a time, so its
# rows are stored together.
BLOCKS = 4
# Bytes per word for the tables of `CompactRows`, and for the two orders of the words.
WORD_BYTES = 40
# Memory is taken this many records at a time.
_SLAB_RECORDS = 1 << 23
# Zeros after the last record of a slab, as the solver reads ahead (JE_ALS_READ_AHEAD).
_SLACK_RECORDS = 64


class CompactRows:
    """This rank's rows of the matrix: in memory for up to `room` bytes, and on disk beyond that.

    Word `order[n]` has the number n, as a row and as a context. Row n has `lengths[n]` records,
    whose counts add up to `sums[n]`. They start at `addresses[n]`, which is an offset in the file
    `descriptor` if `is_spilled[n]`.
    """

    def __init__(self, order: Counts, ranks: Ranks, room: int, resources: Resources) -> None:
        words = len(order)
        self.order, self.count_bits = order, min(32 - (words - 1).bit_length(), 24)
        self.is_own = np.arange(words) // BLOCKS % ranks.size == ranks.rank
        self.lengths, self.sums = np.zeros(words, np.int64), np.zeros(words)
        self.addresses, self.is_spilled = np.zeros(words, np.uint64), np.zeros(words, np.uint8)
        self._spill, self._lock = SpillFile(resources), threading.Lock()
        self._room, self._slabs, self._free = room // 4, list[Ids](), np.zeros(0, np.uint32)

    def __enter__(self) -> "CompactRows":
        return self

    def __exit__(self, *_: object) -> None:
        self._spill.close()

    @property
    def descriptor(self) -> int:
        return self._spill.descriptor if self._spill.size else -1

    def numbers(self) -> Ids | None:
        """The number of each word id, or None if they are the same."""
        if (self.order[1:] > self.order[:-1]).all():
            return None
        numbers = np.empty(len(self.order), np.uint32)
        numbers[self.order] = np.arange(len(self.order))
        return numbers

    def add(self, rows: slice, records: Ids, scratch: Ids) -> None:
        """Keeps the `records` of consecutive `rows`, whose `lengths` are set. Any thread may call.

        `scratch` is at least as long as `records`.
        """
        if not len(records):
            return
        lengths, addresses = self.lengths[rows], self.addresses[rows]
        if (place := self._reserve(len(records))) is not None:
            _native.group_rows(records, lengths, BLOCKS, place, place.ctypes.data, addresses)
            return
        offset = self._spill.reserve(records.nbytes)
        _native.group_rows(records, lengths, BLOCKS, scratch, offset, addresses)
        self._spill.write(offset, scratch[: len(records)])
        self.is_spilled[rows] = True

    def _reserve(self, count: int) -> Ids | None:
        with self._lock:
            if len(self._free) < count:
                size = min(max(_SLAB_RECORDS, 4 * count), self._room)
                if size < count + _SLACK_RECORDS:
                    return None
                self._slabs.append(paged_zeros(size, np.uint32))
                self._room, self._free = self._room - size, self._slabs[-1][:-_SLACK_RECORDS]
            place, self._free = self._free[:count], self._free[count:]
            return place
