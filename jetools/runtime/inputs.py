"""Opens any input as a stream of bytes, decompressing by content."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.locations import STANDARD_STREAM, Location, display_name, is_remote

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 16
_DECOMPRESSORS: list[tuple[bytes, Any]] = [
    (rb"\x1f\x8b\x08", gzip.open),
    (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open),
    (rb"\xfd7zXZ\x00", lzma.open),
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
]


class _Replay(io.RawIOBase):
    """Reads the head of a stream ahead of time, gives it again, and words every read error."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name = stream, name
        with self._worded_errors():
            self.head: bytes = stream.read(HEAD_BYTES)
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            size = min(len(buffer), len(self._unread))
            buffer[:size], self._unread = self._unread[:size], self._unread[size:]
            return size
        with self._worded_errors():
            return int(self._stream.readinto(buffer))

    @contextlib.contextmanager
    def _worded_errors(self) -> Iterator[None]:
        again = "Copy or download it again."
        try:
            yield
        except EOFError as error:
            raise JetoolsError(
                f"{self._name}: the compressed data is cut short. {again}"
            ) from error
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if isinstance(error, OSError) and error.errno:
                raise file_error(self._name, "read it", error) from error
            raise JetoolsError(f"{self._name}: the data is corrupt ({error}). {again}") from error


class Input(io.BufferedReader):
    """Decompressed bytes whose read errors are JetoolsErrors that name the file.

    `head` holds the first 64 KiB (all, if there is less) and reading still starts at byte 0.
    `descriptor` and `size` are set for a regular, uncompressed file, which may be mapped.
    """

    def __init__(self, stream: Any, label: str, descriptor: int | None = None) -> None:
        raw = _Replay(stream, label)
        while opener := next((o for m, o in _DECOMPRESSORS if re.match(m, raw.head)), None):
            raw, descriptor = _Replay(opener(io.BufferedReader(raw)), label), None
        super().__init__(raw, HEAD_BYTES)
        self.label, self.head, self.descriptor = label, raw.head, descriptor
        self.size = None if descriptor is None else os.fstat(descriptor).st_size


@contextlib.contextmanager
def open_input(location: Location) -> Iterator[Input]:
    label = display_name(location)
    if location == STANDARD_STREAM:
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("no input. Name a file, or pipe data to standard input.")
        yield Input(sys.stdin.buffer, label)
        return
    with _open(location, label) as stream:
        regular = not is_remote(location) and stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
        yield Input(stream, label, stream.fileno() if regular else None)


def _open(location: Location, label: str) -> Any:
    try:
        if is_remote(location):
            import smart_open

            return smart_open.open(os.fspath(location), "rb", compression="disable")
        return open(location, "rb")
    except OSError as error:
        raise file_error(label, "read it", error) from error
