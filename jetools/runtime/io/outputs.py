"""An output appears under its name only when it is complete."""

import contextlib
import errno
import fcntl
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from jetools.runtime.errors import UsageError, file_error
from jetools.runtime.io.compression import compressor_for
from jetools.runtime.io.locations import (
    STANDARD_STREAM,
    Location,
    descriptor_of,
    display_name,
    is_local_file,
    is_remote,
)
from jetools.runtime.io.overlap import guarded_output
from jetools.runtime.io.remote import remote_output
from jetools.runtime.messages import for_terminal
from jetools.runtime.threads import Job

# After so many bytes, the system is asked to start writing them to disk.
_WRITE_BACK_BYTES = 32 << 20


class Output:
    """A stream of bytes whose write errors are JetoolsErrors that name the file."""

    def __init__(
        self,
        stream: IO[bytes],
        label: str,
        will_sync: bool = False,
        compressor: Any = None,
        is_terminal: bool = False,
    ) -> None:
        self._stream, self.label, self._will_sync = stream, label, will_sync
        self._compressor, self._is_terminal = compressor, is_terminal
        self._written = 0

    def write(self, data: Any) -> int:
        whole = memoryview(data).cast("B") if len(data) else memoryview(b"")
        if self._is_terminal:
            self._store(for_terminal(bytes(whole)))
        else:
            self._store(whole if self._compressor is None else self._compressor.compress(whole))
        return len(whole)

    def claim(self, size: int, pieces: Callable[[], Iterable[Any]]) -> Job:
        """Sets the next `size` bytes aside, and returns the job of making and writing them.

        Any thread may do that job. A pipe or a compressed file is written at once instead.
        """
        if not self.can_rewrite:
            for piece in pieces():
                self.write(piece)
            return lambda: None
        start = self._written
        self._written += size
        with _write_errors(self.label):
            self._stream.seek(self._written)

        def write() -> None:
            offset = start
            with _write_errors(self.label):
                for piece in pieces():
                    rest = memoryview(piece).cast("B")
                    while rest:
                        done = os.pwrite(self._stream.fileno(), rest, offset)
                        rest, offset = rest[done:], offset + done
            self._start_write_back(start, offset)

        return write

    @property
    def can_rewrite(self) -> bool:
        """Whether this is a new, uncompressed file, which can be written in any order."""
        return self._will_sync and self._compressor is None

    def rewrite_start(self, data: bytes) -> None:
        """Replace the first bytes written, such as a header that counts what follows."""
        with _write_errors(self.label):
            self._stream.seek(0)
            self._stream.write(data)
            self._stream.seek(0, os.SEEK_END)

    def finish(self) -> None:
        if self._compressor is not None:
            self._store(self._compressor.flush())
        self.flush()

    def _store(self, data: bytes | memoryview) -> None:
        with _write_errors(self.label):
            # Under PYTHONUNBUFFERED, standard output is a raw stream and may take only a part.
            rest = memoryview(data)
            while rest:
                rest = rest[self._stream.write(rest) :]
        self._written += len(data)
        if self._will_sync:
            self._start_write_back(self._written - len(data), self._written)

    def flush(self) -> None:
        with _write_errors(self.label):
            self._stream.flush()

    def _start_write_back(self, start: int, end: int) -> None:
        """Start writing to disk now, so that the final fsync has little left to wait for.

        Python lacks sync_file_range, but POSIX_FADV_DONTNEED starts the same writes. Linux drops
        only pages that are already clean, so the next stage still finds the file in the cache.
        """
        start, end = (place - place % _WRITE_BACK_BYTES for place in (start, end))
        if end > start:
            with contextlib.suppress(OSError, AttributeError):
                os.posix_fadvise(self._stream.fileno(), start, end - start, os.POSIX_FADV_DONTNEED)


@contextlib.contextmanager
def open_output(
    location: Location,
    inputs: Iterable[Location | None] = (),
    binary: bool = True,
    costly: bool = False,
) -> Iterator[Output]:
    """Enter this before the work starts, so that a bad path costs nothing.

    If the block fails, an earlier file of that name is untouched. A name such as x.gz compresses.
    A terminal is refused `binary` data, and is shown the control characters of text as escapes.
    A `costly` result, such as a model, is kept in a local file if its upload fails.
    """
    label = display_name(location, "standard output")
    with guarded_output(location, inputs), contextlib.ExitStack() as stack:
        with _write_errors(label):
            stream = stack.enter_context(_open(location, costly))
        is_terminal = not is_remote(location) and stream.isatty()
        if binary and is_terminal:
            raise UsageError("refusing to write binary data to a terminal. Use -o FILE or a pipe.")
        if not is_remote(location):
            _widen_pipe(stream)
        output = Output(stream, label, is_local_file(location), compressor_for(label), is_terminal)
        yield output
        output.finish()
        with _write_errors(label):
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


def _open(location: Location, costly: bool) -> contextlib.AbstractContextManager[IO[bytes]]:
    name = os.fspath(location).removeprefix("file://")
    if location == STANDARD_STREAM:
        if sys.stdout is None:
            raise UsageError("standard output is closed. Redirect it to a file, or to /dev/null.")
        return contextlib.nullcontext(sys.stdout.buffer)
    if is_remote(name):
        return remote_output(name, costly)
    if (descriptor := descriptor_of(name)) is not None:
        # Opening the name again would empty the file behind it, and lose the shell's position.
        return closing_quietly(open(descriptor, "wb", closefd=False))
    if name.endswith("/"):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if is_local_file(name):
        with contextlib.suppress(FileNotFoundError):
            os.stat(name)  # a name that is too long would otherwise fail only at the final rename
        return _replacing(os.path.realpath(name))
    return closing_quietly(open(name, "wb"))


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
    if os.path.exists(path) and not os.access(path, os.W_OK):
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


@contextlib.contextmanager
def _write_errors(label: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error(label, "write it", error) from error
