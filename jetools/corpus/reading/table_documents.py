"""CSV and TSV in which each row is a document."""

import dataclasses
import io
import itertools
import re
from collections.abc import Iterator

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import NO_FIELDS, Document
from jetools.corpus.reading.findings import UnreadableError
from jetools.formats import tables
from jetools.formats.tables import Dialect, Quoting, TableHeader

# Lines of prose seldom have equal numbers of commas, while a table may have a few short rows,
# and its sample ends in a cut one. So a clear majority of equal rows is asked for, not all.
_TABLE_REGULARITY = 0.7
# ASCII's unit separator, which text does not hold. It leaves a one-column table's commas as text.
_NO_SEPARATOR = "\x1f"
_ASCII_BLANKS = " \t\n\r\v\f"


@dataclasses.dataclass(frozen=True)
class _Table:
    """`convincing` says that prose could hardly look like this table by chance."""

    header: TableHeader
    convincing: bool
    id_column: int | None


def open_table(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    request, options = file.request, file.request.options
    if not file.text.head.strip():
        return None
    certain = not guessing or file.has_extension("csv|tsv") or (file.alone and options.text_field)
    if not (certain or options.text_field or request.usual_field or request.fields):
        return None
    try:
        table = _find_table(file)
    except UnreadableError:
        if certain or options.id_field:
            raise
        return None
    if not (certain or table.convincing):
        return None
    return _documents(file, table, {f: _column(file, table.header, f) for f in request.fields})


def _find_table(file: CorpusFile) -> _Table:
    text_field, id_field = file.request.text_field, file.request.options.id_field
    lines = list(io.StringIO(re.sub("[\r\0]", " ", file.text.head.decode(errors="replace"))))
    if text_field.isdecimal():
        header, convincing = _numbered_columns(file, lines)
    else:
        header = _named_columns(file, lines)
        convincing = header.line == 1 or header.regularity > _TABLE_REGULARITY
    if id_field:
        return _Table(header, convincing, _column(file, header, id_field))
    return _Table(header, convincing, tables.find_column(header.names, "id"))


def _named_columns(file: CorpusFile, lines: list[str]) -> TableHeader:
    def find_text(names: list[str]) -> tuple[int] | None:
        column = tables.find_column(names, file.request.text_field)
        return None if column is None else (column,)

    if header := tables.find_header(lines, find_text):
        return header
    first_rows = (cells for s in tables.SEPARATORS for _, cells in tables.sample_rows(lines, s)[:1])
    raise file.no_such_field("column", file.request.text_field, max(first_rows, key=len))


def _numbered_columns(file: CorpusFile, lines: list[str]) -> tuple[TableHeader, bool]:
    """A header of 1, 2, 3 and so on for a table that has none, and whether it is convincing."""
    samples = {separator: tables.sample_rows(lines, separator) for separator in tables.SEPARATORS}
    separator = max(
        samples, key=lambda s: (tables.regularity(samples[s]), len(samples[s][0][1]) > 1)
    )
    rows = samples[separator]
    names = [str(number) for number in range(1, len(rows[0][1]) + 1)]
    header = TableHeader(separator, 0, names, (), tables.regularity(rows))
    text_column = _column(file, header, file.request.text_field)
    # Two lines of prose may well have as many commas as each other, but prose has no tabs.
    convincing = header.regularity > _TABLE_REGULARITY and (separator == "\t" or len(rows) > 2)
    return dataclasses.replace(header, columns=(text_column,)), convincing


def _column(file: CorpusFile, header: TableHeader, name: str) -> int:
    column = tables.find_column(header.names, name)
    if column is None:
        raise file.no_such_field("column", name, header.names)
    return column


def _documents(file: CorpusFile, table: _Table, fields: dict[str, int]) -> Iterator[Document]:
    header, id_column = table.header, table.id_column
    width, (text_column,) = len(header.names), header.columns
    dialect = Dialect(
        header.separator if width > 1 else _NO_SEPARATOR,
        width,
        Quoting.WHERE_IT_FITS if header.separator == "\t" else Quoting.STRICT,
    )
    # Latin-1 carries the UTF-8 through the csv module byte for byte. Truly decoded, a row with
    # one emoji would take four bytes for each character.
    body = itertools.islice(file.numbered_lines(), header.line, None)
    lines = ((number, line.decode("latin-1")) for number, line in body)
    for number, cells in tables.read_rows(lines, dialect, file.request.record_limit):
        if cells is None:
            file.skip_record(number, 'has a quote that is not closed or not doubled ("").')
        elif _are_blank(cells):
            continue
        elif len(cells) > width and not _are_blank(cells[width:]):
            file.skip_record(
                number,
                f"has {len(cells)} columns, not {width}. "
                f"Put text with {header.separator!r} in it between double quotes.",
            )
        else:
            if len(cells) <= text_column:
                file.record_lacks_text(number)
            cells += [""] * (width - len(cells))
            name = "" if id_column is None else _value(cells[id_column])
            values = NO_FIELDS
            if fields:
                values = {f: value for f, at in fields.items() if (value := _value(cells[at]))}
            text = cells[text_column].encode("latin-1")
            yield Document(name or f"{file.name}:{number}", text, values)


def _are_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells, itertools.repeat(_ASCII_BLANKS)))


def _value(cell: str) -> str:
    return cell.encode("latin-1").decode().strip()
