"""WikiExtractor's output, in which each <doc> element is a document."""

import re
from collections.abc import Iterator

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import NO_FIELDS, Document
from jetools.formats.lines import record_too_long
from jetools.runtime.errors import JetoolsError

_START_TAG = re.compile(rb'\s*<doc id="([^"\n]*)"[^\n]*>')


def open_wikiextractor(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    has_tag = _START_TAG.match(file.text.head)
    if guessing and not has_tag:
        return None
    file.refuse_fields()
    return _documents(file)


def _documents(file: CorpusFile) -> Iterator[Document]:
    lines = file.numbered_lines()
    for number, line in lines:
        if tag := _START_TAG.match(line):
            name = tag[1].decode() or f"{file.name}:{number}"
            yield Document(name, _element_text(file, number, lines), NO_FIELDS)
        elif line.strip():
            file.skip_record(
                number, "is outside any <doc>. For plain text, add --input-format text."
            )


def _element_text(file: CorpusFile, first_line: int, lines: Iterator[tuple[int, bytes]]) -> bytes:
    text: list[bytes] = []
    size, limit = 0, file.request.record_limit
    for _, line in lines:
        if line.strip() == b"</doc>":
            return b" ".join(text)
        if _START_TAG.match(line):
            break
        text.append(line)
        if (size := size + len(line) + 1) > limit:
            raise record_too_long(f"{file.label}: the <doc> at line {first_line}", limit)
    raise JetoolsError(
        f"{file.label}: it is cut short: the <doc> at line {first_line} has no </doc>. "
        "Extract or copy it again."
    )
