"""Reads CSV and its relatives: finds the separator and the header, and cuts lines into rows."""

import csv
import dataclasses
import enum
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from jetools.formats.lines import MAX_RECORD_BYTES
from jetools.runtime.errors import JetoolsError

SEPARATORS = "\t,;|"
# Spreadsheets put a title and a few notes above the header, but not a page of them.
_HEADER_SEARCH_ROWS = 20
# As many again, so that even the lowest header has rows below it to be checked against.
_SAMPLE_ROWS = 2 * _HEADER_SEARCH_ROWS
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')
# Excel takes a first line such as "sep=;" as the name of the separator.
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w\n])"?\W*', re.IGNORECASE)
# Four times a spreadsheet's widest table. It bounds the memory that a line of separators takes.
_MAX_CELLS = 1 << 16

# The number of a line, and the cells of the row there.
NumberedRow = tuple[int, list[str]]


class Quoting(enum.Enum):
    """What a double quote at the start of a cell means."""

    # It opens a quoted cell, which may hold separators and line ends, as in RFC 4180.
    STRICT = enum.auto()
    # It is text.
    NONE = enum.auto()


@dataclasses.dataclass(frozen=True)
class Dialect:
    """How a table is written."""

    separator: str
    width: int
    quoting: Quoting = Quoting.STRICT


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
    for separator, rows in samples_by_separator(lines).items():
        most_filled = 0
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


def has_separator_line(lines: Sequence[str]) -> bool:
    return bool(lines and _SEPARATOR_LINE.fullmatch(lines[0]))


def samples_by_separator(lines: Sequence[str]) -> dict[str, list[NumberedRow]]:
    """The first rows as each separator would cut them, or only the one that a sep= line names."""
    if lines and (named := _SEPARATOR_LINE.fullmatch(lines[0])):
        return {named[1]: sample_rows(["", *lines[1:]], named[1])}
    return {separator: sample_rows(lines, separator) for separator in SEPARATORS}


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
    bare = [_QUOTED_CELL.sub("", line) for line in lines]
    for separator in "\t;|,":
        counted = lines if separator == "\t" else bare
        if 2 * sum(line.count(separator) >= columns - 1 for line in counted) >= len(lines):
            return separator
    return None


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def read_table(
    lines: Iterable[tuple[int, str]], separator: str | None, label: str, strip: bool = True
) -> Iterator[NumberedRow]:
    """The cells of each row that has any, from the numbered `lines` of the file `label`.

    A `separator` of None stands for white space. Between tabs, no cell spans lines, as published
    data sets do not escape the quote that starts a sentence. Other tables follow RFC 4180.
    `strip` removes the white space around each cell.
    """
    _allow_long_cells()
    starts: list[int] = []  # of the lines that the current row has taken

    def texts() -> Iterator[str]:
        for number, line in lines:
            starts.append(number)
            yield line

    rows: Iterator[list[str]] = (line.split(separator) for line in texts())
    if is_csv := separator is not None and separator != "\t":
        ended = (f"{line}\n" for line in texts())
        rows = csv.reader(ended, delimiter=str(separator), strict=True, skipinitialspace=True)
    try:
        for row in rows:
            cells = list(map(str.strip, row)) if strip else row
            if not is_csv and '"' in "".join(cells):
                cells = list(map(unquoted, cells))
            if any(map(str.strip, cells)):
                yield starts[0], cells
            starts.clear()
    except csv.Error:
        raise JetoolsError(
            f"{label}, line {starts[0]}: its quotes do not match. Close the quoted cell, "
            'and double each quote ("") within it.'
        ) from None


class RowReader:
    """Each row's first line and its cells, from consecutive numbered lines without their ends.

    The cells are None where a quote is not doubled, or not closed within `limit` characters;
    `too_long` is true for the latter. Reading then goes on at that row's second line, so a stray
    quote costs only one row. `is_blank_line` tells a blank line from one empty, quoted cell.
    """

    def __init__(self, lines: Iterable[tuple[int, str]], dialect: Dialect, limit: int) -> None:
        self.too_long = self.is_blank_line = False
        self.line = ""  # the first line of the row that was yielded last
        self._lines, self._dialect, self._limit = iter(lines), dialect, limit
        # The further lines of the current row, and those to be read again. They are bytes, as an
        # object for each of a cell's short lines would take fifty times their size.
        self._taken, self._put_back, self._number = bytearray(), io.BytesIO(), 0

    def __iter__(self) -> Iterator[tuple[int, list[str] | None]]:
        _allow_long_cells()
        while (line := self._next_line()) is not None:
            self.line = line
            number, self.is_blank_line = self._number, not line.strip(" \r")
            if '"' in line and self._dialect.quoting is Quoting.STRICT:
                yield number, self._quoted_cells(line)
            else:
                yield number, line.split(self._dialect.separator, _MAX_CELLS)

    @property
    def is_caught_up(self) -> bool:
        """Whether the next row starts at the next of `lines`, so that another may read it."""
        return self._put_back.tell() == len(self._put_back.getbuffer())

    def _next_line(self) -> str | None:
        if again := self._put_back.readline():
            self._number += 1
            return again[:-1].decode()
        self._number, line = next(self._lines, (self._number, None))
        return line

    def _quoted_cells(self, line: str) -> list[str] | None:
        self._taken, self.too_long, number = bytearray(), False, self._number
        rows = csv.reader(self._row_lines(line), delimiter=self._dialect.separator, strict=True)
        try:
            return next(rows)
        except csv.Error:
            if self.is_caught_up:
                self._put_back = io.BytesIO(self._taken)
            else:  # all the lines came from there
                self._put_back.seek(-len(self._taken), io.SEEK_CUR)
            self._number = number
            return None

    def _row_lines(self, line: str) -> Iterator[str]:
        """`line` and those after it, as the csv module wants them, up to the limit."""
        size = len(line)
        while size <= self._limit:
            yield line.replace("\r", " ") + "\n"  # csv would end the row at a lone CR
            if (following := self._next_line()) is None:
                return
            line, size = following, size + len(following) + 1
            self._taken += f"{line}\n".encode()
        self.too_long = True


def _allow_long_cells() -> None:
    """The csv module's own limit, 128 KiB, is less than many documents."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
