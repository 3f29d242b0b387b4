"""Spill files: temporary files in --temp-dir for data that does not fit in --memory."""

import errno
import mmap
import os
import threading
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Scalar
from jetools.runtime.resources import Resources


class SpillFile:
    """A temporary file that any number of threads write and read, each at offsets it reserved.

    The file is made on first use, so work that fits in memory needs no writable folder. It has no
    name, so no other job can meet it and it vanishes with the process. Arrays must be contiguous.
    """

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lock = threading.Lock()
        self._file: BinaryIO | None = None
        self._mapping: mmap.mmap | None = None
        self.size = 0

    def __enter__(self) -> "SpillFile":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def descriptor(self) -> int:
        """Also for native code that reads the file itself, inside `Resources.spill_errors`."""
        with self._lock:
            if self._file is None:
                self._file = self._resources.spill_file()
            return self._file.fileno()

    def reserve(self, size: int) -> int:
        """The offset of `size` new bytes at the end of the file."""
        with self._lock:
            self.size += size
            return self.size - size

    def append(self, array: AnyArray) -> int:
        """Write the array at the end of the file, and return its offset."""
        offset = self.reserve(array.nbytes)
        self.write(offset, array)
        return offset

    def write(self, offset: int, array: AnyArray) -> None:
        rest = _bytes_of(array)
        with self._resources.spill_errors():
            while rest:
                written = os.pwrite(self.descriptor, rest, offset)
                rest, offset = rest[written:], offset + written

    def read(self, offset: int, array: AnyArray) -> None:
        """Fill the array with the bytes at `offset`."""
        rest = _bytes_of(array)
        with self._resources.spill_errors():
            while rest:
                if not (size := os.preadv(self.descriptor, [rest], offset)):
                    raise OSError(errno.EIO, os.strerror(errno.EIO))
                rest, offset = rest[size:], offset + size

    def map(self, dtype: type[Scalar]) -> NDArray[Scalar]:
        """All that was written, as one writable array. It stays valid after `close`."""
        if not self.size:
            return np.zeros(0, dtype)
        with self._resources.spill_errors():
            self._mapping = mmap.mmap(self.descriptor, 0)
        return np.frombuffer(self._mapping, dtype)

    def release_pages(self) -> None:
        """Drop the mapped pages from memory, keeping their data. Other threads may be using it."""
        if self._mapping is not None:
            self._mapping.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        """Give the disk space back, once nothing maps it. The next write starts a new file."""
        file, self._file, self.size = self._file, None, 0
        if file is not None:
            file.close()


def _bytes_of(array: AnyArray) -> memoryview:
    if not array.flags.c_contiguous:
        raise ValueError("a spill file takes only contiguous arrays")
    return array.reshape(-1).view(np.uint8).data
