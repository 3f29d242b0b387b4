"""Turns a file's bytes, however they were saved, into UTF-8 with LF line ends.

Python's incremental decoders do the decoding. This module picks the codec, and hooks in
Windows-1252 for bytes that are not UTF-8.
"""

import codecs
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from jetools.formats import _utf8
from jetools.formats.oddities import Oddities, Oddity
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map

# Small enough to stay in a core's cache through the several scans that a chunk gets.
CHUNK_BYTES = 1 << 19
# The name of the error handler that reads invalid bytes as Windows-1252.
AS_WINDOWS_1252 = "jetools.windows-1252"

_NOT_UTF8 = Oddity(
    "file",
    "bytes that are not UTF-8 in {count} (first at {first}) were read as Windows-1252. "
    "If that is wrong, give --encoding.",
)
_NULS = Oddity("file", "NUL bytes in {count} (first at {first}) were read as spaces.")

# UTF-32 comes first, as its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Its five unassigned bytes become the code points of the same number, as in web browsers.
_WINDOWS_1252 = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]

_BINARY_SIGNATURE = re.compile(
    rb"%PDF-|\x89PNG|\x89JET|\xff\xd8\xff|GIF8[79]a|PK\x03\x04|\xd0\xcf\x11\xe0|\x7fELF|\x93NUMPY"
    rb"|PAR1\x15|ARROW1\0|SQLite format 3\0"
)
# Every byte but the 17 control codes that text has no use for.
_TEXT_BYTES = bytes(set(range(256)) - {*range(0x07), *range(0x10, 0x1A)})
# Those codes are 6.6% of random bytes, so a third of that share tells binary data from text.
_BINARY_CONTROL_SHARE = 0.02
_SAMPLE_BYTES = 1 << 13
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    invalid = error.object[error.start : error.end]
    return invalid.decode("latin-1").translate(_WINDOWS_1252), error.end


codecs.register_error(AS_WINDOWS_1252, _read_as_windows_1252)


def count_lines(text: bytes | AnyArray) -> int:
    return _utf8.count_lines(active_build(), text)


def is_utf8(text: bytes | AnyArray) -> bool:
    return _utf8.valid_prefix(active_build(), text) == len(text)


def marked_encoding(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec that a byte-order mark at the start of a file announces."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def head_as_utf8(head: bytes, encoding: str | None) -> bytes:
    """The start of a file, for judging what it holds. With no `encoding` it is left as it is."""
    return head.decode(encoding, "replace").encode(errors="replace") if encoding else head


def as_utf8(
    chunks: Iterable[bytes],
    encoding: str,
    errors: str,
    at_first_error: Callable[[UnicodeError], None] = lambda _error: None,
) -> Iterator[bytes]:
    """Decodes `chunks` into UTF-8 that is cut only between characters.

    `at_first_error` may raise. If it returns, the handler named `errors` takes over.
    """
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8_already = codecs.lookup(encoding).name == "utf-8"
    for chunk in itertools.chain(filter(None, chunks), [b""]):
        final = not chunk
        if is_utf8_already:
            # Valid UTF-8 goes round the decoder: decoding and encoding English text would add
            # about 40% to the CPU time of `vocab`, all of it holding the GIL.
            chunk = decoder.getstate()[0] + chunk
            decoder.reset()
            valid = _utf8.valid_prefix(active_build(), chunk)
            yield chunk[:valid]
            chunk = chunk[valid:]
        try:
            yield decoder.decode(chunk, final).encode()
        except UnicodeError as error:
            at_first_error(error)
            decoder.errors = errors
            yield decoder.decode(chunk, final).encode()


def raw_chunks(source: Input) -> Iterator[bytes]:
    return iter(functools.partial(source.read, CHUNK_BYTES), b"")


class Chunk(NamedTuple):
    """Tidy text with its number of LFs. The others count the LFs before an oddity, or are -1."""

    text: bytes
    lines: int
    before_nul: int = -1
    before_invalid: int = -1


class TextFile:
    """A file as UTF-8 with LF line ends, and without byte-order marks or NULs.

    `head` is the start of the text, for judging its layout; `chunks` gives all of it.
    """

    def __init__(self, source: Input, encoding: str | None, oddities: Oddities) -> None:
        self.label, self._source, self._oddities = source.label, source, oddities
        self._encoding = _choose_encoding(source.head, encoding)
        head = head_as_utf8(source.head, self._encoding)
        self.is_binary = bool(_BINARY_SIGNATURE.match(source.head)) or _has_many_controls(head)
        # A lone CR ends a line only where most lines end so. That keeps the line numbers of
        # other files the same as in grep and editors.
        self._cr_ends_lines = b"\r" in head and (
            head.count(b"\r") - head.count(b"\r\n") > head.count(b"\n")
        )
        self.head = _utf8.tidied(head, self._cr_ends_lines)[0]
        self._line, self._met = 1, set[Oddity]()
        # A CR at the end of a chunk waits for the next, as it may be half of a CRLF.
        self._pending_cr = b""

    def chunks(self, raw: Iterable[bytes] | None = None) -> Iterator[bytes]:
        """No chunk is empty or stops inside a character.

        `raw` gives the file's bytes, if the caller has taken over reading them.
        """
        return (chunk.text for chunk in self.counted_chunks(raw))

    def counted_chunks(self, raw: Iterable[bytes] | None, threads: int = 0) -> Iterator[Chunk]:
        """As `chunks`. Given `threads`, they read a large file of UTF-8 by ranges, not `raw`."""
        is_large = (self._source.size or 0) > CHUNK_BYTES
        if threads and is_large and codecs.lookup(self._encoding or "utf-8").name == "utf-8":
            chunks = parallel_map(self._range, self._ranges(), threads, threads + 1)
        else:
            chunks = self._streamed(raw_chunks(self._source) if raw is None else raw)
        for chunk in chunks:
            if chunk.before_invalid >= 0:
                self._report_invalid(chunk.before_invalid)
            if chunk.before_nul >= 0:
                self._report(_NULS, chunk.before_nul)
            self._line += chunk.lines
            if chunk.text:
                yield chunk

    def _ranges(self) -> Iterator[range]:
        """Each stops after a line if one ends nearby, else after a word or a character."""
        start, reach = 0, max(CHUNK_BYTES // 32, 4)
        while start < (self._source.size or 0):
            end = start + max(CHUNK_BYTES - reach, 1)
            near = self._source.bytes_at(end, reach)
            inside = len(near[:3]) - len(near[:3].lstrip(_CONTINUATION_BYTES))
            end += near.find(b"\n") + 1 or near.find(b" ") + 1 or inside
            yield range(start, start := end)

    def _range(self, span: range) -> Chunk:
        text = self._source.bytes_at(span.start, len(span))
        if (valid := _utf8.valid_prefix(active_build(), text)) == len(text):
            return self._tidied(text)
        chunk = self._tidied(text.decode(errors=AS_WINDOWS_1252).encode())
        return chunk._replace(before_invalid=self._tidied(text[:valid]).lines)

    def _streamed(self, raw: Iterable[bytes]) -> Iterator[Chunk]:
        for text in as_utf8(raw, self._encoding or "utf-8", AS_WINDOWS_1252, self._invalid_byte):
            text, self._pending_cr = self._pending_cr + text, b""
            if text.endswith(b"\r"):
                text, self._pending_cr = text[:-1], b"\r"
            if text:
                yield self._tidied(text)
        if self._pending_cr:
            yield Chunk(b"\n", 1)

    def _tidied(self, text: bytes) -> Chunk:
        text, nul = _utf8.tidied(text, self._cr_ends_lines)
        return Chunk(text, count_lines(text), text.count(b"\n", 0, nul) if nul >= 0 else -1)

    def _report(self, oddity: Oddity, lines_before: int) -> None:
        if oddity not in self._met:
            self._met.add(oddity)
            self._oddities.add(oddity, f"{self.label}:{self._line + lines_before}")

    def _invalid_byte(self, error: UnicodeError) -> None:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        text = self._pending_cr + head_as_utf8(before, self._encoding)
        self._report_invalid(self._tidied(text).lines)

    def _report_invalid(self, lines_before: int) -> None:
        """A warning if UTF-8 was only assumed, and an error if the encoding is known."""
        if self._encoding is not None:
            raise JetoolsError(
                f"{self.label}: line {self._line + lines_before} is not valid {self._encoding}. "
                "Give the right --encoding, or copy the file again."
            )
        self._report(_NOT_UTF8, lines_before)


def without_marks(text: bytes) -> bytes:
    """Drops every byte-order mark: files that were joined with cat have them in the middle."""
    # Searching for the first byte alone is much quicker, and usually finds nothing.
    return text.replace(codecs.BOM_UTF8, b"") if b"\xef" in text else text


def _has_many_controls(head: bytes) -> bool:
    sample = head[:_SAMPLE_BYTES]
    controls = sample.translate(None, _TEXT_BYTES)
    # Text may repeat up to three control codes often, as separators or ornaments, but not NUL.
    varied = 0 in controls or len(set(controls)) > 3
    return varied and len(controls) > _BINARY_CONTROL_SHARE * len(sample)


def _choose_encoding(head: bytes, given: str | None) -> str | None:
    """None stands for UTF-8 with Windows-1252 for stray bytes. A byte-order mark always wins."""
    if marked := marked_encoding(head):
        return marked
    if head.startswith(codecs.BOM_UTF8):
        return None if given is None else "utf-8"
    return given
