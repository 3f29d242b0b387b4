"""An array that is built by appending, and lives in a spill file if it grows large."""

import mmap
from typing import BinaryIO

import numpy as np

from jetools.runtime.arrays import AnyArray
from jetools.runtime.resources import Resources


class GrowingArray:
    """Uses at most `allowance` bytes of memory, given a `release` after each stretch of use."""

    def __init__(self, dtype: type[np.generic], allowance: int, resources: Resources) -> None:
        self._dtype, self._allowance, self._resources = dtype, allowance, resources
        self._parts: list[AnyArray] = [np.zeros(0, dtype)]
        self._file: BinaryIO | None = None
        self._mapping: mmap.mmap | None = None
        self.size = 0

    def append(self, items: AnyArray) -> None:
        self._parts.append(np.ascontiguousarray(items, self._dtype).reshape(-1))
        self.size += items.size
        # Joining the parts will take as much again.
        if self.size and 2 * self.size * self._parts[0].itemsize > self._allowance:
            self._file = self._file or self._resources.spill_file()
            with self._resources.spill_errors():
                self._file.writelines(part.data for part in self._parts)
                self._file.flush()
            self._parts = [np.zeros(0, self._dtype)]

    def finish(self) -> AnyArray:
        """Everything that was appended, as one writable array."""
        if self._file is None:
            parts, self._parts = self._parts, []
            return np.concatenate(parts)
        with self._resources.spill_errors(), self._file:
            self._mapping = mmap.mmap(self._file.fileno(), 0)
        return np.frombuffer(self._mapping, self._dtype)

    def release(self) -> None:
        """Give back the memory of what has been touched. Safe while other threads use the array."""
        if self._mapping is not None:
            self._mapping.madvise(mmap.MADV_DONTNEED)
