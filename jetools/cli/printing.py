"""Results on standard output: always UTF-8, with a failed write reported."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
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
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    print_lines(
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def _width(text: str) -> int:
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
