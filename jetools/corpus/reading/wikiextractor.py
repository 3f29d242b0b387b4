"""WikiExtractor's output, in which each <doc> element is a document."""

import re
from collections.abc import Iterator

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document
from jetools.corpus.reading.markup import without_leftovers
from jetools.runtime.errors import JetoolsError

_START_TAG = re.compile(rb'\s*<doc id="([^"\n]*)"[^\n]*>')
_ATTRIBUTE = re.compile(rb' (id|url|title)="(.*?)"(?= \w+="|\s*>)')


def open_wikiextractor(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    has_tag = _START_TAG.match(file.text.head)
    if guessing and not has_tag:
        return None
    file.offer_fields(["id", "url", "title"])
    return _documents(file)


def _documents(file: CorpusFile) -> Iterator[Document]:
    lines = file.numbered_lines()
    for number, line in lines:
        if tag := _START_TAG.match(line):
            attributes = _ATTRIBUTE.findall(tag[0])
            values = {key.decode(): without_leftovers(value).decode() for key, value in attributes}
            text = without_leftovers(_element_text(file, number, lines))
            yield file.document(f"{file.name}:{number}", text, values)
        elif line.strip():
            file.skip_record(
                number, "is outside any <doc>. For plain text, add --input-format text."
            )


def _element_text(file: CorpusFile, first_line: int, lines: Iterator[tuple[int, bytes]]) -> bytes:
    text = bytearray()
    for _, line in lines:
        if line.strip() == b"</doc>":
            return bytes(text[:-1])
        if _START_TAG.match(line):
            break
        text += line + b" "
        if len(text) > file.request.record_limit:
            raise file.too_long(f"the <doc> at line {first_line}")
    raise JetoolsError(
        f"{file.label}: it is cut short: the <doc> at line {first_line} has no </doc>. "
        "Extract or copy it again."
    )
