"""Spill files: temporary files in --temp-dir for data that does not fit in --memory."""

import contextlib
import errno
import mmap
import os
import tempfile
import threading
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Scalar
from jetools.runtime.errors import file_error
from jetools.runtime.resources import Resources


class SpillFile:
    """A temporary file that any number of threads write and read, each at offsets it reserved.

    The file is made on first use, so work that fits in memory needs no writable folder. It has no
    name, so no other job can meet it and it vanishes with the process. Arrays must be contiguous.
    """

    def __init__(self, resources: Resources) -> None:
        self._temp_dir = resources.temp_dir
        self._lock = threading.Lock()
        self._file: BinaryIO | None = None
        self._mapping: mmap.mmap | None = None
        self.size = 0

    def __enter__(self) -> "SpillFile":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def stream(self) -> BinaryIO:
        """The open file, for a library that wants a file object. Use it inside `errors()`."""
        with self._lock, self.errors():
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder())  # noqa: SIM115
            return self._file

    @property
    def descriptor(self) -> int:
        """For native code that reads the file itself. Run that code inside `errors()`."""
        return (self._file or self.stream).fileno()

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
        with self.errors():
            while rest:
                written = os.pwrite(self.descriptor, rest, offset)
                rest, offset = rest[written:], offset + written

    def read(self, offset: int, array: AnyArray) -> None:
        """Fill the array with the bytes at `offset`."""
        rest = _bytes_of(array)
        with self.errors():
            while rest:
                if not (size := os.preadv(self.descriptor, [rest], offset)):
                    raise OSError(errno.EIO, os.strerror(errno.EIO))
                rest, offset = rest[size:], offset + size

    def map(self, dtype: type[Scalar]) -> NDArray[Scalar]:
        """All that was written, as one writable array. It stays valid after `close`."""
        if not self.size:
            return np.zeros(0, dtype)
        with self.errors():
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
            # Closing flushes `stream`, which fails again on a full disk; the data is not needed.
            with contextlib.suppress(OSError):
                file.close()

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        """Turns an OSError, such as a full disk, into a message that names --temp-dir."""
        try:
            yield
        except OSError as error:
            name = f"{self._folder()} (--temp-dir)"
            raise file_error(name, "keep temporary data there", error) from error

    def _folder(self) -> str:
        if self._temp_dir is not None:
            return os.fspath(self._temp_dir)
        return os.getcwd() if os.access(".", os.W_OK) else tempfile.gettempdir()


def _bytes_of(array: AnyArray) -> memoryview:
    if not array.flags.c_contiguous:
        raise ValueError("a spill file takes only contiguous arrays")
    return array.reshape(-1).view(np.uint8).data
