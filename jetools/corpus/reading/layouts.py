"""Finds each file's layout, and cuts the files of one source into documents."""

import dataclasses
import itertools
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, cast

from jetools.corpus.reading.corpus_file import CorpusFile, ReadingRequest, folder_fields
from jetools.corpus.reading.documents import (
    Document,
    Piece,
)
from jetools.corpus.reading.excel import open_excel
from jetools.corpus.reading.findings import Findings, UnreadableError
from jetools.corpus.reading.html_pages import open_html
from jetools.corpus.reading.json_documents import open_json
from jetools.corpus.reading.mediawiki import open_mediawiki
from jetools.corpus.reading.packing import cut_at_blanks, packed
from jetools.corpus.reading.parquet import open_parquet
from jetools.corpus.reading.plain_text import lines_stand_alone, plain_pieces
from jetools.corpus.reading.small_files import plain_small_files
from jetools.corpus.reading.sources import Source, Walker, is_folder
from jetools.corpus.reading.stray_syntax import check_plain, without_syntax
from jetools.corpus.reading.table_documents import open_table
from jetools.corpus.reading.token_lists import token_list_documents
from jetools.corpus.reading.wikiextractor import open_wikiextractor
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.resources import Resources


class Layout(NamedTuple):
    """A way in which a file holds documents. `unit` is what messages call one of them.

    `open(file, guessing)` judges the start of the file, raises at once for what is wrong there,
    and returns documents that are read only on demand, singly or as pieces. It
    returns None for a file that is not of this layout; `guessing` is false if the user has said
    that it is. `is_markup` says that its tags are parsed, so that any which the text still shows
    are meant to be there.
    """

    unit: str
    open: Callable[[CorpusFile, bool], Iterator[Document | Piece] | None]
    is_markup: bool = False


# By their names in --input-format, in the order in which they are tried. Plain text is the rest.
LAYOUTS = {
    "excel": Layout("spreadsheet row", open_excel),
    "parquet": Layout("Parquet row", open_parquet),
    "wikiextractor": Layout("<doc>", open_wikiextractor),
    "mediawiki": Layout("article", open_mediawiki, is_markup=True),
    "html": Layout("HTML page", open_html, is_markup=True),
    "jsonl": Layout("JSON record", open_json),
    "csv": Layout("table row", open_table),
}

# --documents auto takes whole files where a folder or archive starts with this many small ones:
# articles and messages come as many small files, and corpora of lines as a few large ones.
_MANY_FILES = 10
_SMALL_FILE_BYTES = 512 << 10
# Where a folder has more files than this, checking them all first would double the time.
_CHECKED_FILES = 10_000


class _OpenedFile(NamedTuple):
    """Plain text has neither `documents` nor a `layout`."""

    file: CorpusFile
    documents: Iterator[Document | Piece] | None = None
    layout: Layout | None = None


@dataclasses.dataclass
class DocumentReader:
    """Reads one source: a file, a folder, an archive, or a caller's lists of tokens."""

    request: ReadingRequest
    resources: Resources
    findings: Findings
    # As in `Walker`.
    ahead: tuple[int, int] = 1, 0
    # What a document of plain text is, once that is settled.
    _plain_unit: str = ""

    def pieces(self, source: Source, name: str) -> Iterator[Piece]:
        """No piece stops inside a token."""
        if not isinstance(source, str | os.PathLike):
            lists = token_list_documents(source, self.request.fields, self.findings)
            pieces = packed(lists, self.request)
            yield from cut_at_blanks(pieces, "token list", "the token lists", self.findings)
            return
        files = self._files(source, name, quick=False)
        plain_unit = self.request.options.documents
        if plain_unit == "auto":
            plain_unit, files = _choose_unit(files)
        self._plain_unit = plain_unit
        for kind, run in itertools.groupby(files, type):
            if kind is Document:
                pieces = packed(cast(Iterator[Document], run), self.request)
                for piece in self._finished(pieces, display_name(source), None):
                    self.findings.files += piece.lines
                    yield piece
                continue
            for opened in cast(Iterator[_OpenedFile], run):
                try:
                    yield from self._file_pieces(opened)
                except UnreadableError as error:
                    self.findings.skip(error)

    def check_files(self, location: Location, name: str) -> None:
        """Raise now what the start of any file would make `pieces` raise later."""
        for _ in self._files(location, name, quick=True):
            pass

    def _file_pieces(self, opened: _OpenedFile) -> Iterator[Piece]:
        file, documents, layout = opened
        pieces = (
            packed(documents, self.request) if documents else plain_pieces(file, self._plain_unit)
        )
        for piece in self._finished(pieces, file.label, layout):
            if file.folder_fields:
                given = {field: value for field, value in file.folder_fields.items() if value}
                piece.fields = [{**given, **own} for own in piece.fields] or [given] * piece.lines
            yield piece
        self.findings.files += 1

    def _finished(
        self, pieces: Iterator[Piece], label: str, layout: Layout | None
    ) -> Iterator[Piece]:
        pieces = cut_at_blanks(
            pieces, layout.unit if layout else self._plain_unit, label, self.findings
        )
        if layout and layout.is_markup:
            return pieces
        return without_syntax(pieces, label, not layout, self.request.options, self.findings)

    def _files(
        self, location: Location, name: str, quick: bool
    ) -> Iterator[_OpenedFile | Document]:
        """A Document is a whole small file of plain text, which needs no reader."""
        ahead = (1, 0) if quick else self.ahead
        walker = Walker(self.request.options.include, self.findings, self.resources, quick, ahead)
        if not is_folder(location):
            yield from self._opened(walker.files(location), location, name)
            return
        prefix, fields = f"{name}/" if name else "", self.request.fields
        root = os.path.join(location, "")

        def shortcut(found: tuple[str, bytes | None]) -> bool:
            return found[1] is not None and (quick or self._plain_unit == "file")

        paths = itertools.islice(walker.listing(location), _CHECKED_FILES if quick else None)
        files = plain_small_files(location, paths, self.request)
        for is_read, run in itertools.groupby(files, shortcut):
            if not is_read:
                others = walker.listed(location, (path for path, _ in run))
                yield from self._opened(others, location, name)
            elif not quick:
                for path, text in run:
                    values = folder_fields(root + path, fields)
                    yield Document(prefix + path, text or b"", values)

    def _opened(
        self, files: Iterable[tuple[str, Input]], location: Location, name: str
    ) -> Iterator[_OpenedFile]:
        for path, source in files:
            full_name = "/".join(filter(None, [name, path]))
            shown = full_name or posixpath.basename(display_name(location))
            context = self.request, self.findings, self.resources
            try:
                file = _open(CorpusFile(source, shown, not full_name, *context))
            except UnreadableError as error:
                self.findings.skip(error)
            else:
                yield file


def _open(file: CorpusFile) -> _OpenedFile:
    chosen = file.request.options.input_format
    for name, layout in LAYOUTS.items():
        if chosen in (name, "auto") and (documents := layout.open(file, chosen == "auto")):
            return _OpenedFile(file, documents, layout)
    if file.text.head.strip():
        file.offer_fields()
    if chosen == "auto":
        check_plain(file.text.head, file.label, file.findings)
    return _OpenedFile(file)


def _choose_unit(
    files: Iterator[_OpenedFile | Document],
) -> tuple[str, Iterator[_OpenedFile | Document]]:
    """What --documents auto means here, and all the files again.

    The first files are held in memory, since an archive may be readable only once.
    """
    leading = []
    for opened in cast(Iterator[_OpenedFile], itertools.islice(files, _MANY_FILES)):
        leading.append(opened)
        if not opened.file.preload(_SMALL_FILE_BYTES):
            return "line", itertools.chain(leading, files)
    plain = [opened.file for opened in leading if opened.documents is None]
    is_file = len(leading) == _MANY_FILES and not lines_stand_alone(plain)
    return "file" if is_file else "line", itertools.chain(leading, files)
