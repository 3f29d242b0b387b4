"""Keeps a command from reading the file that it writes, whichever option names either."""

import contextlib
import contextvars
import os
import stat
from collections.abc import Iterable, Iterator

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import (
    STANDARD_STREAM,
    Location,
    descriptor_of,
    display_name,
    is_remote,
)

# The regular files that are being written, with their names for a message.
_outputs: contextvars.ContextVar[tuple[tuple[os.stat_result, str], ...]] = contextvars.ContextVar(
    "outputs", default=()
)


@contextlib.contextmanager
def guarded_output(output: Location, inputs: Iterable[Location | None] = ()) -> Iterator[None]:
    """Refuse now an output that is one of `inputs`, and within the block any that is opened."""
    label, written = display_name(output, "standard output"), _regular_file(output, 1)
    if is_remote(output) and output in inputs:
        raise _overlap(label, label)
    before = _outputs.get()
    _outputs.set((*before, (written, label)) if written else before)
    try:
        # `inputs` may be a long walk through folders, which a new file does not need.
        for source in inputs if written else ():
            if source is not None and (read := _regular_file(source, 0)):
                check_input(read, display_name(source))
        yield
    finally:
        _outputs.set(before)


def check_input(read: os.stat_result, label: str) -> None:
    for written, output in _outputs.get():
        if os.path.samestat(read, written):
            raise _overlap(output, label)


def output_inodes() -> list[int]:
    """A file with none of these numbers needs no `check_input`."""
    return [written.st_ino for written, _ in _outputs.get()]


def _regular_file(location: Location, standard_descriptor: int) -> os.stat_result | None:
    path = os.fspath(location).removeprefix("file://")
    descriptor = standard_descriptor if location == STANDARD_STREAM else descriptor_of(path)
    try:
        status = os.stat(path if descriptor is None else descriptor)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _overlap(output: str, source: str) -> UsageError:
    named = "" if output == source else f", {source}"
    return UsageError(f"{output}: the output would replace an input{named}. Write it elsewhere.")
