"""What both trainers share around their maths."""

import dataclasses
import math
import os
import sys
from collections.abc import Iterable

from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, is_local_file
from jetools.runtime.io.outputs import check_writable

MAX_DIM = 4096


@dataclasses.dataclass(frozen=True)
class Checkpointing:
    """Where to save a trainer's state, how often in seconds, and whether to go on from it."""

    path: Location | None = None
    resume: bool = False
    interval: float = 600.0

    def __post_init__(self) -> None:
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
                "or delete it to start afresh."
            )


def check_range(option: str, value: float, lowest: float, highest: float = math.inf) -> None:
    """Refuse an option outside its range, NaN and infinity included."""
    if not (lowest <= value <= highest and abs(value) <= sys.float_info.max):
        allowed = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise UsageError(f"{option} must be {allowed}, not {value}.")


def option_name(field: str) -> str:
    """The option that sets a field of a trainer's settings."""
    return "--" + field.replace("_", "-")


def diverged(learning_rate: float) -> JetoolsError:
    return JetoolsError(
        f"training diverged at --learning-rate {learning_rate:g}, so no model was written. "
        f"Try --learning-rate {learning_rate / 5:g}."
    )
