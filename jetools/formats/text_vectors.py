"""Vectors as lines of text.

word2vec's and fastText's have a header with their size, and GloVe's none. Our tsv has a header of
titles, and the Embedding Projector's lines have no words.
"""

import codecs
import collections
import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator

import numpy as np

from jetools.formats import _decimal
from jetools.formats.decoding import as_utf8, marked_encoding
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.messages import counted, warn
from jetools.runtime.threads import parallel_map

BLOCK_BYTES = 1 << 20
# Far more than a row of the most dimensions that are accepted, 65,536, at any usual precision.
MAX_LINE_BYTES = 16 << 20
# With no header, the dimension is the commonest among this many lines, so a few odd ones lose.
_SAMPLED_LINES = 50
HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
TSV_HEADER = re.compile(
    rb'[\s"]*word[ "]*((?:\t[ "]*[a-z]+[ "]*)*)((?:\t[ "]*v\d+[ "]*)+)[\t\r]*\n', re.I
)
# No word list is made of such fields alone, though one may be made of whole numbers.
_FRACTION = re.compile(rb"[-+]?\d+(\.\d+|(\.\d+)?e[-+]?\d+)", re.I)
_SPACES_BEFORE_TAB = re.compile(rb" +(?=\t)")
_LINE_START = re.compile(rb"^(?=[ \t]*\S)", re.M)
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.I)


@dataclasses.dataclass(frozen=True)
class VectorRows:
    words: list[bytes]
    vectors: Floats


class _BadLine(Exception):
    """Holds the line's place in its block, and what is wrong with it."""


def trailing_numbers(line: bytes) -> int:
    """How many numbers end the line, not counting its first field."""
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))


class TextVectorReader:
    """`count` is what the header promises, if there is one. `dim` is 0 if these are no vectors.

    `layout` is the name of the format. Words are given as they stand in the file.
    """

    def __init__(self, source: Input) -> None:
        self._label, self.size = source.label, source.size
        self._blocks = self._whole_lines(source)
        first = next(self._blocks, b"").removeprefix(codecs.BOM_UTF8)
        self._line, self._last_line_ended = 1, True
        self.count: int | None = None
        # The numbers between a word and its vector, such as its count.
        self._other_columns = 0
        if header := HEADER.match(first):
            self.layout, self.count, self.dim = "word2vec", int(header[1]), int(header[2])
        elif header := TSV_HEADER.match(first):
            self.layout, self.dim = "tsv", header[2].count(b"\t")
            self._other_columns = header[1].count(b"\t")
        else:
            lines = list(filter(bytes.strip, first.split(b"\n", _SAMPLED_LINES)[:_SAMPLED_LINES]))
            widths = collections.Counter(map(trailing_numbers, lines))
            self.layout, self.dim = "glove", widths.most_common(1)[0][0] if widths else 0
            if lines and all(_FRACTION.fullmatch(line.split()[0]) for line in lines):
                self.layout, self.dim = "projector", self.dim + 1
        if header:
            self._line += header[0].count(b"\n")
            first = first[header.end() :]
        self._width = self._other_columns + self.dim
        self._blocks = itertools.chain([first], self._blocks)

    def rows(self, threads: int = 1) -> Iterator[VectorRows]:
        try:
            for rows, lines in parallel_map(self._parse, self._blocks, threads):
                self._line += lines
                yield rows
        except _BadLine as bad:
            place, problem = bad.args
            raise JetoolsError(f"{self._label}, line {self._line + place}: {problem}") from None
        if not self._last_line_ended:
            warn(f"{self._label}: the last line has no line end. Check that it is not cut short.")

    def _whole_lines(self, source: Input) -> Iterator[bytes]:
        pieces: Iterator[bytes] = iter(functools.partial(source.read, BLOCK_BYTES), b"")
        # Not a TextFile, which would drop the byte-order marks and NULs that some words hold.
        if encoding := marked_encoding(source.head):
            pieces = as_utf8(pieces, encoding, "replace")
        if b"\n" not in source.head:
            pieces = (piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for piece in pieces)
        rest = b""
        for piece in pieces:
            end = piece.rfind(b"\n") + 1
            if end:
                yield rest + memoryview(piece)[:end]
                rest = b""
            rest += piece[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise JetoolsError(f"{self._label}: a line is over 16 MiB. Are these vectors?")
        if rest.strip():
            self._last_line_ended = False
            yield rest + b"\n"

    def _parse(self, block: bytes) -> tuple[VectorRows, int]:
        if self.layout == "projector":
            block = _LINE_START.sub(b"_ ", block)  # the parser wants a word
        lines, width = block.count(b"\n"), self._width
        # A value takes two bytes or more, so a false header cannot ask for much memory.
        vectors = np.empty((min(lines, len(block) // (2 * width)) + 1, width), np.float32)
        # Where each line starts and its word ends; the two are equal if C could not parse it.
        places = np.empty((lines, 2), np.int64)
        _decimal.parse_rows(block, vectors, places)
        words: list[bytes] = []
        odd_rows: dict[int, Floats] = {}
        tabbed = self.layout == "tsv"
        for place, (start, word_end) in enumerate(places.tolist()):
            if word_end > start:
                if tabbed and (spaces := _SPACES_BEFORE_TAB.match(block, word_end)):
                    word_end = spaces.end()
                words.append(block[start:word_end])
            elif line := block[start : block.index(b"\n", start)].rstrip():
                word, odd_rows[len(words)] = self._parse_odd_line(line, place)
                words.append(word)
        vectors = vectors[: len(words) - len(odd_rows)]
        if odd_rows:
            before = [row - earlier for earlier, row in enumerate(odd_rows)]
            vectors = np.insert(vectors, before, list(odd_rows.values()), axis=0)
        return VectorRows(words, vectors[:, self._other_columns :]), lines

    def _parse_odd_line(self, line: bytes, place: int) -> tuple[bytes, Floats]:
        """A word with spaces in it or of blanks alone, very long numbers, or a mistake."""
        word, values = self._split_odd_line(line, place)
        with np.errstate(over="ignore"):
            row = np.array([float(value) for value in values], np.float32)
        if not np.isfinite(row).all():
            value = values[int(np.isfinite(row).argmin())][:40].decode()
            raise _BadLine(place, f"{value} is not a finite float32. Did training diverge?")
        return word, row

    def _split_odd_line(self, line: bytes, place: int) -> tuple[bytes, list[bytes]]:
        width, fields = self._width, line.split()
        if line[:1].isspace() and len(fields) == width and all(map(_NUMBER.fullmatch, fields)):
            return line[: -len(line.lstrip()) - 1], fields  # the word is blanks, or nothing
        if self.layout == "tsv":
            word, *values = line.rsplit(b"\t", width)
            whole = b"\t" not in word or word.startswith(b'"')
            if whole and len(values) == width and all(map(_NUMBER.fullmatch, values)):
                return word, values
        word, *values = line.lstrip().rsplit(None, width)
        found = trailing_numbers(line)
        remedy = "Mend or remove the line."
        if found < len(values) == width and found < width - 1:
            value = values[-found - 1][:40].decode(errors="replace")
            raise _BadLine(place, f"{value!r} is not a number. {remedy}")
        if found < width or (found > width and self._is_too_long(word, values)):
            raise _BadLine(
                place,
                f"a word and {width} numbers were expected, but the line ends in "
                f"{counted(found, 'number')}. {remedy} If it is the last, the file is cut short.",
            )
        return word, values

    def _is_too_long(self, word: bytes, values: list[bytes]) -> bool:
        return self.layout in ("tsv", "projector") or _is_extra_value(word.split()[-1], values)


def _is_extra_value(number: bytes, values: list[bytes]) -> bool:
    """Whether `number` is one value too many, not the end of a word such as "web 2.0".

    A value has as many decimals as the shortest of the others, or three, which no name has.
    """
    decimals = [len(text.partition(b".")[2]) for text in (number, *values)]
    return decimals[0] >= min(3, *decimals[1:])


def format_rows(vectors: Floats, separator: bytes = b" ") -> list[bytes]:
    """Each row of finite values as a line that reads back to the same float32s."""
    text = np.empty(vectors.size * _decimal.VALUE_BYTES, np.uint8)
    size = _decimal.format_rows(np.ascontiguousarray(vectors, np.float32), ord(separator), text)
    return text[:size].tobytes().splitlines(keepends=True)
