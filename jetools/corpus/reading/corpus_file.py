"""One file of a corpus, with all that the reader of a layout needs to know about it."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from jetools.corpus.reading.findings import SKIPPED_RECORD, Findings, UnreadableError
from jetools.corpus.settings import TextField, TextOptions, field_names
from jetools.formats.decoding import TextFile
from jetools.formats.lines import split_lines
from jetools.formats.oddities import Oddity
from jetools.runtime.io.inputs import Input

_NO_TEXT = Oddity(
    "record", "no text field in {count} (first at {first}); each is an empty document."
)
# How many of a file's fields an error lists, and how much of each, to stay a readable length.
_LISTED_FIELDS = 12
_LISTED_CHARACTERS = 24


@dataclasses.dataclass(frozen=True)
class ReadingRequest:
    """What a command wants of a corpus.

    `usual_field` is the vocabulary's text field. Unlike --text-field, files need not have it.
    `named` asks for the documents' names, and `fields` for these columns or JSON keys of each.
    `record_limit` is the most bytes that one row, JSON object or <doc> may have.
    """

    options: TextOptions
    usual_field: TextField
    named: bool
    fields: tuple[str, ...]
    record_limit: int

    @property
    def text_field(self) -> str:
        return field_names(self.options.text_field or self.usual_field or "text")[0]


@dataclasses.dataclass
class CorpusFile:
    """`name` starts the names of its documents. `alone` says that it is the whole corpus."""

    source: Input
    name: str
    alone: bool
    request: ReadingRequest
    findings: Findings

    @property
    def label(self) -> str:
        return self.source.label

    @functools.cached_property
    def text(self) -> TextFile:
        """Refuses a binary file. A layout that is binary reads `source` instead."""
        text = TextFile(self.source, self.request.options.encoding, self.findings)
        if text.is_binary:
            raise UnreadableError(f"{self.label}: it is a binary file, not text.")
        return text

    @functools.cached_property
    def chunks(self) -> Iterator[bytes]:
        return self.text.chunks()

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        return enumerate(split_lines(self.chunks, self.label, self.request.record_limit), 1)

    def preload(self, limit: int) -> bool:
        """Reads a little over `limit` bytes into memory, and says whether the file ended first."""
        loaded, size = [], 0
        while size <= limit and (chunk := next(self.chunks, None)):
            loaded.append(chunk)
            size += len(chunk)
        self.chunks = itertools.chain(loaded, self.chunks)
        return size <= limit

    def has_extension(self, pattern: str) -> bool:
        """Whether the name ends in `pattern`, apart from the extensions of compression."""
        return bool(re.search(rf"\.({pattern})(\.(gz|bz2|xz|zstd?))*$", self.label, re.IGNORECASE))

    def skip_record(self, line: int, problem: str) -> None:
        error = UnreadableError(f"{self.label}: line {line} {problem}")
        self.findings.skip(error, SKIPPED_RECORD)

    def record_lacks_text(self, line: int) -> None:
        self.findings.add(_NO_TEXT, f"{self.label}:{line}")

    def no_such_field(self, noun: str, name: str, known: Sequence[str]) -> UnreadableError:
        """The error for a column or key that was asked for. It lists the `known` ones."""
        listed = ", ".join(field[:_LISTED_CHARACTERS] for field in known[:_LISTED_FIELDS])
        listed += ", ..." if len(known) > _LISTED_FIELDS else ""
        problem = f"{self.label}: it has no {noun} {name!r}."
        if name not in (self.request.text_field, self.request.options.id_field):
            return UnreadableError(f"{problem} Choose among those that it has: {listed}.")
        option = "--text-field" if name == self.request.text_field else "--id-field"
        return UnreadableError(
            f"{problem} Choose one with {option} (it has: {listed}), "
            "or read it as plain text with --input-format text."
        )

    def refuse_fields(self) -> None:
        """For a layout that has no fields: an error if any were asked for."""
        if self.request.fields:
            raise UnreadableError(
                f"{self.label}: it is neither a table nor JSON, so it has no field "
                f"{self.request.fields[0]!r}. Give the corpus as CSV or JSON Lines."
            )
