"""CSV and TSV in which each row is a document."""

import dataclasses
import io
import itertools
import re
from collections.abc import Iterator

from jetools.corpus.reading._plain_rows import RowLayout
from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import FIELD_SEPARATOR, NO_FIELDS, Document, Piece
from jetools.corpus.reading.findings import UnreadableError
from jetools.formats import tables
from jetools.formats.oddities import Oddity
from jetools.formats.tables import Dialect, NumberedRow, Quoting, TableHeader
from jetools.runtime.errors import JetoolsError

# Lines of prose seldom have equal numbers of commas, while a table may have a few short rows,
# and its sample ends in a cut one. So a clear majority of equal rows is asked for, not all.
_TABLE_REGULARITY = 0.7
# ASCII's unit separator, which text does not hold. It leaves a one-column table's commas as text.
_NO_SEPARATOR = "\x1f"
_ASCII_BLANKS = " \t\n\r\v\f"
# How far down an error looks for the names of the columns.
_TITLE_ROWS = 5
_JSON_OBJECT = re.compile(r'\{".*\}')

_CELL_SPANS_ROWS = Oddity(
    "cell",
    "lines that look like rows were read as part of {count} in quotes (first at {first}). If the "
    "quotes are part of the text, give --quoting none.",
)
_SHORT_ROW = Oddity(
    "row",
    "cells are missing in {count} (first at {first}). If a text goes on over several lines, put "
    "it between double quotes.",
)
_EMPTY_ROW = Oddity(
    "row", "all cells are empty in {count} (first at {first}); each is an empty document."
)
_REPEATED_HEADER = Oddity(
    "row",
    "the header is repeated in {count} (first at {first}), each read as a document. "
    "Name the tables one by one instead of joining them.",
)
_REPEATED_COLUMN = Oddity(
    "file",
    "several columns have the name of the text field in {count} (first: {first}); the first was "
    "read. Rename the others.",
)


def open_table(file: CorpusFile, guessing: bool) -> Iterator[Document | Piece] | None:
    request, options = file.request, file.request.options
    if not file.text.head.strip():
        return None
    certain = not guessing or file.has_extension("csv|tsv") or (file.alone and options.text_field)
    if not (certain or options.text_field or request.usual_field or request.fields):
        return None
    try:
        header = _find_header(file)
    except UnreadableError:
        if certain or (options.id_field and _header_with(_head_lines(file), options.id_field)):
            raise
        return None
    if not (certain or _is_table(file, header)):
        return None
    own = file.own_fields(lambda field: tables.find_column(header.names, field) is not None)
    fields = {field: _column(file, header, field) for field in own}
    rows = [
        row
        for row in tables.sample_rows(_head_lines(file), header.separator)
        if row[0] > header.line
    ]
    header = _with_descriptions(header, rows)
    id_column = tables.find_column(header.names, "id")
    # Bibliographies have a column ID of keywords. A list of things names no document.
    if any("; " in "".join(cells[id_column:][:1]) for _, cells in rows if id_column is not None):
        id_column = None
    if options.id_field:
        id_column = _column(file, header, options.id_field)
    return _documents(file, header, id_column, fields)


def _with_descriptions(header: TableHeader, rows: list[NumberedRow]) -> TableHeader:
    """A survey's export describes its columns in a few more rows, of which the last is all JSON."""
    described = [
        line for line, cells in rows if all(_JSON_OBJECT.fullmatch(cell) for cell in cells)
    ]
    if len(header.names) > 1 and len(described) == 1 and described[0] <= rows[:2][-1][0]:
        return dataclasses.replace(header, line=described[0])
    return header


def _head_lines(file: CorpusFile) -> list[str]:
    return list(io.StringIO(re.sub("[\r\0]", " ", file.text.head.decode(errors="replace"))))


def _header_with(lines: list[str], name: str) -> TableHeader | None:
    def find(names: list[str]) -> tuple[int] | None:
        column = tables.find_column(names, name)
        return None if column is None else (column,)

    return tables.find_header(lines, find)


def _find_header(file: CorpusFile) -> TableHeader:
    """Its `columns` are those of the text."""
    fields, lines = file.request.text_fields, _head_lines(file)
    numbered = all(map(str.isdecimal, fields))
    header = _numbered_header(lines) if numbered else _header_with(lines, fields[0])
    if header is None:
        # The fullest of the first rows is the header, even where a title stands above it.
        samples = tables.samples_by_separator(lines).values()
        rows = (rows[at:] for rows in samples for at in range(min(len(rows), _TITLE_ROWS + 1)))
        likeliest = max(rows, key=_header_likeness, default=None)
        raise file.no_such_field("column", fields[0], likeliest[0][1] if likeliest else [])
    return dataclasses.replace(header, columns=tuple(_column(file, header, f) for f in fields))


def _header_likeness(rows: list[NumberedRow]) -> tuple[bool, int, int]:
    line, cells = rows[0]
    return tables.regularity(rows) > _TABLE_REGULARITY, sum(map(bool, cells)), -line


def _numbered_header(lines: list[str]) -> TableHeader | None:
    """A header of 1, 2, 3 and so on for a table that has none."""
    samples = {s: rows for s, rows in tables.samples_by_separator(lines).items() if rows}
    if not samples:
        return None
    separator = max(
        samples, key=lambda s: (tables.regularity(samples[s]), len(samples[s][0][1]) > 1)
    )
    rows = samples[separator]
    names = [str(number) for number in range(1, len(rows[0][1]) + 1)]
    # Two lines of prose may well have as many commas as each other, but prose has no tabs.
    regularity = tables.regularity(rows) if separator == "\t" or len(rows) > 2 else 0.0
    return TableHeader(separator, int(tables.has_separator_line(lines)), names, (), regularity)


def _is_table(file: CorpusFile, header: TableHeader) -> bool:
    """For a file that only its content shows to be a table. It raises if it may as well be prose.

    A paper may start with the line "Abstract", or "Abstract, by the editors".
    """
    regular = header.regularity > _TABLE_REGULARITY
    if regular and f"{header.separator} " not in _head_lines(file)[max(header.line - 1, 0)]:
        return True
    if file.request.options.documents != "auto" or not (regular or header.line == 1):
        return False
    raise UnreadableError(
        f"{file.label}: it may be prose, or a table with the column "
        f"{file.request.text_fields[0]!r}. For prose give --documents line or --documents file; "
        "for a table, --input-format csv."
    )


def _column(file: CorpusFile, header: TableHeader, name: str) -> int:
    column = tables.find_column(header.names, name)
    if column is None:
        raise file.no_such_field("column", name, header.names)
    return column


def _documents(
    file: CorpusFile, header: TableHeader, id_column: int | None, fields: dict[str, int]
) -> Iterator[Document | Piece]:
    width, text_columns = len(header.names), header.columns
    first_text_column, named = min(text_columns), file.request.named
    named_width = max(at for at, name in enumerate(header.names, 1) if name.strip() or at == 1)
    for row in _rows(file, header, id_column if named else None, fields):
        if isinstance(row, Piece):
            yield row
            continue
        number, cells = row
        if len(cells) <= first_text_column:
            file.record_lacks_text(number)
        elif len(cells) < named_width:
            file.findings.add(_SHORT_ROW, f"{file.label}:{number}")
        elif not cells[first_text_column] and _are_blank(cells):
            file.findings.add(_EMPTY_ROW, f"{file.label}:{number}")
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        name = "" if id_column is None or not named else _value(cells[id_column])
        values = NO_FIELDS
        if fields:
            values = {f: value for f, at in fields.items() if (value := _value(cells[at]))}
        text = cells[first_text_column]
        if len(text_columns) > 1:
            text = FIELD_SEPARATOR.join([cells[at] for at in text_columns])
        yield Document(name or f"{file.name}:{number}", text.encode("latin-1"), values)
    names = list(map(tables.bare_name, header.names))
    if any(names.count(names[at]) > 1 for at in text_columns):
        file.findings.add(_REPEATED_COLUMN, file.label)
    layout = "no header" if file.request.text_fields[0].isdecimal() else ""
    if header.line > 1:
        layout = f"header on line {header.line}"
    id_name = None if id_column is None else names[id_column]
    file.report_fields([names[at] for at in text_columns], id_name, names, layout)


def _rows(
    file: CorpusFile, header: TableHeader, id_column: int | None, fields: dict[str, int]
) -> Iterator[NumberedRow | Piece]:
    """A row of empty cells is a row. An empty line is one only inside a table of one column."""
    width, separator = len(header.names), header.separator
    cursor = file.numbered_lines()
    body = itertools.islice(cursor, header.line, None)
    # Latin-1 carries the UTF-8 through the csv module byte for byte. Truly decoded, a row with
    # one emoji would take four bytes for each character.
    lines = ((number, line.decode("latin-1")) for number, line in body)
    choice = file.request.options.quoting
    quoting = Quoting.NONE if choice == "none" else Quoting.STRICT
    is_tsv = separator == "\t" if width > 1 else not file.has_extension("csv")
    # Many files quote nothing, so two stray quotes could swallow the rows between them.
    doubts_quotes = choice == "auto" and (is_tsv or width > 1)
    dialect = Dialect(separator if width > 1 else _NO_SEPARATOR, width, quoting)
    reader = tables.RowReader(lines, dialect, file.request.record_limit)
    header_cells = [name.encode().decode("latin-1") for name in header.names]
    takes_plain_rows = file.request.takes_plain_rows and dialect.separator.isascii()
    text_column = header.columns[0]
    layout = None
    if takes_plain_rows:
        columns = [*fields.values(), *([] if id_column is None else [id_column])]
        shape = ord(dialect.separator), quoting is Quoting.STRICT, width, text_column
        layout = RowLayout(header.names[text_column].encode(), columns, *shape)
    first_empty_line = 0
    for number, cells in reader:
        if reader.is_blank_line:
            first_empty_line = first_empty_line or number
            continue
        if first_empty_line and width == 1:
            yield from ((empty, [""]) for empty in range(first_empty_line, number))
        first_empty_line = 0
        if cells is None and doubts_quotes and is_tsv and not reader.too_long:
            # Quotes that are not valid, on a line that is a full row, can only be text.
            plain = reader.line.split(dialect.separator, width)
            cells = plain if len(plain) == width else None
        if cells and doubts_quotes and any("\n" in cell for cell in cells):
            doubts_quotes = _may_be_rows(file, number, cells, dialect, is_tsv)
        if cells is None:
            _skip_bad_quote(file, number, reader)
        elif len(cells) > width and not _are_blank(cells[width:]):
            file.skip_record(
                number,
                f"has {len(cells)} columns, not {width}. "
                f"Put text with {separator!r} in it between double quotes.",
            )
        else:
            if cells == header_cells and width > 1:
                file.findings.add(_REPEATED_HEADER, f"{file.label}:{number}")
            yield number, cells
            if layout and not doubts_quotes:
                layout.let_cells_span_lines()
            if layout and reader.is_caught_up:
                yield from cursor.plain_rows(layout, list(fields), strip=True)


def _may_be_rows(
    file: CorpusFile, number: int, cells: list[str], dialect: Dialect, is_tsv: bool
) -> bool:
    """Whether a row of several lines may be a row for each. If not, the file does quote.

    Text seldom holds tabs, so that stops a tab-separated file. Commas are common in it.
    """
    separator, gaps = dialect.separator, dialect.width - 1
    if is_tsv and any("\n" in cell and cell.count(separator) >= gaps for cell in cells):
        raise JetoolsError(
            f"{file.label}: the quoted cell at line {number} holds lines that may be rows. If "
            "it is one cell, give --quoting csv; if the quotes are text, --quoting none."
        )
    lines = filter(str.strip, io.StringIO(separator.join(cells)))
    if are_rows := all(line.count(separator) == gaps for line in lines):
        file.findings.add(_CELL_SPANS_ROWS, f"{file.label}:{number}")
    return are_rows


def _skip_bad_quote(file: CorpusFile, number: int, reader: tables.RowReader) -> None:
    otherwise = "If no cell is meant to be quoted, give --quoting none."
    if reader.too_long:  # skipping its first line would turn the others into rows
        raise JetoolsError(f"{file.too_long(f'the row at line {number}')} {otherwise}")
    file.skip_record(number, f'has a quote that is not closed or not doubled (""). {otherwise}')


def _are_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells, itertools.repeat(_ASCII_BLANKS)))


def _value(cell: str) -> str:
    return cell.encode("latin-1").decode().strip()
