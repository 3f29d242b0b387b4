"""One file of labelled texts: CSV, JSON Lines, `label<TAB>text`, or fastText's layout."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.formats import tables
from jetools.formats.tables import Dialect, Quoting, TableHeader, unquoted
from jetools.runtime.errors import JetoolsError

LABEL_NAMES = ("label", "class", "category", "target", "topic", "sentiment")
TEXT_NAMES = ("text", "sentence", "content", "body", "document", "review")
FASTTEXT_PREFIX = "__label__"
# A spreadsheet may have a title, and Excel a `sep=;` line, above the header.
_HEADER_SEARCH_LINES = 10
# A first cell that is longer than a line of a terminal is text, not a label.
_MAX_LABEL_LENGTH = 80
# Labels repeat. A first column with a larger share of distinct values holds ids or texts.
_MAX_DISTINCT_SHARE = 0.9
# In a file this short, even labels may all differ.
_FEW_ROWS = 10


class Example(NamedTuple):
    label: str
    text: str


class Fields(NamedTuple):
    """The columns or keys that the user named."""

    label: str | None = None
    text: str | None = None

    def find(self, names: Sequence[str]) -> tuple[int, int] | None:
        """The places of the label and the text among `names`."""
        folded = [tables.bare_name(name).casefold() for name in names]
        places = [
            next((folded.index(name) for name in wanted if name in folded), None)
            for wanted in (
                [self.label.casefold()] if self.label else LABEL_NAMES,
                [self.text.casefold()] if self.text else TEXT_NAMES,
            )
        ]
        return None if places[0] is None or places[1] is None else (places[0], places[1])


def read_table(file: DataFile, fields: Fields) -> list[Example] | None:
    """None for plain lines of text, which carry no labels."""
    lines = file.numbered()
    if not lines:
        raise JetoolsError(f"{file.label}: it is empty. Check the path.")
    first = lines[0][1].lstrip()
    if first.startswith('{"') or ".json" in file.path.lower():
        return list(_json_rows(file, fields))
    if first.startswith(FASTTEXT_PREFIX):
        return list(_fasttext_rows(file))
    last_searched, _ = lines[:_HEADER_SEARCH_LINES][-1]
    if header := tables.find_header(file.lines[:last_searched], fields.find):
        return list(_csv_rows(file, header))
    tabbed = sum("\t" in line.lstrip() for _, line in lines) > len(lines) / 2
    if any(fields) or (not tabbed and (".csv" in file.path.lower() or ".tsv" in file.path.lower())):
        raise _no_fields(file, lines[0][0], first)
    return list(_tabbed_rows(file)) if tabbed else None


def _no_fields(file: DataFile, line: int, found: str) -> JetoolsError:
    return JetoolsError(
        f"{file.label}, line {line}: cannot tell the label and the text among {found[:80]!r}. "
        "Name them with --label-field and --text-field."
    )


def _example(file: DataFile, line: int, label: object, text: object) -> Example:
    if not isinstance(label, str | int | float) or not (name := str(label).strip()):
        raise file.error(line, "each text needs one label")
    if not isinstance(text, str):
        raise file.error(line, "the text is not a string")
    return Example(name, text)


def _json_rows(file: DataFile, fields: Fields) -> Iterator[Example]:
    for number, line in file.numbered():
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise file.error(number, "expected one JSON object on the line")
        places, values = fields.find(list(record)), list(record.values())
        if places is None:
            raise _no_fields(file, number, ", ".join(record))
        yield _example(file, number, values[places[0]], values[places[1]])


def _fasttext_rows(file: DataFile) -> Iterator[Example]:
    for number, line in file.numbered():
        label, text = [*line.split(maxsplit=1), ""][:2]
        if not label.startswith(FASTTEXT_PREFIX) or text.startswith(FASTTEXT_PREFIX):
            raise file.error(number, f"expected one {FASTTEXT_PREFIX}, and then the text")
        yield _example(file, number, label.removeprefix(FASTTEXT_PREFIX), text)


def _tabbed_rows(file: DataFile) -> Iterator[Example]:
    lines = file.numbered()
    rows = [line.rstrip("\t").split("\t") for _, line in lines]
    distinct = len({row[0] for row in rows})
    seldom_repeats = len(rows) > _FEW_ROWS and distinct > _MAX_DISTINCT_SHARE * len(rows)
    if seldom_repeats or all(len(row) > 2 for row in rows):
        raise _no_fields(file, *lines[0])
    # An editor may have stripped the tab before an empty text.
    with_text = {row[0].strip() for row in rows if len(row) > 1}
    for number, line in lines:
        label, _, text = line.partition("\t")
        is_title = not text.strip() and " " in label.strip() and label.strip() not in with_text
        is_bare = "\t" not in line and label.strip() not in with_text
        if is_title or is_bare or len(label) > _MAX_LABEL_LENGTH:
            raise file.error(number, f"expected a label, a tab and the text, not {line[:60]!r}")
        yield _example(file, number, unquoted(label), unquoted(text))


def _csv_rows(file: DataFile, header: TableHeader) -> Iterator[Example]:
    body, width = file.lines[header.line :], len(header.names)
    quoting = tables.tsv_quoting(body, width) if header.separator == "\t" else Quoting.STRICT
    dialect = Dialect(header.separator, width, quoting, padded=True)
    # Files that were joined with cat repeat their header.
    repeated_header = list(map(tables.bare_name, header.names))
    label_column, text_column = header.columns
    for line, row in tables.read_rows(enumerate(body, header.line + 1), dialect):
        if row is None:
            raise file.error(line, 'its quotes do not match: one is not closed or not doubled ("")')
        if not any(map(str.strip, row)) or row == repeated_header:
            continue
        if len(row) <= max(header.columns) or any(map(str.strip, row[width:])):
            raise file.error(line, f"it has {len(row)} columns, but the header {width}")
        yield _example(file, line, row[label_column], row[text_column])
