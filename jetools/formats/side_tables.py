"""The one reader of the small tables that users write: seeds, labels, lexicons, rated pairs."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jetools.formats import tables
from jetools.formats.lines import read_lines
from jetools.formats.tables import NumberedRow
from jetools.formats.tsv import with_formula
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import note

# The titles that a column may have, best first. Each is a pattern for a title in lower case,
# without its spaces, underscores and leading #.
Titles = Sequence[str]

# The layout is decided once, from so many of the first lines.
SAMPLED_LINES = 200
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
# A comment, Excel's line that names the separator, or an empty row. "#hashtag" is a word.
_NO_ROW = re.compile(r'"?(# |sep=."?\W*$)|[\s,;|]+$')


class Table:
    """The `lines` of the file `label`: CSV or a relative, JSON Lines, or words between spaces.

    The header is the row near the top that has a column for each of the `required` titles, and
    whatever is above it is skipped. Without one, `names` is empty, and the `separator` is the one
    that gives most lines `width` cells. None stands for white space.
    """

    def __init__(
        self, label: str, lines: Iterable[str], required: Sequence[Titles], width: int
    ) -> None:
        self.label, self._required = label, required
        self.names: list[str] = []
        self.separator: str | None = "\t"
        numbered = enumerate(lines, 1)
        head = list(itertools.islice(numbered, SAMPLED_LINES))
        if next((line for _, line in head if line.strip()), "").lstrip().startswith(('{"', '[{"')):
            rows = self._json_rows(itertools.chain(head, numbered))
        else:
            start = self._find_layout([line for _, line in head], width)
            body = itertools.chain(head[start:], numbered)
            rows = filter(self._is_row, tables.read_table(body, self.separator, label))
        self.sample = list(itertools.islice(rows, SAMPLED_LINES))
        self._rest = rows

    def __iter__(self) -> Iterator[NumberedRow]:
        """The rows below the header, once. Files that were joined with cat repeat the header."""
        rows = itertools.chain(self.sample, self._rest)
        return (row for row in rows if row[1] != self.names)

    def columns(self, titles: Titles) -> list[int]:
        """The columns that have one of these titles, best first."""
        return _columns(self.names, titles)

    def cells(self, row: NumberedRow, columns: Iterable[int], width: int = 0) -> list[str]:
        """A row's cells in these `columns`. It may not outgrow the header, or else `width`."""
        line, cells = row
        if (most := len(self.names) or width) and any(cells[most:]):
            problem = f"it has {len(cells)} columns, not {most}"
            raise self.error(line, problem, "Put quotes around a cell that holds a separator")
        return [with_formula(cells[column]) if column < len(cells) else "" for column in columns]

    def error(self, line: int, problem: str, remedy: str = "Mend or remove it") -> JetoolsError:
        return JetoolsError(f"{self.label}, line {line}: {problem}. {remedy}.")

    def _is_row(self, row: NumberedRow) -> bool:
        """A row with a cell for every title is data, even if it starts as a comment does."""
        is_full = len(self.names) > 1 and self.separator and len(row[1]) == len(self.names)
        return bool(is_full or not _NO_ROW.match((self.separator or " ").join(row[1])))

    def _find_layout(self, lines: list[str], width: int) -> int:
        """Sets `names` and `separator`, and returns the number of lines before the rows."""
        filled = [line for line in lines if line and not _NO_ROW.match(line)]
        uncommented = ["" if line.startswith("# ") else line for line in lines]
        if header := tables.find_header(uncommented, self._required_columns):
            self.names, self.separator = list(map(str.strip, header.names)), header.separator
            if any(line in filled for line in lines[: header.line - 1]):
                note(f"{self.label}: took line {header.line} for the header")
            return header.line
        for separator in (None, ":") if filled and len(self._required) > 1 else ():
            if self._required_columns(names := filled[0].split(separator)):
                self.names, self.separator = names, separator
                return lines.index(filled[0]) + 1
        if tables.has_separator_line(lines):
            (self.separator,) = tables.samples_by_separator(lines)
            return 1
        if width > 1:
            self.separator = tables.list_separator(filled, width)
        return 0

    def _required_columns(self, names: list[str]) -> tuple[int, ...] | None:
        found: list[int] = []
        for titles in self._required:
            found += [column for column in _columns(names, titles) if column not in found][:1]
        return tuple(found) if len(found) == len(self._required) else None

    def _json_rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[NumberedRow]:
        """The first object's keys are the header. A nested one is named as in meta.year."""
        needed: Sequence[int] = ()
        for number, line in (line for line in lines if line[1].strip()):
            try:
                record = dict(_flattened(json.loads(line, strict=False), ""))
            except (ValueError, AttributeError, RecursionError):
                raise self.error(number, "expected one JSON object on the line") from None
            if not self.names:
                self.names = list(record)
                needed = self._required_columns(self.names) or ()
            if lacking := [self.names[n] for n in needed if self.names[n] not in record]:
                raise self.error(number, f"it lacks the key {lacking[0]!r:.60}")
            yield number, [record.get(name, "") for name in self.names]


def read_columns(
    location: Location, columns: Mapping[str, Titles], optional: Sequence[str] = ()
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its cell for each of `columns`. The `optional` ones may be missing.

    A file without a header has just these columns, in this order.
    """
    required = {name: titles for name, titles in columns.items() if name not in optional}
    table = Table(display_name(location), read_lines(location), [*required.values()], len(required))
    places = dict(zip(columns, itertools.count()))
    if table.names:
        places = {name: found[0] for name in columns if (found := table.columns(columns[name]))}
    wanted = " and ".join(required)
    if missing := [name for name in required if name not in places]:
        raise JetoolsError(f"{table.label}: it has no {missing[0]}. Name the columns {wanted}.")
    rows = []
    for line, cells in table:
        if table.separator is None:
            cells[len(places) - 1 :] = [" ".join(cells[len(places) - 1 :])]
        if not table.names and any(cells[len(places) :]):
            remedy = f"Add a header that names {wanted}, and quote any cell that holds a separator"
            raise table.error(line, f"it has {len(cells)} columns, not {len(places)}", remedy)
        found_cells = zip(places, table.cells((line, cells), places.values()), strict=True)
        rows.append((line, dict.fromkeys(columns, "") | dict(found_cells)))
    return rows


def as_number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None if it is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def titled(name: str) -> Titles:
    """The titles of a column that a user has named."""
    return [re.escape(_plain(name))]


def _plain(name: str) -> str:
    return re.sub(r'^[#"]+|[\s_]|"$', "", name.strip().casefold())


def _columns(names: Sequence[str], titles: Titles) -> list[int]:
    plain = list(map(_plain, names))
    found = (n for title in titles for n, name in enumerate(plain) if re.fullmatch(title, name))
    return list(dict.fromkeys(found))


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """The items of a list have tabs between them."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            items = value if isinstance(value, list) else [value]
            yield prefix + key, "\t".join(str(item).strip() for item in items if item is not None)
