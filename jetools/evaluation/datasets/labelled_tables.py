"""One file of labelled texts: CSV, JSON Lines, `label<TAB>text`, or fastText's layout."""

import csv
import json
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jetools.evaluation.datasets.files import DataFile
from jetools.runtime.errors import JetoolsError

LABEL_NAMES = ("label", "class", "category", "target", "topic", "sentiment")
TEXT_NAMES = ("text", "sentence", "content", "body", "document", "review")
FASTTEXT_PREFIX = "__label__"
_SEPARATORS = ",\t;|"
# A spreadsheet may have a title, and Excel a `sep=;` line, above the header.
_HEADER_SEARCH_LINES = 10
_MAX_LABEL_LENGTH = 80
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Example(NamedTuple):
    label: str
    text: str


class Fields(NamedTuple):
    """The columns or keys that the user named."""

    label: str | None = None
    text: str | None = None

    def find(self, names: Sequence[str]) -> tuple[int, int] | None:
        """The places of the label and the text among `names`."""
        folded = [name.strip().casefold() for name in names]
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
    for number, line in lines[:_HEADER_SEARCH_LINES]:
        for separator in _SEPARATORS:
            header = [name.strip().strip('"') for name in line.split(separator)]
            if places := fields.find(header):
                return list(_csv_rows(file, number, separator, len(header), places))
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
    # Many columns, or a first one that never repeats (ids, or the texts), are not this layout.
    if all(len(row) > 2 for row in rows) or len({row[0] for row in rows}) > 0.9 * len(rows) > 9:
        raise _no_fields(file, *lines[0])
    # An editor may have stripped the tab before an empty text.
    with_text = {row[0].strip() for row in rows if len(row) > 1}
    for number, line in lines:
        label, _, text = line.partition("\t")
        is_title = not text.strip() and " " in label.strip() and label.strip() not in with_text
        is_bare = "\t" not in line and label.strip() not in with_text
        if is_title or is_bare or len(label) > _MAX_LABEL_LENGTH:
            raise file.error(number, f"expected a label, a tab and the text, not {line[:60]!r}")
        yield _example(file, number, _unquoted(label), _unquoted(text))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _csv_rows(
    file: DataFile, header_line: int, separator: str, width: int, places: tuple[int, int]
) -> Iterator[Example]:
    csv.field_size_limit(sys.maxsize)
    body = [f"{line}\n" for line in file.lines[header_line:]]
    literal = separator == "\t" and _quotes_are_literal(file.lines[header_line:], width)
    reader = csv.reader(
        body,
        delimiter=separator,
        quotechar=None if literal else '"',
        strict=True,
        skipinitialspace=True,
    )
    header = [name.strip().strip('"') for name in file.lines[header_line - 1].split(separator)]
    line = header_line + 1
    try:
        for row in reader:
            if len(row) <= max(places) or any(cell.strip() for cell in row[width:]):
                if any(cell.strip() for cell in row):
                    raise file.error(line, f"it has {len(row)} columns, but the header {width}")
            elif any(cell.strip() for cell in row) and row != header:
                yield _example(file, line, row[places[0]], row[places[1]])
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise file.error(line, f"its quotes do not match ({error})") from error


def _quotes_are_literal(lines: list[str], width: int) -> bool:
    """Many tab-separated files quote nothing: each line is a row, and a quote is just text."""
    rows = [line.split("\t") for line in lines if line.strip()]
    quoted = (cell for row in rows for cell in row if cell.startswith('"'))
    return all(len(row) == width for row in rows) and not all(map(_QUOTED.fullmatch, quoted))
