"""The settings that both trainers share."""

import dataclasses
import math
import os
from collections.abc import Iterable

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, is_local_file
from jetools.runtime.io.outputs import check_writable
from jetools.runtime.options import Settings, check_range, option

MAX_DIM = 4096


@dataclasses.dataclass(frozen=True)
class Checkpointing(Settings):
    """Where to save a trainer's state, how often in seconds, and whether to go on from it."""

    path: Location | None = option(
        None,
        "Save the state here at intervals, on SIGUSR1, and on SIGTERM or SIGINT.",
        flags="--checkpoint",
        metavar="FILE",
    )
    resume: bool = option(False, "Go on from the checkpoint, if there is one yet.")
    interval: float = option(
        600.0, "Time between checkpoints.", flags="--checkpoint-interval", metavar="SECONDS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.interval != math.inf:  # which saves only on a signal
            check_range("--checkpoint-interval", self.interval, 0)
        if self.resume and self.path is None:
            raise UsageError("--resume needs --checkpoint FILE.")

    def check(self, output: Location | None, inputs: Iterable[Location | None]) -> None:
        """Find out before the work, not at the first save, that the file cannot be used."""
        if self.path is None:
            return
        if not is_local_file(self.path):
            raise UsageError("--checkpoint must name a regular, local file.")
        if output is not None and os.path.realpath(output) == os.path.realpath(self.path):
            raise UsageError(f"{self.path}: --checkpoint and -o must be different files.")
        check_writable(self.path, inputs)
        if os.path.exists(self.path) and not self.resume:
            raise UsageError(
                f"{self.path}: the checkpoint file exists. Add --resume to go on from it, "
                "or name another --checkpoint to start afresh."
            )
