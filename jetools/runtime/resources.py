"""The threads, memory and temporary folder that a command may use."""

import contextlib
import dataclasses
import functools
import os
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from jetools.runtime.errors import UsageError, file_error
from jetools.runtime.io.locations import Location, is_local_file
from jetools.runtime.memory import (
    HEADROOM,
    SMALLEST_LIMIT,
    THREAD_ADDRESS_BYTES,
    address_limit,
    format_size,
    machine_limit,
    parse_size,
    resident_size,
    spare_memory,
)
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.options import Settings, option
from jetools.runtime.threads import available_cpus

MAX_THREADS = 4096


@functools.cache  # A run makes many Resources, and one warning is enough.
def _warn_of_few_cpus(cpus: int) -> None:
    warn(
        f"--threads exceeds the {counted(cpus, 'CPU')} that this process may use, so the threads "
        "will take turns. Lower it, or allow more CPUs: under mpirun, with --bind-to none."
    )


@dataclasses.dataclass(frozen=True)
class Resources(Settings):
    """What a call may use.

    `threads` is the number of worker threads, `memory` bounds the peak resident size in bytes,
    and `temp_dir` is the folder for data that does not fit in it.
    """

    threads: int = option(
        available_cpus, "Worker threads.", range=(1, MAX_THREADS), shown="the CPUs allowed"
    )
    memory: int | None = option(
        None,
        "Bound on peak resident memory, such as 512M or 4G.",
        metavar="SIZE",
        shown="a quarter of the machine",
        parse=parse_size,
    )
    temp_dir: Location | None = option(
        None, "Where to spill.", metavar="DIR", shown="beside the output"
    )

    def __post_init__(self) -> None:
        if isinstance(self.memory, float):  # a share of some total is rarely whole
            object.__setattr__(self, "memory", self.memory // 1)
        super().__post_init__()
        if self.memory is not None and self.memory < SMALLEST_LIMIT:
            raise UsageError(f"--memory must be at least {format_size(SMALLEST_LIMIT)}.")
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise UsageError(f"{self.temp_dir}: no such folder. Check --temp-dir.")
        if (limit := address_limit()) is not None:
            self._keep_within(limit)
        if self.threads > 1 and self.threads > (cpus := available_cpus()):
            _warn_of_few_cpus(cpus)

    def _keep_within(self, address_space: int) -> None:
        """`ulimit -v` bounds --memory, and threads may reserve up to half of it."""
        object.__setattr__(self, "memory", self.memory and min(self.memory, address_space))
        if (most := max(address_space // (2 * THREAD_ADDRESS_BYTES), 1)) < self.threads:
            note(f"ulimit -v has room for {counted(most, 'thread')} of {self.threads}")
            object.__setattr__(self, "threads", most)

    def spare_memory(self, needed: int = 0, what: str = "this stage") -> int:
        """The bytes left for buffers once `needed` more are taken; an error if they do not fit."""
        return spare_memory(self.memory, needed, what, self.threads)

    def check_loading(self, needed: int, what: str) -> None:
        """Refuse to load an input that alone would exceed the limit.

        A smaller one is let through, as the command's plan comes next and can name its whole need.
        """
        taken = resident_size() + needed + HEADROOM // 4
        if needed > HEADROOM // 8 and taken > (self.memory or machine_limit()):
            # The stage's own need is not known yet, so name a size that leaves it room.
            spare_memory(self.memory, 4 * needed + SMALLEST_LIMIT, f"working with {what}")

    def beside(self, output: Location | None) -> "Resources":
        """Spill beside the output by default: the system's temporary folder is often in memory."""
        if self.temp_dir is not None or output is None or not is_local_file(output):
            return self
        folder = os.path.dirname(os.path.realpath(output))
        return dataclasses.replace(self, temp_dir=folder) if os.path.isdir(folder) else self

    @contextlib.contextmanager
    def spill_errors(self) -> Iterator[None]:
        """Wrap reads and writes of spill files in this, so that a full disk names --temp-dir."""
        try:
            yield
        except OSError as error:
            name = f"{self._spill_folder()} (--temp-dir)"
            raise file_error(name, "keep temporary data there", error) from error

    def spill_file(self) -> BinaryIO:
        """A file with no name, so no other job meets it and it vanishes with the process."""
        with self.spill_errors():
            return tempfile.TemporaryFile(dir=self._spill_folder())

    def _spill_folder(self) -> str:
        if self.temp_dir is not None:
            return os.fspath(self.temp_dir)
        return os.getcwd() if os.access(".", os.W_OK) else tempfile.gettempdir()
