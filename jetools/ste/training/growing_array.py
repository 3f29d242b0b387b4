"""An array that is built by appending, and lives in a spill file if it grows large."""

import numpy as np

from jetools.runtime.arrays import AnyArray
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.resources import Resources


class GrowingArray:
    """Holds at most `memory` bytes, provided that `release` follows each stretch of use."""

    def __init__(self, dtype: type[np.generic], memory: int, resources: Resources) -> None:
        self._dtype, self._memory, self._file = dtype, memory, SpillFile(resources)
        self._parts: list[AnyArray] = []
        self.size = 0

    def append(self, items: AnyArray) -> None:
        self._parts.append(np.ascontiguousarray(items, self._dtype).reshape(-1))
        self.size += items.size
        # Joining the parts will take as much again.
        if 2 * self.size * self._parts[0].itemsize > self._memory:
            for part in self._parts:
                self._file.append(part)
            self._parts = []

    def finish(self) -> AnyArray:
        """Everything that was appended, as one writable array."""
        parts, self._parts = self._parts, []
        with self._file:
            return np.concatenate(parts) if parts else self._file.map(self._dtype)

    def release(self) -> None:
        """Drop the spill file's pages from memory. Safe while other threads use the array."""
        self._file.release_pages()
