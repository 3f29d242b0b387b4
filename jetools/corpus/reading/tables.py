"""Files whose documents are records: JSON, CSV and TSV, and WikiExtractor's <doc> elements."""

import collections
import csv
import dataclasses
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from jetools.corpus.reading.decoding import MAX_RECORD_BYTES, record_too_long, split_lines
from jetools.corpus.reading.findings import Findings, Oddity, UnreadableError
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError

# The line on which a record starts, its id if it has one, and its text.
Record = tuple[int, str | None, bytes]

SEPARATORS = "\t,;|"
WIKI_START = re.compile(rb'\s*<doc id="([^"\n]*)"[^\n]*>')
# An array, or an object spread over lines, as opposed to one object per line.
_WHOLE_JSON = re.compile(rb"\s*(\[|\{[ \t]*\n)")
# Spreadsheets put titles and notes above the header.
_HEADER_SEARCH_ROWS = 20
_MOST_ROWS = 0.7
_NumberedRows = list[tuple[int, list[str]]]


@dataclasses.dataclass(frozen=True)
class TableLayout:
    """`header_lines` counts all the lines up to the first row of data.

    Prose can pass for a table by chance; `convincing` says that this hardly could.
    """

    separator: str
    header_lines: int
    width: int
    text_column: int
    id_column: int | None
    convincing: bool


def find_table(head: bytes, label: str, text_field: str, id_field: str | None) -> TableLayout:
    """The separator is the one that gives a header with the text field, and rows that fit it."""
    text = head.decode(errors="replace")
    splits = {separator: _leading_rows(text, separator) for separator in SEPARATORS}
    if text_field.isdecimal():
        return _table_without_header(splits, label, text_field, id_field)
    candidates = []
    for separator, rows in splits.items():
        filled_above = 0
        for at, (line, cells) in enumerate(rows[:_HEADER_SEARCH_ROWS]):
            filled = sum(bool(cell.strip()) for cell in cells)
            # Below a row as full as this one, the name is just a value.
            if filled > filled_above and (column := _column(cells, text_field)) is not None:
                merit = len(cells) > 1, -at, _fitting_share(rows[at:])
                candidates.append((merit, separator, line, cells, column))
                break
            filled_above = max(filled_above, filled)
    if not candidates:
        first_rows = (cells for rows in splits.values() for _, cells in rows[:1])
        raise _no_field(label, "column", text_field, "--text-field", max(first_rows, key=len))
    (_, _, fitting), separator, line, cells, column = max(candidates, key=lambda c: c[0])
    id_column = _column(cells, id_field or "id")
    if id_field and id_column is None:
        raise _no_field(label, "column", id_field, "--id-field", cells)
    return TableLayout(
        separator, line, len(cells), column, id_column, line == 1 or fitting > _MOST_ROWS
    )


def _table_without_header(
    splits: dict[str, _NumberedRows], label: str, text_field: str, id_field: str | None
) -> TableLayout:
    separator = max(splits, key=lambda s: (_fitting_share(splits[s]), len(splits[s][0][1]) > 1))
    rows = splits[separator]
    width = len(rows[0][1])
    numbers = [str(number) for number in range(1, width + 1)]
    for option, field in (("--text-field", text_field), ("--id-field", id_field)):
        if field and field not in numbers:
            raise _no_field(label, "column", field, option, numbers)
    id_column = int(id_field) - 1 if id_field else None
    convincing = _fitting_share(rows) > _MOST_ROWS and (separator == "\t" or len(rows) > 2)
    return TableLayout(separator, 0, width, int(text_field) - 1, id_column, convincing)


def _fitting_share(rows: _NumberedRows) -> float:
    """The share of rows as wide as the first, if that has several columns and is not alone."""
    widths = [len(cells) for _, cells in rows]
    return widths.count(widths[0]) / len(widths) if widths[1:] and widths[0] > 1 else 0.0


def _leading_rows(text: str, separator: str) -> _NumberedRows:
    reader = csv.reader(io.StringIO(re.sub("[\r\0]", " ", text)), delimiter=separator)
    rows = ((reader.line_num, cells) for cells in reader if cells)
    return list(itertools.islice(rows, 2 * _HEADER_SEARCH_ROWS))


def _column(cells: list[str], name: str) -> int | None:
    if name in cells:
        return cells.index(name)
    loose = [cell.strip().strip('"').casefold() for cell in cells]
    return loose.index(name.casefold()) if name.casefold() in loose else None


def _no_field(label: str, noun: str, name: str, option: str, known: list[str]) -> UnreadableError:
    listed = ", ".join(field[:24] for field in known[:12]) + (", ..." if len(known) > 12 else "")
    return UnreadableError(
        f"{label}: it has no {noun} {name!r}. Choose one with {option} (it has: {listed}), "
        "or read it as plain text with --input-format text."
    )


@dataclasses.dataclass(frozen=True)
class RowReader:
    label: str
    text_field: str
    options: TextOptions
    limit: int
    findings: Findings

    def wiki_documents(self, chunks: Iterable[bytes]) -> Iterator[Record]:
        lines = enumerate(split_lines(chunks, self.label, self.limit), 1)
        for number, line in lines:
            if start := WIKI_START.match(line):
                yield number, start[1].decode(), self._wiki_text(number, lines)
            elif line.strip():
                self._skip(number, "is outside any <doc>. For plain text, add --input-format text.")

    def _wiki_text(self, first: int, lines: Iterator[tuple[int, bytes]]) -> bytes:
        text: list[bytes] = []
        size = 0
        for _, line in lines:
            if line.strip() == b"</doc>":
                return b" ".join(text)
            if WIKI_START.match(line):
                break
            text.append(line)
            if (size := size + len(line) + 1) > self.limit:
                raise record_too_long(f"{self.label}: the <doc> at line {first}", self.limit)
        raise JetoolsError(
            f"{self.label}: it is cut short: the <doc> at line {first} has no </doc>. "
            "Extract or copy it again."
        )

    def json_records(self, head: bytes, chunks: Iterable[bytes]) -> Iterator[Record]:
        """A field that no record has is a mistake in the options, not an empty corpus."""
        records = self._whole_json(chunks) if _WHOLE_JSON.match(head) else self._json_lines(chunks)
        id_field = self.options.id_field
        missing = {
            self.text_field: "--text-field",
            **({id_field: "--id-field"} if id_field else {}),
        }
        leading: list[Record] = []
        keys: list[str] = []
        for number, record in itertools.islice(records, 1000):
            keys = keys or list(record)
            missing = {f: option for f, option in missing.items() if _field(record, f) is ...}
            leading += self._json_record(number, record)
            if not missing:
                break
        if leading and missing:
            field, option = next(iter(missing.items()))
            raise _no_field(self.label, "field", field, option, keys)
        yield from leading
        for number, record in records:
            yield from self._json_record(number, record)

    def _json_record(self, number: int, record: dict[str, Any]) -> Iterator[Record]:
        text, name = _field(record, self.text_field), _field(record, self.options.id_field or "id")
        if text is None or text is ...:
            self.findings.add(Oddity.NO_TEXT, f"{self.label}:{number}")
            text = ""
        elif isinstance(text, list) and all(isinstance(part, str) for part in text):
            text = " ".join(text)
        if isinstance(text, str):
            # JSON can spell half of a surrogate pair, as where a tweet was cut.
            name = None if name is None or name is ... else str(name)
            yield number, name, text.encode(errors="replace")
        else:
            self._skip(number, f"has no text in {self.text_field!r}. Check --text-field.")

    def _json_lines(self, chunks: Iterable[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(split_lines(chunks, self.label, self.limit), 1):
            if not line or line.isspace():
                continue
            try:
                record = _JSON.decode(line.decode())
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "nested too deeply")
                self._skip(number, f"is not valid JSON ({cause}). Mend that line.")
            else:
                yield from self._objects(number, [record])

    def _whole_json(self, chunks: Iterable[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Records are numbered by position here, as they have no lines of their own."""
        text = bytearray()
        for chunk in chunks:
            text += chunk
            if len(text) > self.limit:
                raise UnreadableError(
                    f"{self.label}: it is one JSON value of over {self.limit >> 20} MiB. "
                    "Write one object per line, as `jq -c '.[]'` does."
                )
        try:
            value = _JSON.decode(text.decode())
        except (ValueError, RecursionError) as error:
            raise UnreadableError(
                f"{self.label}: it is not valid JSON ({error}). Write one object per line."
            ) from error
        yield from self._objects(1, value if isinstance(value, list) else [value])

    def _objects(self, first: int, values: list[Any]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, value in enumerate(values, first):
            if isinstance(value, dict):
                yield number, value
            else:
                self._skip(number, "is not a JSON object. Write one object per line.")

    def table_rows(self, table: TableLayout, chunks: Iterable[bytes]) -> Iterator[Record]:
        lines = enumerate(split_lines(chunks, self.label, self.limit), 1)
        rows = _Rows(itertools.islice(lines, table.header_lines, None), table, self)
        for number, cells in rows:
            if cells is None:
                self._skip(number, 'has a quote that is not closed or not doubled ("").')
            elif not any(map(bytes.strip, cells)):
                continue
            elif any(map(bytes.strip, cells[table.width :])):
                self._skip(
                    number,
                    f"has {len(cells)} columns, not {table.width}. "
                    f"Put text with {table.separator!r} in it between double quotes.",
                )
            else:
                if len(cells) <= table.text_column:
                    self.findings.add(Oddity.NO_TEXT, f"{self.label}:{number}")
                cells += [b""] * (table.width - len(cells))
                name = None if table.id_column is None else cells[table.id_column].decode().strip()
                yield number, name, cells[table.text_column]

    def _skip(self, number: int, problem: str) -> None:
        error = UnreadableError(f"{self.label}: line {number} {problem}")
        self.findings.skip(error, Oddity.SKIPPED_RECORD)


# Numbers stay as they were written, which matters for ids.
_JSON = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


def _field(record: Any, path: str) -> Any:
    """The value of a key, or of a path such as "meta.title"; `...` if there is none."""
    if path in record:
        return record[path]
    for key in path.split("."):
        if not isinstance(record, dict) or key not in record:
            return ...
        record = record[key]
    return record


class _Rows:
    """Rows with their line numbers; None for a row whose quotes cannot be made sense of.

    Many TSV files have no quoting, and text that happens to start with a quote. So where a row
    of one does not parse as quoted, its first line is taken literally and the rest are read again.
    """

    def __init__(
        self, lines: Iterator[tuple[int, bytes]], table: TableLayout, reader: RowReader
    ) -> None:
        self._lines, self._table, self._reader = lines, table, reader
        self._again: collections.deque[tuple[int, bytes]] = collections.deque()
        # One column needs no separator, so its text may hold any of them.
        self._separator = table.separator if table.width > 1 else "\x1f"
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

    def __iter__(self) -> Iterator[tuple[int, list[bytes] | None]]:
        lenient = self._table.separator == "\t"
        while entry := self._next_line():
            number, line = entry
            if b'"' not in line:
                yield number, line.split(self._separator.encode())
                continue
            taken = [entry]
            cells = self._parse(taken)
            if cells is None or (lenient and len(cells) != self._table.width):
                self._again.extendleft(reversed(taken[1:]))
                cells = line.split(self._separator.encode()) if lenient else None
            yield number, cells

    def _parse(self, taken: list[tuple[int, bytes]]) -> list[bytes] | None:
        """As Latin-1, which keeps the bytes: one emoji would make a string four times as large."""
        try:
            cells = next(csv.reader(self._quoted(taken), delimiter=self._separator, strict=True))
        except csv.Error:
            return None
        return [cell.encode("latin-1") for cell in cells]

    def _next_line(self) -> tuple[int, bytes] | None:
        return self._again.popleft() if self._again else next(self._lines, None)

    def _quoted(self, taken: list[tuple[int, bytes]]) -> Iterator[str]:
        size = 0
        while (size := size + len(taken[-1][1]) + 1) <= self._reader.limit + 1:
            yield (taken[-1][1].replace(b"\r", b" ") + b"\n").decode("latin-1")
            if (entry := self._next_line()) is None:
                return
            taken.append(entry)
