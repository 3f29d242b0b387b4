"""Workbooks, in which each row of a sheet is a document. A sheet is read as a table would be."""

import contextlib
import dataclasses
import datetime
import io
import zipfile
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document, Piece
from jetools.corpus.reading.findings import UnreadableError
from jetools.corpus.reading.sources import is_workbook
from jetools.corpus.reading.table_documents import open_table
from jetools.runtime.io.inputs import Input

# A sheet is held as the library's cells, and then as text. Each is about as large as its XML.
_COPIES = 4
_BLANKS_TO_SPACES = str.maketrans("\t\n\r", "   ")


def open_excel(file: CorpusFile, guessing: bool) -> Iterator[Document | Piece] | None:
    if guessing and not is_workbook(file.source):
        return None
    return _documents(file, file.library("python_calamine", "excel", "a workbook"))


def _documents(file: CorpusFile, calamine: Any) -> Iterator[Document | Piece]:
    """Those of each visible sheet that has the wanted columns."""
    options = dataclasses.replace(file.request.options, quoting="none", encoding=None)
    request = dataclasses.replace(file.request, options=options)
    refusals, found = [], False
    for title, content in _sheets(file, calamine):
        source = Input(io.BytesIO(content), f"{file.label}:{title}")
        sheet = CorpusFile(
            source, f"{file.name}:{title}", False, request, file.findings, file.resources
        )
        try:
            documents = open_table(sheet, guessing=False)
        except UnreadableError as error:
            refusals.append((len(content), error))
            file.findings.decided("left out, as it lacks a wanted column", sheet.label)
            continue
        file.folder_fields, found = sheet.folder_fields, found or documents is not None
        yield from documents or ()
    if refusals and not found:
        raise max(refusals, key=lambda refusal: refusal[0])[1]  # that of the largest sheet


def _sheets(file: CorpusFile, calamine: Any) -> Iterator[tuple[str, bytes]]:
    """Each visible sheet's name, and its cells as tab-separated text with a line for each row."""
    if not file.preload(file.request.record_memory):
        raise file.too_long("the workbook")
    data = io.BytesIO(b"".join(file.raw))
    size = len(data.getbuffer())
    with contextlib.suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
        size = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
    file.check_parsing_memory("the workbook", _COPIES * size)
    data.seek(0)
    try:
        book = calamine.CalamineWorkbook.from_filelike(data)
        for about in book.sheets_metadata:
            if (about.typ, about.visible) == (
                calamine.SheetTypeEnum.WorkSheet,
                calamine.SheetVisibleEnum.Visible,
            ):
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                yield (
                    about.name,
                    "".join("\t".join(map(_as_text, row)) + "\n" for row in rows).encode(),
                )
    except calamine.CalamineError as error:
        raise UnreadableError(
            f"{file.label}: it cannot be opened as a workbook ({error}). Save it again, without a "
            "password."
        ) from error


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if not isinstance(cell, float):
        return str(cell).translate(_BLANKS_TO_SPACES)
    # A workbook holds every number as a float, and shows at most 15 digits of it.
    return f"{cell:.15g}" if abs(cell) < 1e15 else f"{cell:.0f}"
