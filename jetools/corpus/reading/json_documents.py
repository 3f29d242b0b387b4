"""JSON in which each item is a document: one on each line, or all in one array."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading._plain_rows import RowLayout
from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document, Piece
from jetools.corpus.reading.findings import UnreadableError
from jetools.corpus.reading.records import Gathered, Record, look_up, paths, record_document
from jetools.corpus.reading.row_cursor import RowCursor
from jetools.formats.oddities import Oddity
from jetools.runtime.errors import JetoolsError

_NumberedValues = Iterator[tuple[int, Any]]

_ONE_OBJECT = Oddity(
    "file",
    "in {count} (first: {first}), --text-field reaches into a list in the only object, so all of "
    "its items are one document. For a document each, write them one per line, as "
    "`jq -c '.KEY[]'` does.",
)
_NOT_JSON = Oddity(
    "file",
    "{count} named .json (first: {first}) did not start with JSON documents, and was read as "
    "plain text. Mend its start, or leave it out with --include.",
)
_OBJECT_START = re.compile(rb'\s*(\[\s*)?(\{\s*\}[\s,]*)*\{\s*"[^"\n]*"\s*:')
_ASSIGNMENT = re.compile(rb'([\w.$ ]{1,80}[=(])\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_ARRAY_OF_TEXTS = re.compile(rb'\s*\[[\s\[\],]*"')
# An array, or objects spread over lines, as opposed to one item per line.
_SPREAD_OUT = re.compile(rb"\s*(\[|\{[ \t]*\n)")
_LINES_OF_LISTS = re.compile(rb'\s*\[ ?(["\[][^\n]*)?\][ \t]*\n\s*\[')
_BLANKS = re.compile(r"\s*")
# Some objects may lack a field, but if this many in a row do, its name is taken to be wrong.
_FIELD_SEARCH_OBJECTS = 1000
# Numbers stay as they were written, which matters for ids. Python writes a missing value as NaN.
_DECODER = json.JSONDecoder(
    strict=False, parse_int=str, parse_float=str, parse_constant=lambda _name: None
)
# What Python takes for a short string in a list, and for a small dict.
_VALUE_BYTES, _OBJECT_BYTES = 64, 192
_ABSENT = object()


def open_json(file: CorpusFile, guessing: bool) -> Iterator[Document | Piece] | None:
    head = file.text.head
    is_json = (
        _OBJECT_START.match(head)
        or (file.has_extension("jsonl|ndjson") and head.strip())
        or (file.has_extension("json") and _ARRAY_OF_TEXTS.match(head))
    )
    if is_json or not guessing:
        return _documents(file)
    if prefix := _ASSIGNMENT.match(head):
        raise UnreadableError(
            f"{file.label}: it is JSON inside a script. Remove {prefix[1].decode()!r} from its "
            "start, or read it as it is with --input-format text."
        )
    if file.has_extension("json") and head.strip():
        file.findings.add(_NOT_JSON, file.label)
    return None


def _documents(file: CorpusFile) -> Iterator[Document | Piece]:
    head = file.text.head
    has_lines = (
        not _SPREAD_OUT.match(head)
        or _LINES_OF_LISTS.match(head)
        or (file.has_extension("jsonl|ndjson") and head.lstrip().startswith(b'["'))
    )
    noun, lines = ("line", file.numbered_lines()) if has_lines else ("item", None)
    records = _records(file, _json_lines(file, lines) if lines else _Items(file).numbered(), noun)
    first = list(itertools.islice(records, 2))
    if not first:
        return
    example = first[0][1]
    records = itertools.chain(first, records)
    own_fields = file.own_fields(example.__contains__)
    yield from _until_fields_are_seen(file, records, own_fields, noun)
    layout = _plain_layout(file)
    for number, record in records:
        if document := record_document(file, number, record, noun):
            yield document
        # The second record was read ahead, so the cursor is beyond the first.
        if lines and layout and number >= first[-1][0]:
            yield from lines.plain_rows(layout, file.request.fields, strip=False)
    fields = file.request.text_fields
    if len(first) == 1 and any(_gathers_several(example, field) for field in fields):
        file.findings.add(_ONE_OBJECT, file.label)
    id_field = file.request.options.id_field or ("id" if "id" in example else None)
    file.report_fields(fields, id_field, paths(example))


def _plain_layout(file: CorpusFile) -> RowLayout | None:
    """None unless C may read the rows. It follows no path."""
    request = file.request
    wanted = [request.text_fields[0], *request.fields, *[request.id_field] * request.named]
    text, *keys = (key.encode(errors="surrogatepass") for key in wanted)
    return (
        RowLayout(text, keys) if request.takes_plain_rows and "." not in "".join(wanted) else None
    )


def _gathers_several(record: Record, field: str) -> bool:
    value = look_up(record, field)
    return isinstance(value, Gathered) and len(value) > 1


def _records(file: CorpusFile, values: _NumberedValues, noun: str) -> Iterator[tuple[int, Record]]:
    """An item that is a string or a list of tokens stands for an object with only that text."""
    for number, value in values:
        if isinstance(value, dict):
            yield number, value
        elif isinstance(value, str | list | None):
            yield number, {file.request.text_fields[0]: value}
        else:
            file.skip_record(number, "is not a JSON object. Write one object per line.", noun)


def _until_fields_are_seen(
    file: CorpusFile, records: Iterator[tuple[int, Record]], fields: list[str], noun: str
) -> Iterator[Document]:
    """The first documents, held back until every field that was asked for has been seen."""
    request = file.request
    unseen = list(filter(None, [*request.text_fields, request.options.id_field, *fields]))
    held: list[Document] = []
    known: list[str] = []
    size = 0
    for number, record in itertools.islice(records, _FIELD_SEARCH_OBJECTS):
        known = known or list(paths(record))
        unseen = [field for field in unseen if look_up(record, field, _ABSENT) is _ABSENT]
        if document := record_document(file, number, record, noun):
            held.append(document)
            size += len(document.text)
        if not unseen:
            break
        if size > request.record_limit:
            yield from held
            held.clear()
    if unseen and (held or size):
        error = file.no_such_field("field", unseen[0], known)
        # A file cannot be skipped once some of it has been handed on.
        raise JetoolsError(error) if size > request.record_limit else error
    yield from held


def _json_lines(file: CorpusFile, lines: RowCursor) -> _NumberedValues:
    always_fits = file.request.record_memory // _OBJECT_BYTES
    for number, line in lines:
        if not line or line.isspace():
            continue
        if len(line) > always_fits:
            needed = _VALUE_BYTES * line.count(b",") + _OBJECT_BYTES * line.count(b"{")
            file.check_parsing_memory(f"line {number}", needed)
        try:
            value = _DECODER.decode(line.decode().strip())
        except (ValueError, RecursionError) as error:
            file.skip_record(number, f"is not valid JSON ({_cause(error)}). Mend that line.")
        else:
            yield number, value


def _cause(error: Exception) -> str:
    return str(getattr(error, "msg", "nested too deeply"))


class _Items:
    """The items of arrays, and objects that follow one another, read one at a time."""

    def __init__(self, file: CorpusFile) -> None:
        self._file, self._text, self._at, self._number = file, "", 0, 1

    def numbered(self) -> _NumberedValues:
        """Items are numbered by position, as they have no lines of their own."""
        try:
            while self._next_character():
                if not self._take("["):
                    yield self._item()
                elif not self._take("]"):
                    yield self._item()
                    while self._take(","):
                        yield self._item()
                    if not self._take("]"):
                        raise json.JSONDecodeError("Expecting ',' or ']'", "", 0)
        except (ValueError, RecursionError) as error:
            self._file.skip_record(
                self._number,
                f"is not valid JSON ({_cause(error)}), so nothing after it can be read. "
                "Mend it, or copy the file again.",
                "item",
            )

    def _next_character(self) -> str:
        """Passes over white space. It is empty at the end of the file."""
        while True:
            blanks = _BLANKS.match(self._text, self._at)
            self._at = blanks.end() if blanks else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> bool:
        if found := self._next_character() == character:
            self._at += 1
        return found

    def _item(self) -> tuple[int, Any]:
        self._next_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # Only an error in a string or a short literal at the end may be for lack of text.
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (is_cut and self._read_more()):
                    raise
            else:
                if end < len(self._text) or not self._read_more():
                    self._at, self._number = end, self._number + 1
                    return self._number - 1, value

    def _read_more(self) -> bool:
        """Doubles the unread text, so that a long item is parsed only a few times."""
        file, rest, size = self._file, self._text[self._at :], 0
        limit = file.request.record_limit
        if len(rest) > limit:
            raise file.too_long(f"item {self._number}")
        parts = [rest]
        while size <= min(len(rest), limit - len(rest)) and (chunk := next(file.chunks, None)):
            parts.append(chunk.decode())
            size += len(chunk)
        self._text, self._at = "".join(parts), 0
        needed = _VALUE_BYTES * self._text.count(",") + _OBJECT_BYTES * self._text.count("{")
        if len(rest) > size // 2:  # else it is many short items, which are parsed in turn
            file.check_parsing_memory(f"item {self._number}", needed)
        return size > 0
