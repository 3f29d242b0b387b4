"""A temporary file that many threads read and write at once."""

import errno
import os
from typing import BinaryIO

import numpy as np

from jetools.runtime.arrays import AnyArray
from jetools.runtime.resources import Resources


class SpillFile:
    """Made on first use, so that work which fits in memory needs no writable folder."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._file: BinaryIO | None = None
        self._size = 0

    @property
    def descriptor(self) -> int:
        assert self._file is not None
        return self._file.fileno()

    def reserve(self, size: int) -> int:
        """The offset of `size` fresh bytes at the end. Call this from one thread only."""
        self._file = self._file or self._resources.spill_file()
        self._size += size
        return self._size - size

    def append(self, array: AnyArray) -> None:
        self.write(self.reserve(array.nbytes), array)

    def write(self, offset: int, array: AnyArray) -> None:
        rest = array.view(np.uint8).data
        with self._resources.spill_errors():
            while rest:
                written = os.pwrite(self.descriptor, rest, offset)
                rest, offset = rest[written:], offset + written

    def read(self, offset: int, array: AnyArray) -> None:
        rest = array.view(np.uint8).data
        with self._resources.spill_errors():
            while rest:
                if not (size := os.preadv(self.descriptor, [rest], offset)):
                    raise OSError(errno.EIO, os.strerror(errno.EIO))
                rest, offset = rest[size:], offset + size

    def close(self) -> None:
        """Give the space back. The next `reserve` starts a new file."""
        if self._file is not None:
            self._file.close()
        self._file, self._size = None, 0
