"""The two forms in which a corpus is handed on: single documents, and pieces of running text."""

import dataclasses
import sys
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jetools.corpus.reading._plain_rows import numbered_names
from jetools.formats.decoding import count_lines

# A document's values in the columns or JSON keys that were asked for. One that it lacks is absent.
FieldValues = Mapping[str, str]
NO_FIELDS: FieldValues = types.MappingProxyType({})
_LINE_ENDS_TO_SPACES = bytes.maketrans(b"\n\r\0", b"   ")
# Joins the texts of several fields. No phrase reaches across a tab.
FIELD_SEPARATOR = "\t"
# Stands for a space inside a token, as in the item "Red Mug" of a list, while that is in text.
INNER_SPACE = "\x1f"
# Python's overhead for a short string and its place in a list.
NAME_OVERHEAD = 64


@dataclasses.dataclass(slots=True)
class Document:
    """`name` is the document's id, or else its file and line. `text` is UTF-8."""

    name: str
    text: bytes
    fields: FieldValues


@dataclasses.dataclass(slots=True)
class Piece:
    """UTF-8 text in which each LF ends a document. It may start and stop inside one.

    `names` and `fields` have an entry for each LF if they were asked for, and else are empty.
    `lines` is the number of LFs, which is counted unless it is given.
    """

    text: bytes
    names: Sequence[str] = ()
    fields: Sequence[FieldValues] = ()
    lines: int = -1

    def __post_init__(self) -> None:
        if self.lines < 0:
            self.lines = count_lines(self.text)


@dataclasses.dataclass(frozen=True)
class LineNames(Sequence[str]):
    """The names FILE:LINE of these `lines`, each made only when it is asked for."""

    file: str
    lines: range

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[str]:
        return map(f"{self.file}:".__add__, map(str, self.lines))

    def __getitem__(self, place: Any) -> Any:
        line = self.lines[place]
        return LineNames(self.file, line) if isinstance(line, range) else f"{self.file}:{line}"


def joined_names(names: Sequence[str]) -> bytes:
    """The names in UTF-8, each followed by an LF. A file's name keeps its bytes."""
    if isinstance(names, LineNames) and names.lines.step == 1:
        prefix = f"{names.file}:".encode(errors="surrogateescape")
        return numbered_names(prefix, names.lines.start, len(names))
    return "\n".join([*names, ""]).encode(errors="surrogateescape")


def fields_memory(fields: FieldValues) -> int:
    """Roughly the bytes that a document's fields take, which may be far more than its text."""
    return sys.getsizeof(fields) + sum(map(sys.getsizeof, fields.values()))


def on_one_line(text: bytes) -> bytes:
    """Makes a document's text fit for a piece, in which a line end would end it."""
    return text.translate(_LINE_ENDS_TO_SPACES)
