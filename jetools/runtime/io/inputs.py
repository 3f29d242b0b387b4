"""Opens any input as a stream of bytes, decompressing by content."""

import contextlib
import functools
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from typing import Any

from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.io.compression import ZSTD, codec
from jetools.runtime.io.locations import (
    STANDARD_STREAM,
    Location,
    display_name,
    is_local_file,
    is_remote,
)
from jetools.runtime.io.overlap import check_input
from jetools.runtime.io.remote import RemoteReader

# The start of an input, from which its format is recognised.
HEAD_BYTES = 1 << 16
# Layers of compression. The bound stops a file that decompresses to itself.
MAX_LAYERS = 8
_COMPRESSED_READ_BYTES = 1 << 17
# The first bytes of each kind of compression, its module, and how that starts a decompressor.
_DECOMPRESSORS: list[tuple[re.Pattern[bytes], str, Callable[[Any], Any]]] = [
    (re.compile(rb"\x1f\x8b\x08"), "zlib", lambda zlib: zlib.decompressobj(16 + zlib.MAX_WBITS)),
    (re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"), "bz2", lambda bz2: bz2.BZ2Decompressor()),
    (re.compile(rb"\xfd7zXZ\x00"), "lzma", lambda lzma: lzma.LZMADecompressor(lzma.FORMAT_XZ)),
    (
        re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
        ZSTD,
        # Large dumps are often made with `zstd --long=31`, whose window the default would refuse.
        lambda z: z.ZstdDecompressor(options={z.DecompressionParameter.window_log_max: 31}),
    ),
]


class _Members(io.RawIOBase):
    """Decompresses a file of one or more concatenated streams, as `cat a.gz b.gz` makes.

    `bz2.open` and `lzma.open` would take a damaged later member, or padding, for the end.
    """

    def __init__(self, stream: Any, start_member: Callable[[], Any]) -> None:
        self._stream, self._start_member = stream, start_member
        self._member = start_member()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            data = getattr(self._member, "unconsumed_tail", b"")  # only zlib hands input back
            if self._member.eof:
                data = self._member.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._stream.read(_COMPRESSED_READ_BYTES)):
                        return 0
                self._member = self._start_member()
            elif not data and getattr(self._member, "needs_input", True):
                data = self._stream.read(_COMPRESSED_READ_BYTES)
                if not data:
                    raise EOFError
            try:
                text = self._member.decompress(data, len(buffer))
            except MemoryError:
                raise
            except Exception as error:  # each module has a class of its own
                raise OSError(str(error)) from error
        buffer[: len(text)] = text
        return len(text)


class _Peeked(io.RawIOBase):
    """A stream whose `head` is read in advance, and whose read errors become JetoolsErrors."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name = stream, name
        with self._read_errors():
            self.head: bytes = stream.read(HEAD_BYTES)
        self._unread = memoryview(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            size = min(len(buffer), len(self._unread))
            buffer[:size], self._unread = self._unread[:size], self._unread[size:]
            return size
        with self._read_errors():
            return int(self._stream.readinto(buffer))

    @contextlib.contextmanager
    def _read_errors(self) -> Iterator[None]:
        again = "Copy or download it again."
        try:
            yield
        except EOFError as error:
            raise JetoolsError(
                f"{self._name}: the compressed data is cut short. {again}"
            ) from error
        except OSError as error:
            if error.errno:
                raise file_error(self._name, "read it", error) from error
            raise JetoolsError(f"{self._name}: the data is corrupt ({error}). {again}") from error


class Input(io.BufferedReader):
    """Decompressed bytes whose read errors are JetoolsErrors that name the file.

    `head` holds the first 64 KiB (all, if there is less) and reading still starts at byte 0.
    `descriptor` and `size` are set for a regular, uncompressed file, which may be mapped.
    """

    def __init__(self, stream: Any, label: str, descriptor: int | None = None) -> None:
        if descriptor is not None:
            check_input(os.fstat(descriptor), label)
        raw, layers = _Peeked(stream, label), 0
        while kind := next((kind for kind in _DECOMPRESSORS if kind[0].match(raw.head)), None):
            start = functools.partial(kind[2], codec(kind[1], label))
            if (layers := layers + 1) > MAX_LAYERS:
                raise JetoolsError(f"{label}: it is compressed too many times. Unpack it first.")
            raw, descriptor = _Peeked(io.BufferedReader(_Members(raw, start)), label), None
        super().__init__(raw, HEAD_BYTES)
        self.label, self.head, self.descriptor = label, raw.head, descriptor
        self.size = None if descriptor is None else os.fstat(descriptor).st_size

    def bytes_at(self, offset: int, size: int) -> bytes:
        """As `read`, for any thread, if there is a `descriptor`."""
        assert self.descriptor is not None
        try:
            data = os.pread(self.descriptor, size, offset)
        except OSError as error:
            raise file_error(self.label, "read it", error) from error
        is_short = 0 < len(data) < size
        return data + self.bytes_at(offset + len(data), size - len(data)) if is_short else data

    def read_at(self, offset: int, buffer: memoryview) -> int:
        """As `readinto`, for any thread, if there is a `descriptor`."""
        assert self.descriptor is not None
        done = 0
        try:
            while done < len(buffer) and (
                size := os.preadv(self.descriptor, [buffer[done:]], offset + done)
            ):
                done += size
        except OSError as error:
            raise file_error(self.label, "read it", error) from error
        return done


class _OpenPipe(str):
    """The name of a pipe whose head has been read, with the stream that still holds that head."""

    source: Input


@contextlib.contextmanager
def peek_input(location: Location) -> Iterator[tuple[Input, Location]]:
    """An input to look at the `head` of, and a location that then still reads from byte 0."""
    with open_input(location) as source:
        if not (is_local_file(location) or is_remote(location)):
            location = _OpenPipe(location)
            location.source = source
        yield source, location


@contextlib.contextmanager
def open_input(location: Location) -> Iterator[Input]:
    label = display_name(location)
    if isinstance(location, _OpenPipe):
        yield location.source
        return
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
            return io.BufferedReader(RemoteReader(os.fspath(location)), 1 << 20)
        return open(location, "rb")
    except OSError as error:
        raise file_error(label, "read it", error) from error
