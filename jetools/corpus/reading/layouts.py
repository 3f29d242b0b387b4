"""Cuts the files of one source into documents, whatever their layout."""

import dataclasses
import itertools
import os
import posixpath
import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading import decoding
from jetools.corpus.reading.decoding import TextFile, count_lines
from jetools.corpus.reading.findings import Findings, Oddity, UnreadableError
from jetools.corpus.reading.sources import Source, Walker
from jetools.corpus.reading.tables import WIKI_START, Record, RowReader, TableLayout, find_table
from jetools.corpus.reading.wrapping import looks_wrapped
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.resources import Resources

# UTF-8 in which each LF ends a document, and those documents' names if they are wanted.
# A piece may stop in the middle of a document.
Piece = tuple[bytes, list[str]]

MAX_TOKEN_BYTES = 1 << 20
# --documents auto takes whole files where a folder or archive starts with this many small ones.
MANY_FILES = 10
SMALL_FILE_BYTES = 512 << 10

UNITS = {"jsonl": "JSON record", "csv": "table row", "wikiextractor": "<doc>"}
_COMPRESSED = r"(\.(gz|bz2|xz|zstd?))*$"
_JSON_NAME = re.compile(rf"\.(jsonl|ndjson){_COMPRESSED}", re.IGNORECASE)
_TABLE_NAME = re.compile(rf"\.(csv|tsv){_COMPRESSED}", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_BLANK = re.compile(rb"[ \t\n]")
_BLANKS_TO_SPACES = bytes.maketrans(b"\n\r\0", b"   ")


@dataclasses.dataclass
class _File:
    name: str
    label: str
    head: bytes
    layout: str
    table: TableLayout | None
    chunks: Iterator[bytes]


@dataclasses.dataclass
class DocumentReader:
    """`usual_field` is the vocabulary's text field. Unlike the option, files need not have it."""

    options: TextOptions
    usual_field: str | None
    named: bool
    record_limit: int
    resources: Resources
    findings: Findings

    def pieces(self, source: Source, name: str) -> Iterator[Piece]:
        """No piece stops inside a token."""
        if not isinstance(source, str | os.PathLike):
            yield from self._checked(self._token_lists(source), "token list", "the token lists")
            return
        files = self._files(source, name, quick=False)
        unit = self.options.documents
        if unit == "auto":
            unit, files = _choose_unit(files)
        for file in files:
            try:
                pieces = self._file_pieces(file, unit)
                yield from self._checked(pieces, UNITS.get(file.layout, unit), file.label)
                self.findings.files += 1
            except UnreadableError as error:
                self.findings.skip(error)

    def survey(self, location: Location, name: str) -> None:
        """Raise now what the start of any file would make `pieces` raise later."""
        for _ in self._files(location, name, quick=True):
            pass

    @property
    def _text_field(self) -> str:
        return self.options.text_field or self.usual_field or "text"

    def _files(self, location: Location, name: str, quick: bool) -> Iterator[_File]:
        walker = Walker(self.options.include, self.findings, self.resources, quick)
        for path, source in walker.files(location):
            full_name = "/".join(filter(None, [name, path]))
            try:
                base_name = posixpath.basename(display_name(location))
                file = self._open(source, full_name or base_name, alone=not full_name)
            except UnreadableError as error:
                self.findings.skip(error)
            else:
                yield file

    def _open(self, source: Input, name: str, alone: bool) -> _File:
        text = TextFile(source, self.options.encoding, self.findings)
        if text.is_binary:
            raise UnreadableError(f"{text.label}: it is a binary file, not text.")
        layout, table = self.options.input_format, None
        if not text.head.strip():
            layout = "text" if layout in ("auto", "csv") else layout
        elif layout == "auto":
            layout, table = self._detect(text, alone)
        elif layout == "csv":
            table = find_table(text.head, text.label, self._text_field, self.options.id_field)
        return _File(name, text.label, text.head, layout, table, text.chunks())

    def _detect(self, text: TextFile, alone: bool) -> tuple[str, TableLayout | None]:
        if WIKI_START.match(text.head):
            return "wikiextractor", None
        if _JSON_START.match(text.head) or _JSON_NAME.search(text.label):
            return "jsonl", None
        must_be_table = _TABLE_NAME.search(text.label) or (alone and self.options.text_field)
        if must_be_table or self.options.text_field or self.usual_field:
            try:
                table = find_table(text.head, text.label, self._text_field, self.options.id_field)
            except UnreadableError:
                if must_be_table or self.options.id_field:
                    raise
            else:
                if must_be_table or table.convincing:
                    return "csv", table
        return "text", None

    def _file_pieces(self, file: _File, unit: str) -> Iterator[Piece]:
        if file.layout != "text":
            return self._record_pieces(file)
        if unit == "file":
            return self._whole_file(file)
        return self._paragraphs(file) if unit == "paragraph" else self._lines(file)

    def _lines(self, file: _File) -> Iterator[Piece]:
        if self.options.documents == "auto" and looks_wrapped(file.head):
            self.findings.add(Oddity.WRAPPED, file.label)
        line = 1
        for chunk in _ending_with_lf(file.chunks):
            numbers = range(line, line := line + count_lines(chunk)) if self.named else ()
            yield chunk, [f"{file.name}:{number}" for number in numbers]

    def _whole_file(self, file: _File) -> Iterator[Piece]:
        for chunk in file.chunks:
            yield chunk.translate(_BLANKS_TO_SPACES), []
        yield b"\n", [file.name] if self.named else []

    def _paragraphs(self, file: _File) -> Iterator[Piece]:
        line, first_line, line_has_text = 1, 0, False
        for chunk in itertools.chain(file.chunks, [b"\n\n"]):
            text, names = [], []
            for index, part in enumerate(chunk.split(b"\n")):
                if index:
                    if line_has_text:
                        text.append(b" ")
                    elif first_line:
                        text.append(b"\n")
                        names.append(f"{file.name}:{first_line}")
                        first_line = 0
                    line, line_has_text = line + 1, False
                if line_has_text or (part := part.lstrip()):
                    text.append(part)
                    line_has_text, first_line = True, first_line or line
            yield b"".join(text), names if self.named else []

    def _record_pieces(self, file: _File) -> Iterator[Piece]:
        reader = RowReader(
            file.label, self._text_field, self.options, self.record_limit, self.findings
        )
        if file.table is not None:
            records = reader.table_rows(file.table, file.chunks)
        elif file.layout == "jsonl":
            records = reader.json_records(file.head, file.chunks)
        else:
            records = reader.wiki_documents(file.chunks)
        return self._gathered(records, f"{file.name}:")

    def _token_lists(self, documents: Iterable[Iterable[str]]) -> Iterator[Piece]:
        def records() -> Iterator[Record]:
            for number, document in enumerate(documents, 1):
                try:
                    if isinstance(document, str):
                        raise TypeError
                    text = " ".join(tokens := list(document)).encode(errors="replace")
                except TypeError as error:
                    raise UsageError(
                        f"document {number} of the corpus is not a list of strings. "
                        "Give each document as a list of its tokens."
                    ) from error
                if text.count(b" ") >= max(len(tokens), 1) or b"\t" in text or b"\n" in text:
                    self.findings.add(Oddity.SPLIT_TOKEN, f"document {number}")
                yield number, None, text

        return self._gathered(records(), "")

    def _gathered(self, records: Iterable[Record], prefix: str) -> Iterator[Piece]:
        """Short records share a piece, and a long one takes several."""
        size, held = decoding.CHUNK_BYTES, 0
        texts: list[bytes] = []
        names: list[str] = []
        for number, name, text in records:
            text = text.translate(_BLANKS_TO_SPACES)
            if b"\xef" in text:
                text = text.replace("\ufeff".encode(), b"")
            if held + len(text) > size:
                yield b"\n".join([*texts, b""]), names
                texts, names, held = [], [], 0
                last = len(text) - len(text) % size
                yield from ((text[at : at + size], []) for at in range(0, last, size))
                text = text[last:]
            texts.append(text)
            held += len(text) + 1
            if self.named:
                names.append(name or f"{prefix}{number}")
        yield b"\n".join([*texts, b""]), names

    def _checked(self, pieces: Iterable[Piece], unit: str, label: str) -> Iterator[Piece]:
        """Count the documents, move each cut to a blank, and bound the length of a token."""
        start, overlong, documents = b"", False, 0
        for text, names in pieces:
            blank = _BLANK.search(text)
            first = blank.start() if blank else len(text)
            if not overlong and len(start) + first > MAX_TOKEN_BYTES:
                error = UnreadableError(
                    f"{label}: document {documents + 1} has over {MAX_TOKEN_BYTES >> 20} MiB "
                    "without a space, which is the limit for a token. Segment the text."
                )
                self.findings.skip(error, Oddity.SKIPPED_RUN)
                start, overlong = b"", True
            if overlong:
                text, overlong = text[first:], not blank
            if not blank:
                start += text
                continue
            cut = text.rfind(b" ") + 1
            cut = max(cut, text.rfind(b"\n", cut) + 1, text.rfind(b"\t", cut) + 1)
            documents += count_lines(text)
            yield b"".join([start, memoryview(text)[:cut]]), names
            start = text[cut:]
        self.findings.documents[unit] += documents


def _choose_unit(files: Iterator[_File]) -> tuple[str, Iterator[_File]]:
    """Holds the first files in memory, since an archive may be readable only once."""
    leading = []
    for file in itertools.islice(files, MANY_FILES):
        held, size = [], 0
        while size <= SMALL_FILE_BYTES and (chunk := next(file.chunks, None)):
            held.append(chunk)
            size += len(chunk)
        leading.append(dataclasses.replace(file, chunks=itertools.chain(held, file.chunks)))
        if size > SMALL_FILE_BYTES:
            return "line", itertools.chain(leading, files)
    return "file" if len(leading) == MANY_FILES else "line", itertools.chain(leading, files)


def _ending_with_lf(chunks: Iterable[bytes]) -> Iterator[bytes]:
    chunk = b"\n"
    for chunk in chunks:
        yield chunk
    if not chunk.endswith(b"\n"):
        yield b"\n"
