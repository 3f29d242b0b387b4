"""The two forms in which a corpus is handed on: single documents, and pieces of running text."""

import dataclasses
import sys
import types
from collections.abc import Mapping, Sequence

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
    """

    text: bytes
    names: list[str] = dataclasses.field(default_factory=list)
    fields: Sequence[FieldValues] = ()


def fields_memory(fields: FieldValues) -> int:
    """Roughly the bytes that a document's fields take, which may be far more than its text."""
    return sys.getsizeof(fields) + sum(map(sys.getsizeof, fields.values()))


def names_memory(names: Sequence[str]) -> int:
    """Roughly the bytes that names take, which may be far more than their documents."""
    return NAME_OVERHEAD * len(names) + sum(map(len, names))


def on_one_line(text: bytes) -> bytes:
    """Makes a document's text fit for a piece, in which a line end would end it."""
    return text.translate(_LINE_ENDS_TO_SPACES)
