"""Results on standard output: always UTF-8, with a failed write reported."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import printable

# JSON allows these unescaped, but they end a line for some readers, or control a terminal.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def print_lines(lines: Iterable[str]) -> None:
    with open_output(STANDARD_STREAM, binary=False) as output:
        for line in lines:
            output.write(f"{line}\n".encode(errors="backslashreplace"))


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    print_lines(map(json_line, rows))


def json_line(row: Mapping[str, Any]) -> str:
    return safe_json(json.dumps(row, ensure_ascii=False, allow_nan=False))


def safe_json(text: str) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Rows of equal length as left-aligned columns."""
    columns = [_padded(column) for column in zip(*rows, strict=True)]
    if lines := list(map(str.rstrip, map("  ".join, zip(*columns, strict=True)))):
        print_lines(["\n".join(lines)])


def _padded(column: Sequence[str]) -> Iterator[str]:
    """Each distinct cell is measured once, as a long table repeats most of them."""
    shown = {cell: printable(cell) for cell in set(column)}
    widths = {cell: _width(text) for cell, text in shown.items()}
    widest = max(widths.values())
    padded = {cell: text + " " * (widest - widths[cell]) for cell, text in shown.items()}
    return map(padded.__getitem__, column)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
