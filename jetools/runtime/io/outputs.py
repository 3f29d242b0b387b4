"""An output appears under its name only when it is complete."""

import contextlib
import fcntl
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

from jetools.runtime.errors import UsageError, file_error
from jetools.runtime.io.locations import (
    STANDARD_STREAM,
    Location,
    display_name,
    is_local_file,
    is_remote,
)
from jetools.runtime.io.remote import remote_output

# After so many bytes, the system is asked to start writing them to disk.
_WRITE_BACK_BYTES = 32 << 20


class Output:
    """A stream of bytes whose write errors are JetoolsErrors that name the file."""

    def __init__(self, stream: IO[bytes], label: str, will_sync: bool = False) -> None:
        self._stream, self.label, self._will_sync = stream, label, will_sync
        self._written = self._written_back = 0

    def write(self, data: Any) -> int:
        with _write_errors(self.label):
            # Under PYTHONUNBUFFERED, standard output is a raw stream and may take only a part.
            rest = whole = memoryview(data).cast("B") if len(data) else memoryview(b"")
            while rest:
                rest = rest[self._stream.write(rest) :]
            self._written += len(whole)
            if self._will_sync and self._written - self._written_back >= _WRITE_BACK_BYTES:
                self._start_write_back()
            return len(whole)

    def flush(self) -> None:
        with _write_errors(self.label):
            self._stream.flush()

    def _start_write_back(self) -> None:
        """Start writing to disk now, so that the final fsync has little left to wait for.

        Python lacks sync_file_range, but POSIX_FADV_DONTNEED starts the same writes. Linux drops
        only pages that are already clean, so the next stage still finds the file in the cache.
        """
        start, self._written_back = self._written_back, self._written
        with contextlib.suppress(OSError, AttributeError):
            size = self._written - start
            os.posix_fadvise(self._stream.fileno(), start, size, os.POSIX_FADV_DONTNEED)


@contextlib.contextmanager
def open_output(
    location: Location, inputs: Iterable[Location | None] = (), binary: bool = True
) -> Iterator[Output]:
    """Enter this before the work starts, so that a bad path costs nothing.

    If the block fails, an earlier file of that name is untouched.
    """
    label = display_name(location, "standard output")
    _refuse_overwriting(location, inputs)
    with contextlib.ExitStack() as stack:
        with _write_errors(label):
            stream = stack.enter_context(_open(location))
        if binary and not is_remote(location) and stream.isatty():
            raise UsageError("refusing to write binary data to a terminal. Use -o FILE or a pipe.")
        if not is_remote(location):
            _widen_pipe(stream)
        yield Output(stream, label, will_sync=is_local_file(location))
        with _write_errors(label):
            stream.flush()
            stack.close()


def check_writable(path: Location, inputs: Iterable[Location | None] = ()) -> None:
    """Fail now as `open_output` would later, and write nothing."""
    with contextlib.suppress(_Abandoned), open_output(path, inputs):
        raise _Abandoned


def _widen_pipe(stream: IO[bytes]) -> None:
    """Enlarge a pipe's buffer: with the usual 64 KiB, writer and reader wait for each other."""
    with contextlib.suppress(OSError, AttributeError):  # not a pipe, or not Linux
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 20)


class _Abandoned(Exception):
    pass


def _open(location: Location) -> contextlib.AbstractContextManager[IO[bytes]]:
    if location == STANDARD_STREAM:
        return contextlib.nullcontext(sys.stdout.buffer)
    if is_remote(location):
        uri = os.fspath(location)
        return _open(uri[len("file://") :]) if uri.startswith("file://") else remote_output(uri)
    if is_local_file(location):
        return _replacing(os.path.realpath(location))
    return closing_quietly(open(location, "wb"))


@contextlib.contextmanager
def closing_quietly(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Close without flushing twice: after a failed write, a second error would hide the first."""
    try:
        yield stream
        stream.close()
    finally:
        with contextlib.suppress(OSError):
            stream.close()


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name[:50]}.{secrets.token_hex(6)}.partial")
    if os.path.exists(path):
        os.close(os.open(path, os.O_WRONLY))  # a rename would get past a read-only file
    unnamed = _open_unnamed(folder)
    try:
        with closing_quietly(
            open(partial, "xb") if unnamed is None else open(unnamed, "wb")
        ) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if unnamed is not None:
                # Naming a directory descriptor makes Python follow the /proc link.
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        if os.path.exists(path):
            shutil.copymode(path, partial)
        os.replace(partial, path)
        _sync_folder(folder)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)


def _open_unnamed(folder: str) -> int | None:
    """An O_TMPFILE file, which even SIGKILL cannot leave behind; None where there are none."""
    if not hasattr(os, "O_TMPFILE") or not os.path.isdir("/proc/self/fd"):
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        return None


def _sync_folder(folder: str) -> None:
    with contextlib.suppress(OSError):  # some network file systems refuse; the data is safe
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _refuse_overwriting(location: Location, inputs: Iterable[Location | None]) -> None:
    if not is_remote(location) and not os.path.exists(location):
        return  # `inputs` may be a long walk through folders
    for source in inputs:
        if source is not None and _same_file(source, location):
            raise UsageError(
                f"{display_name(location)}: the output would replace an input. Choose another name."
            )


def _same_file(source: Location, output: Location) -> bool:
    if is_remote(output):
        return source == output
    if not is_local_file(output):
        return False
    try:
        read = os.fstat(0) if source == STANDARD_STREAM else os.stat(source)
        return os.path.samestat(read, os.stat(output))
    except OSError:
        return False


@contextlib.contextmanager
def _write_errors(label: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error(label, "write it", error) from error
