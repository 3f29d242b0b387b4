"""Turns a file's bytes, however they were saved, into UTF-8 with LF line ends."""

import codecs
import functools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus import _text
from jetools.corpus.reading.findings import Findings, Oddity
from jetools.corpus.settings import check_encoding
from jetools.runtime.arrays import AnyArray, Ids
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.simd import active_build

CHUNK_BYTES = 1 << 18
MAX_RECORD_BYTES = 64 << 20

# UTF-32 comes first, as its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BINARY_SIGNATURE = re.compile(
    rb"%PDF-|\x89PNG|\x89JET|\xff\xd8\xff|GIF8[79]a|PK\x03\x04|\xd0\xcf\x11\xe0|\x7fELF|\x93NUMPY"
)
# Control codes that text has no use for. One byte in fifteen of random data is among them.
_NOT_CONTROLS = bytes(set(range(256)) - {*range(0x07), *range(0x10, 0x1A)})
_MOST_CONTROLS = 0.02
_SAMPLE_BYTES = 1 << 13


def count_lines(text: bytes) -> int:
    return _text.count_lines(active_build(), text)


def is_utf8(text: bytes | AnyArray) -> bool:
    return _text.valid_prefix(active_build(), text) == len(text)


class TextFile:
    """`head` is the start of the text, for judging its layout; `chunks` gives all of it."""

    def __init__(self, source: Input, encoding: str | None, findings: Findings) -> None:
        self.label, self._source, self._findings = source.label, source, findings
        self._encoding = _choose_encoding(source.head, encoding)
        head = source.head
        if self._encoding is not None:
            head = head.decode(self._encoding, "replace").encode(errors="replace")
        self.is_binary = bool(_BINARY_SIGNATURE.match(source.head)) or _looks_binary(head)
        # Elsewhere a stray CR is no line end, so that line numbers agree with other tools'.
        self._cr_ends_lines = b"\r" in head and (
            head.count(b"\r") - head.count(b"\r\n") > head.count(b"\n")
        )
        self.head = self._tidy(head)
        self._line = 1
        self._reported: set[Oddity] = set()

    def chunks(self) -> Iterator[bytes]:
        """Whole characters, and never nothing."""
        held = b""
        raw = iter(functools.partial(self._source.read, CHUNK_BYTES), b"")
        for chunk in self._as_utf8(raw) if self._encoding is None else self._transcoded(raw):
            chunk, held = held + chunk, b""
            if chunk.endswith(b"\r"):  # it may be half of a CRLF
                chunk, held = chunk[:-1], b"\r"
            if b"\0" in chunk:
                self._report(Oddity.NULS, chunk[: chunk.index(b"\0")])
                chunk = chunk.replace(b"\0", b" ")
            if chunk := self._tidy(chunk):
                self._line += count_lines(chunk)
                yield chunk
        if held:
            yield b"\n"

    def _tidy(self, text: bytes) -> bytes:
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n")
            if self._cr_ends_lines:
                text = text.replace(b"\r", b"\n")
        # Files joined with cat have marks in the middle too. The search for one byte is quicker.
        return text.replace(codecs.BOM_UTF8, b"") if b"\xef" in text else text

    def _as_utf8(self, raw: Iterable[bytes]) -> Iterator[bytes]:
        rest = b""
        for chunk in raw:
            chunk = rest + chunk
            valid = _text.valid_prefix(active_build(), chunk)
            if len(chunk) - valid < 4:  # perhaps a character that the next chunk completes
                rest = chunk[valid:]
                yield chunk[:valid]
            else:
                self._report(Oddity.NOT_UTF8, chunk[:valid])
                text, used = codecs.utf_8_decode(chunk, "surrogateescape", False)
                rest = chunk[used:]
                yield _escapes_as_windows_1252(text)
        if rest:
            self._report(Oddity.NOT_UTF8, b"")
            yield _escapes_as_windows_1252(rest.decode(errors="surrogateescape"))

    def _transcoded(self, raw: Iterable[bytes]) -> Iterator[bytes]:
        assert self._encoding is not None
        decoder = codecs.getincrementaldecoder(self._encoding)()
        try:
            for chunk in raw:
                yield decoder.decode(chunk).encode()
            yield decoder.decode(b"", True).encode()
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self._line + good.decode(self._encoding, "replace").count("\n")
            raise JetoolsError(
                f"{self.label}: line {line} is not valid {self._encoding}. "
                "Give the right --encoding, or copy the file again."
            ) from error

    def _report(self, oddity: Oddity, before: bytes) -> None:
        if oddity not in self._reported:
            self._reported.add(oddity)
            line = self._line + count_lines(self._tidy(before))
            self._findings.add(oddity, f"{self.label}:{line}")


def _looks_binary(head: bytes) -> bool:
    sample = head[:_SAMPLE_BYTES]
    controls = sample.translate(None, _NOT_CONTROLS)
    # Text may use a control code or two often, as a separator or an ornament.
    varied = 0 in controls or len(set(controls)) > 3
    return varied and len(controls) > _MOST_CONTROLS * len(sample)


def _choose_encoding(head: bytes, given: str | None) -> str | None:
    """None stands for UTF-8 with Windows-1252 as the fallback. A byte-order mark always wins."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if head.startswith(codecs.BOM_UTF8):
        return None if given is None else "utf-8"
    if given is not None and codecs.lookup(given).name != "utf-16":
        return given
    if b"\0" in head:
        # UTF-16 without a mark: the NULs of its spaces and line ends are all on one side.
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) // 32, 8 * min(even, odd), 1):
            encoding = "utf-16-le" if odd > even else "utf-16-be"
            sample = "".join(head[:_SAMPLE_BYTES].decode(encoding, "ignore").split())
            if given or sum(map(str.isprintable, sample)) > 0.98 * len(sample):
                return encoding
    return given and "utf-16-le"


@functools.cache
def _windows_1252() -> Ids:
    """Its five unassigned bytes keep their values, as in web browsers."""
    characters = (bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
    return np.array(list(map(ord, characters)), np.uint32)


def _escapes_as_windows_1252(text: str) -> bytes:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).copy()
    escapes = np.flatnonzero(codes >> 8 == 0xDC)
    codes[escapes] = _windows_1252()[codes[escapes] & 0xFF]
    return codes.tobytes().decode("utf-32-le").encode()


def record_too_long(place: str, limit: int) -> JetoolsError:
    remedy = "Split it up" if limit >= MAX_RECORD_BYTES else "Split it up, or raise --memory"
    return JetoolsError(f"{place} is longer than the limit of {limit >> 20} MiB. {remedy}.")


def split_lines(chunks: Iterable[bytes], label: str, limit: int) -> Iterator[bytes]:
    """Lines without their ends. `limit` bounds a line, and must exceed any chunk."""
    start: list[bytes] = []
    held, number = 0, 1
    for chunk in chunks:
        lines = chunk.split(b"\n")
        start.append(lines[0])
        if (held := held + len(lines[0])) > limit:
            raise record_too_long(f"{label}: line {number}", limit)
        if len(lines) > 1:
            lines[0], start = b"".join(start), [lines.pop()]
            held, number = len(start[0]), number + len(lines)
            yield from lines
    if held:
        yield b"".join(start)


def read_lines(
    source: Location | Input,
    encoding: str | None = None,
    keep_ends: bool = False,
    gathered: Findings | None = None,
) -> Iterator[str]:
    """The lines of a word list or a data set. Only LF, CRLF and CR end a line.

    With `gathered`, warnings are added to it, for the caller to give once for many files.
    """
    check_encoding(encoding)
    if not isinstance(source, Input):
        with open_input(source) as opened:
            yield from read_lines(opened, encoding, keep_ends, gathered)
        return
    findings = gathered or Findings()
    file = TextFile(source, encoding, findings)
    if file.is_binary:
        raise JetoolsError(f"{file.label}: it is a binary file, not text. Check the path.")
    end = "\n" if keep_ends else ""
    for line in split_lines(file.chunks(), file.label, MAX_RECORD_BYTES):
        yield from (part + end for part in line.decode().rstrip("\r").split("\r"))
    if gathered is None:
        findings.warn()
