"""Reads CSV and its relatives: finds the separator and the header, and cuts lines into rows."""

import collections
import csv
import dataclasses
import enum
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from jetools.formats.lines import MAX_RECORD_BYTES

SEPARATORS = "\t,;|"
# Spreadsheets put a title and a few notes above the header, but not a page of them.
_HEADER_SEARCH_ROWS = 20
# As many again, so that even the lowest header has rows below it to be checked against.
_SAMPLE_ROWS = 2 * _HEADER_SEARCH_ROWS
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')

# The number of a line, and the cells of the row there.
NumberedRow = tuple[int, list[str]]


class Quoting(enum.Enum):
    """What a double quote at the start of a cell means."""

    # It opens a quoted cell, which may hold separators and line ends, as in RFC 4180.
    STRICT = enum.auto()
    # It is text.
    NONE = enum.auto()
    # As STRICT where that gives a row of the table's width, else as NONE. Many tab-separated
    # files quote nothing, yet have text that happens to start with a quote.
    WHERE_IT_FITS = enum.auto()


@dataclasses.dataclass(frozen=True)
class Dialect:
    """How a table is written. `padded` drops the spaces that follow a separator."""

    separator: str
    width: int
    quoting: Quoting = Quoting.STRICT
    padded: bool = False


@dataclasses.dataclass(frozen=True)
class TableHeader:
    """`columns` are the ones that were sought, and the data start below `line`.

    `regularity` is the share of the first rows that are as wide as the header.
    """

    separator: str
    line: int
    names: list[str]
    columns: tuple[int, ...]
    regularity: float


def find_header(
    lines: Sequence[str], find_columns: Callable[[list[str]], tuple[int, ...] | None]
) -> TableHeader | None:
    """The row near the top of `lines` in which `find_columns` finds what it seeks.

    If several separators give one, the best has several columns, then comes first, then is the
    most regular.
    """
    candidates = []
    for separator in SEPARATORS:
        rows, most_filled = sample_rows(lines, separator), 0
        for place, (line, cells) in enumerate(rows[:_HEADER_SEARCH_ROWS]):
            filled = sum(bool(cell.strip()) for cell in cells)
            columns = find_columns(cells)
            # One name below an equally full row is probably a value. Two names are no accident.
            if columns and (filled > most_filled or len(columns) > 1):
                header = TableHeader(separator, line, cells, columns, regularity(rows[place:]))
                candidates.append(((len(cells) > 1, -place, header.regularity), header))
                break
            most_filled = max(most_filled, filled)
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def find_column(names: Sequence[str], name: str) -> int | None:
    """An exact match, or else one that ignores case, and spaces and quotes around the name."""
    if name in names:
        return names.index(name)
    loose = [bare_name(cell).casefold() for cell in names]
    return loose.index(name.casefold()) if name.casefold() in loose else None


def bare_name(cell: str) -> str:
    return cell.strip().strip('"')


def sample_rows(lines: Iterable[str], separator: str) -> list[NumberedRow]:
    """The first rows, each with its last line, for judging a layout. Bad quotes are forgiven."""
    _allow_long_cells()
    reader = csv.reader(lines, delimiter=separator)
    rows = ((reader.line_num, cells) for cells in reader if cells)
    return list(itertools.islice(rows, _SAMPLE_ROWS))


def regularity(rows: Sequence[NumberedRow]) -> float:
    """The share of rows as wide as the first; 0 if that is alone or has only one column."""
    widths = [len(cells) for _, cells in rows]
    return widths.count(widths[0]) / len(widths) if widths[1:] and widths[0] > 1 else 0.0


def list_separator(lines: Sequence[str], columns: int) -> str | None:
    """The separator that cuts at least half of `lines` into `columns` cells or more.

    None stands for any white space. The comma is tried last, as it may be a decimal mark.
    """
    for separator in "\t;|,":
        if 2 * sum(line.count(separator) >= columns - 1 for line in lines) >= len(lines):
            return separator
    return None


def split_line(line: str, separator: str | None) -> list[str]:
    """The stripped cells of a line in a list of words, where no cell spans lines."""
    if separator is None:
        return line.split()
    _allow_long_cells()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def tsv_quoting(lines: Iterable[str], width: int) -> Quoting:
    """NONE if every line is a full row and some cell opens a quote that it does not close."""
    rows = [line.split("\t") for line in lines if line.strip()]
    opened = (cell for row in rows for cell in row if cell.startswith('"'))
    if all(len(row) == width for row in rows) and not all(map(_QUOTED_CELL.fullmatch, opened)):
        return Quoting.NONE
    return Quoting.STRICT


def read_rows(
    lines: Iterable[tuple[int, str]], dialect: Dialect, limit: int = MAX_RECORD_BYTES
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line and its cells, from numbered lines without their ends.

    The cells are None where a quote is not doubled, or not closed within `limit` characters.
    Reading then goes on at that row's second line, so a stray quote costs only one row.
    """
    _allow_long_cells()
    source = _Lookahead(iter(lines))
    separator, padded = dialect.separator, dialect.padded
    quoted, lenient = dialect.quoting is not Quoting.NONE, dialect.quoting is Quoting.WHERE_IT_FITS
    for number, line in source:
        if quoted and '"' in line:
            row_lines = source.continuing(line, limit)
            reader = csv.reader(
                row_lines, delimiter=separator, strict=True, skipinitialspace=padded
            )
            try:
                cells = next(reader)
            except csv.Error:
                cells = None
            if cells is not None and (not lenient or len(cells) == dialect.width):
                yield number, cells
                continue
            source.rewind()
            if not lenient:
                yield number, None
                continue
        cells = line.split(separator)
        yield number, [cell.lstrip(" ") for cell in cells] if padded else cells


class _Lookahead:
    """Numbered lines, of which those that a quoted row took can be put back."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines = lines
        self._taken: list[tuple[int, str]] = []
        self._put_back: collections.deque[tuple[int, str]] = collections.deque()

    def __iter__(self) -> Iterator[tuple[int, str]]:
        while entry := self._put_back.popleft() if self._put_back else next(self._lines, None):
            yield entry

    def continuing(self, line: str, limit: int) -> Iterator[str]:
        """`line` and those after it, as the csv module wants them, up to `limit` characters."""
        self._taken, size, following = [], 0, iter(self)
        while (size := size + len(line) + 1) <= limit + 1:
            yield line.replace("\r", " ") + "\n"  # csv would end the row at a lone CR
            if (entry := next(following, None)) is None:
                return
            self._taken.append(entry)
            line = entry[1]

    def rewind(self) -> None:
        self._put_back.extendleft(reversed(self._taken))


def _allow_long_cells() -> None:
    """The csv module's own limit, 128 KiB, is less than many documents."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
