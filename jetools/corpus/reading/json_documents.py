"""JSON in which each object is a document: one on each line, or all in one array."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import NO_FIELDS, Document, FieldValues
from jetools.corpus.reading.findings import UnreadableError

_NumberedObjects = Iterator[tuple[int, dict[str, Any]]]

_OBJECT_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# An array, or an object spread over lines, as opposed to one object per line.
_SINGLE_VALUE = re.compile(rb"\s*(\[|\{[ \t]*\n)")
# Some objects may lack a field, but if this many in a row do, its name is taken to be wrong.
_FIELD_SEARCH_OBJECTS = 1000
# Numbers stay as they were written, which matters for ids.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
_ABSENT = object()


def open_json(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    head = file.text.head
    is_json = _OBJECT_START.match(head) or (file.has_extension("jsonl|ndjson") and head.strip())
    return _documents(file) if is_json or not guessing else None


def _documents(file: CorpusFile) -> Iterator[Document]:
    """Holds the first documents back until every field that was asked for has been seen."""
    request = file.request
    objects = _single_value(file) if _SINGLE_VALUE.match(file.text.head) else _json_lines(file)
    unseen = list(filter(None, [request.text_field, request.options.id_field, *request.fields]))
    leading: list[Document] = []
    keys: list[str] = []
    for number, record in itertools.islice(objects, _FIELD_SEARCH_OBJECTS):
        keys = keys or list(record)
        unseen = [field for field in unseen if _lookup(record, field, _ABSENT) is _ABSENT]
        if document := _document(file, number, record):
            leading.append(document)
        if not unseen:
            break
    if leading and unseen:
        raise file.no_such_field("field", unseen[0], keys)
    yield from leading
    for number, record in objects:
        if document := _document(file, number, record):
            yield document


def _document(file: CorpusFile, number: int, record: dict[str, Any]) -> Document | None:
    request = file.request
    text = _lookup(record, request.text_field)
    if text is None:
        file.record_lacks_text(number)
        text = ""
    elif isinstance(text, list) and all(isinstance(part, str) for part in text):
        text = " ".join(text)
    if not isinstance(text, str):
        file.skip_record(number, f"has no text in {request.text_field!r}. Check --text-field.")
        return None
    given_id = _lookup(record, request.options.id_field or "id")
    name = f"{file.name}:{number}" if given_id in (None, "") else str(given_id)
    fields = _field_values(record, request.fields) if request.fields else NO_FIELDS
    # JSON can spell half of a surrogate pair, as where a tweet was cut. It becomes "?".
    return Document(name, text.encode(errors="replace"), fields)


def _field_values(record: dict[str, Any], fields: tuple[str, ...]) -> FieldValues:
    """Strings and numbers as they were written, and other values as JSON. Null is absent."""
    return {
        field: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for field in fields
        if (value := _lookup(record, field)) is not None
    }


def _lookup(record: Any, path: str, default: object = None) -> Any:
    """The value of a key, or of a path such as "meta.title"."""
    if path in record:
        return record[path]
    for key in path.split("."):
        if not isinstance(record, dict) or key not in record:
            return default
        record = record[key]
    return record


def _json_lines(file: CorpusFile) -> _NumberedObjects:
    for number, line in file.numbered_lines():
        if not line or line.isspace():
            continue
        try:
            value = _DECODER.decode(line.decode())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            file.skip_record(number, f"is not valid JSON ({cause}). Mend that line.")
        else:
            yield from _only_objects(file, number, [value])


def _single_value(file: CorpusFile) -> _NumberedObjects:
    """Objects are numbered by position here, as they have no lines of their own."""
    text, limit = bytearray(), file.request.record_limit
    for chunk in file.chunks:
        text += chunk
        if len(text) > limit:
            raise UnreadableError(
                f"{file.label}: it is one JSON value of over {limit >> 20} MiB. "
                "Write one object per line, as `jq -c '.[]'` does."
            )
    try:
        value = _DECODER.decode(text.decode())
    except (ValueError, RecursionError) as error:
        raise UnreadableError(
            f"{file.label}: it is not valid JSON ({error}). Write one object per line."
        ) from error
    yield from _only_objects(file, 1, value if isinstance(value, list) else [value])


def _only_objects(file: CorpusFile, first_number: int, values: list[Any]) -> _NumberedObjects:
    for number, value in enumerate(values, first_number):
        if isinstance(value, dict):
            yield number, value
        else:
            file.skip_record(number, "is not a JSON object. Write one object per line.")
