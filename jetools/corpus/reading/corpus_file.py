"""One file of a corpus, with all that the reader of a layout needs to know about it."""

import dataclasses
import functools
import itertools
import os
import re
import types
import urllib.parse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from jetools.corpus.reading._plain_rows import MOST_VALUES
from jetools.corpus.reading.documents import NO_FIELDS, Document
from jetools.corpus.reading.findings import SKIPPED_RECORD, Findings, UnreadableError
from jetools.corpus.reading.row_cursor import RowCursor
from jetools.corpus.settings import TextField, TextOptions, field_names
from jetools.formats.decoding import Chunk, TextFile, raw_chunks
from jetools.formats.lines import MAX_RECORD_BYTES, line_blocks, record_too_long
from jetools.formats.oddities import Oddity
from jetools.runtime.errors import JetoolsError, import_extra
from jetools.runtime.io.inputs import Input
from jetools.runtime.memory import MIB, format_size
from jetools.runtime.resources import Resources

_NO_TEXT = Oddity(
    "record", "no text field in {count} (first at {first}); each is an empty document."
)
_OPTION_UNUSED = {
    option: Oddity(
        "file", f"{option} was not used for {{count}} without such a field (first: {{first}})."
    )
    for option in ("--text-field", "--id-field")
}
# Room for the copies of one record: as lines, joined, parsed, encoded and cut into pieces.
RECORD_COPIES = 8
# Decompressing and parsing get one of this many shares of --memory.
MEMORY_SHARES = 4
# How many of a file's fields an error lists, and how much of each, to stay a readable length.
_LISTED_FIELDS = 80
_LISTED_CHARACTERS = 40
_LISTED_UNUSED = 12


@dataclasses.dataclass(frozen=True)
class ReadingRequest:
    """What a command wants of a corpus.

    `usual_field` is the vocabulary's text field. Unlike --text-field, files need not have it.
    `named` asks for the documents' names, and `fields` for these columns or JSON keys of each.
    `record_limit` is the most bytes that one row, JSON object or <doc> may have.
    `threads` read the ranges of a large file, and as many parse its rows.
    """

    options: TextOptions
    usual_field: TextField
    named: bool
    fields: tuple[str, ...]
    record_limit: int
    threads: int

    @functools.cached_property
    def text_fields(self) -> tuple[str, ...]:
        return field_names(self.options.text_field or self.usual_field or "text")

    @functools.cached_property
    def id_field(self) -> str:
        return self.options.id_field or "id"

    @property
    def takes_plain_rows(self) -> bool:
        """Whether one text and a few values are all that is wanted of a row, as C can read."""
        return len(self.text_fields) == 1 and len(self.fields) < MOST_VALUES

    @property
    def record_memory(self) -> int:
        """The bytes that one record may take while it is parsed."""
        return RECORD_COPIES * self.record_limit


@dataclasses.dataclass
class CorpusFile:
    """`name` starts the names of its documents. `alone` says that it is the whole corpus.

    `is_in_memory` says that `preload` has read all of it, after which `source` may be closed.
    """

    source: Input
    name: str
    alone: bool
    request: ReadingRequest
    findings: Findings
    resources: Resources
    is_in_memory: bool = False

    @property
    def label(self) -> str:
        return self.source.label

    @functools.cached_property
    def text(self) -> TextFile:
        """Refuses a binary file. A layout that is binary reads `raw` instead."""
        text = TextFile(self.source, self.request.options.encoding, self.findings)
        if text.is_binary:
            raise UnreadableError(
                f"{self.label}: it is a binary file, not text. For UTF-16 without a byte-order "
                "mark, give --encoding utf-16-le or utf-16-be."
            )
        return text

    @functools.cached_property
    def raw(self) -> Iterator[bytes]:
        return raw_chunks(self.source)

    @functools.cached_property
    def counted_chunks(self) -> Iterator[Chunk]:
        return self.text.counted_chunks(self.raw, 0 if self.is_in_memory else self.request.threads)

    @property
    def chunks(self) -> Iterator[bytes]:
        return (chunk.text for chunk in self.counted_chunks)

    @functools.cached_property
    def folder_fields(self) -> dict[str, str]:
        """The wanted fields that its folders give. A reader removes those that the file has."""
        return folder_fields(self.label, self.request.fields)

    def numbered_lines(self) -> RowCursor:
        blocks = line_blocks(self.chunks, self.label, self.request.record_limit)
        return RowCursor(blocks, self.name if self.request.named else None, self.request.threads)

    def preload(self, limit: int) -> bool:
        """Reads a little over `limit` bytes into memory, and says whether the file ended first."""
        loaded, size = [], 0
        while size <= limit and (chunk := next(self.raw, None)):
            loaded.append(chunk)
            size += len(chunk)
        self.raw, self.is_in_memory = itertools.chain(loaded, self.raw), size <= limit
        return self.is_in_memory

    def own_fields(self, has: Callable[[str], object]) -> list[str]:
        """The wanted fields that must come from the file itself: a real one beats a folder's."""
        for field in filter(has, list(self.folder_fields)):
            del self.folder_fields[field]
        return [field for field in self.request.fields if field not in self.folder_fields]

    def has_extension(self, pattern: str) -> bool:
        """Whether the name ends in `pattern`, apart from the extensions of compression."""
        return bool(re.search(rf"\.({pattern})(\.(gz|bz2|xz|zstd?))*$", self.label, re.IGNORECASE))

    def skip_record(self, number: int, problem: str, noun: str = "line") -> None:
        error = UnreadableError(f"{self.label}: {noun} {number} {problem}")
        self.findings.skip(error, SKIPPED_RECORD)

    def record_lacks_text(self, line: int) -> None:
        self.findings.add(_NO_TEXT, f"{self.label}:{line}")

    def too_long(self, record: str) -> JetoolsError:
        return record_too_long(f"{self.label}: {record}", self.request.record_limit)

    def check_parsing_memory(self, record: str, needed: int) -> None:
        """Refuses a record of so many small parts that parsing it would exceed --memory."""
        if needed > self.request.record_memory and self.resources.memory:
            remedy = "Split it up, or leave out --memory"
            if needed <= RECORD_COPIES * MAX_RECORD_BYTES:
                enough = MEMORY_SHARES * (needed + RECORD_COPIES * MIB)
                remedy = f"Raise --memory to {format_size(enough)}"
            raise JetoolsError(
                f"{self.label}: {record} takes about {format_size(needed)} to parse, but reading "
                f"may use {format_size(self.request.record_memory)}. {remedy}."
            )

    def library(self, module: str, extra: str, kind: str) -> types.ModuleType:
        """The module that reads this `kind` of file, or an error that says how to install it."""
        try:
            return import_extra(module, extra)
        except JetoolsError as error:
            raise JetoolsError(f"{self.label}: it is {kind}, and {error}") from error

    def no_such_field(
        self, noun: str, name: str, known: Sequence[str], is_text: bool = True
    ) -> UnreadableError:
        """The error for a column or key that was asked for. It lists the `known` ones."""
        problem, request = f"{self.label}: it has no {noun} {name!r}.", self.request
        if name not in (*request.text_fields, request.options.id_field):
            return UnreadableError(f"{problem} Choose among those that it has: {listed(known)}.")
        option = "--text-field" if name in request.text_fields else "--id-field"
        otherwise = ", or read it as plain text with --input-format text" if is_text else ""
        return UnreadableError(
            f"{problem} Choose one with {option} (it has: {listed(known)}){otherwise}."
        )

    def report_fields(
        self, text: Sequence[str], name: str | None, known: Iterable[str], layout: str = ""
    ) -> None:
        """Says which columns or keys gave the text and the names, and which were left out."""
        parts = [layout, f"text from {' + '.join(map(repr, text))}"]
        parts.append(f"names from {name!r}" if name is not None and self.request.named else "")
        used = {field.casefold() for field in (*text, name or "", *self.request.fields)}
        unused = [field for field in known if field and field.casefold() not in used]
        parts.append(f"left out: {listed(unused, _LISTED_UNUSED)}" if unused else "")
        self.findings.decided("; ".join(filter(None, parts)), self.label)

    def offer_fields(self, known: Sequence[str] = ()) -> None:
        """For a layout whose only fields, besides the text, are the `known` ones."""
        options = self.request.options
        for field in self.own_fields(known.__contains__):
            if field not in known:
                others = f" (only {listed(known)})" if known else ""
                raise UnreadableError(
                    f"{self.label}: it is neither a table nor JSON, so it has no field "
                    f"{field!r}{others}. Give the corpus as CSV, JSON Lines or Parquet, or in "
                    f"folders named {field}=VALUE. The field 'folder' is a file's folder."
                )
        if options.text_field and not (known and options.text_field == "text"):
            self.findings.add(_OPTION_UNUSED["--text-field"], self.label)
        if options.id_field and options.id_field not in known:
            self.findings.add(_OPTION_UNUSED["--id-field"], self.label)

    def document(self, place: str, text: bytes, values: Mapping[str, str]) -> Document:
        """A document with the fields that were asked for. `place` names it if it has no id."""
        request = self.request
        fields = {field: values[field] for field in request.fields if values.get(field)}
        name = values.get(request.id_field) or place
        return Document(name, text, fields or NO_FIELDS)


def folder_fields(path: str, wanted: Sequence[str]) -> dict[str, str]:
    """Those of the `wanted` that a file's path gives: `folder`, and each folder named key=value."""
    if not wanted:
        return {}
    folders = os.path.abspath(path).split("/")[:-1]
    found = {"folder": folders[-1]}
    for key, value in (folder.split("=", 1) for folder in folders if "=" in folder):
        # Hive, Spark and pyarrow escape a value as in a URL, and have this name for a missing one.
        found[key] = "" if value == "__HIVE_DEFAULT_PARTITION__" else urllib.parse.unquote(value)
    return {field: found[field] for field in wanted if field in found}


def listed(fields: Sequence[str], most: int = _LISTED_FIELDS) -> str:
    shown = ", ".join(field[:_LISTED_CHARACTERS] for field in fields[:most])
    return shown + (", ..." if len(fields) > most else "")
