"""Turns a record of nested values, from JSON or Parquet, into a document."""

import json
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading._plain_rows import as_fields
from jetools.corpus.reading.corpus_file import CorpusFile, listed
from jetools.corpus.reading.documents import (
    FIELD_SEPARATOR,
    NO_FIELDS,
    Document,
    LineNames,
    Piece,
    on_one_line,
)
from jetools.corpus.reading.token_lists import has_split_tokens
from jetools.formats import decoding
from jetools.formats.oddities import Oddity

Record = dict[str, Any]
# Records by column: each key has a value for each of them.
Batch = dict[str, list[Any]]
_SPLIT_TOKEN = Oddity(
    "document",
    "tokens with blanks in them were split, in {count} (first: {first}). "
    "Join a phrase with _ to keep it whole.",
)
# How deep lists may be nested in a text, and how deep a message looks for a record's paths.
_MAX_DEPTH = 6


class Gathered(list[Any]):
    """The values that a path finds in the items of a list, as opposed to a list of tokens."""


def record_document(
    file: CorpusFile, number: int, record: Record, noun: str = "line"
) -> Document | None:
    """None if the record is skipped. `noun` is what `number` counts."""
    request = file.request
    # Most records have one text and a plain id, and take no call for either.
    text = None if len(request.text_fields) > 1 else record.get(request.text_fields[0])
    if type(text) is not str and (text := _text(file, number, record, noun)) is None:
        return None
    name = record.get(request.id_field) if request.named else ""
    if type(name) is not str or not name.isascii():
        name = _as_string(look_up(record, request.id_field))
    fields = NO_FIELDS
    if request.fields:
        fields = {f: value for f in request.fields if (value := _as_string(look_up(record, f)))}
    # JSON can spell half of a surrogate pair, as where a tweet was cut. It becomes "?".
    return Document(name or f"{file.name}:{number}", text.encode("utf-8", "replace"), fields)


def batch_documents(file: CorpusFile, first: int, batch: Batch) -> Iterator[Document | Piece]:
    """The rows from number `first` on. Short rows of plain strings need no call for each."""
    request, count = file.request, len(next(iter(batch.values())))
    has_ids = request.named and request.id_field.partition(".")[0] in batch
    keys = [*request.fields, *request.text_fields, *[request.id_field] * has_ids]
    columns = [batch.get(key, [None]) for key in keys]
    if len(request.text_fields) == 1 and all(
        set(map(type, c)) == {str} and all(c) for c in columns
    ):
        texts = batch[request.text_fields[0]]
        if sum(map(len, texts)) <= decoding.CHUNK_BYTES // 4:
            text = b"\n".join([*map(on_one_line, map(str.encode, texts)), b""])
            names = columns[-1] if has_ids else LineNames(file.name, range(first, first + count))
            fields = as_fields(list(request.fields), columns) if request.fields else ()
            yield Piece(decoding.without_marks(text), names if request.named else [], fields, count)
            return
    for number, row in enumerate(zip(*batch.values(), strict=True), first):
        if document := record_document(file, number, dict(zip(batch, row, strict=True)), "row"):
            yield document


def _text(file: CorpusFile, number: int, record: Record, noun: str) -> str | None:
    texts = []
    for field in file.request.text_fields:
        if (value := look_up(record, field)) is None:
            continue
        if (text := _joined(value)) is None:
            inside = listed([path for path in paths(record) if path.startswith(f"{field}.")])
            remedy = f"Give --text-field one of: {inside}" if inside else "Check --text-field"
            if isinstance(value, dict) and value and all(map(str.isdecimal, value)):
                remedy = 'It holds a whole column. In pandas, write it with orient="records"'
            file.skip_record(number, f"has no text in {field!r}. {remedy}.", noun)
            return None
        if _is_token_list(value) and has_split_tokens(text, len(value)):
            file.findings.add(_SPLIT_TOKEN, f"{file.label}:{number}")
        texts.append(text)
    if not texts:
        file.record_lacks_text(number)
    return FIELD_SEPARATOR.join(texts)


def look_up(record: Record, path: str, default: object = None) -> Any:
    """The value of a key, or of a path such as "meta.title", "turns.content" or "turns.0.text"."""
    if path in record:
        return record[path]
    return _follow(record, path.split("."), default) if "." in path else default


def _follow(value: Any, keys: list[str], default: object) -> Any:
    for depth, key in enumerate(keys):
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif not isinstance(value, list):
            return default
        elif key.isdecimal():
            if len(key) > 9 or int(key) >= len(value):
                return default
            value = value[int(key)]
        else:
            items = (_follow(item, keys[depth:], None) for item in value if isinstance(item, dict))
            return Gathered(item for item in items if item is not None) or default
    return value


def paths(record: Record, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """The path of each value that is not an object. A list is taken to be like its first item."""
    for key, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        if isinstance(inner, dict) and inner and depth:
            yield from (f"{key}.{path}" for path in paths(inner, depth - 1))
        else:
            yield key


def _joined(value: Any, depth: int = _MAX_DEPTH) -> str | None:
    """The text of a list of tokens, of passages, or of such lists. None for anything else."""
    if not isinstance(value, list) or not depth:
        return value if isinstance(value, str) else None
    if _is_token_list(value):
        return " ".join(value)
    parts = [_joined(item, depth - 1) for item in value]
    return None if None in parts else FIELD_SEPARATOR.join(filter(None, parts))


def _is_token_list(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {str}


def _as_string(value: Any) -> str:
    """Strings as they are, and other values as JSON. Null is empty."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if text.isascii() else text.encode(errors="replace").decode()
