"""HTML, in which a page is a document and its text is what a browser would show."""

import re
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document
from jetools.corpus.reading.markup import INLINE_TAGS, as_shown
from jetools.formats.decoding import is_utf8, marked_encoding
from jetools.formats.oddities import Oddity

_SEVERAL_PAGES = Oddity(
    "file",
    "several HTML pages in {count} (first: {first}) were read as one document. Save each in a "
    "file, or put each on a line and give --input-format html --documents line.",
)
_PAGE_START = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(<!--([^-]|-(?!->))*-->\s*)*<(!doctype\s+html|html[\s>])", re.IGNORECASE
)
_NEXT_PAGE = re.compile(rb"</html>\s*<(!doctype|html)", re.IGNORECASE)
_OTHER_CHARSET = re.compile(rb"""charset\s*=\s*["']?(?!utf)\w""", re.IGNORECASE)
# The HTML standard has browsers look no further than this for the encoding.
_CHARSET_BYTES = 1024
_INVISIBLE = (
    "head, title, script, style, template, noscript, noframes, noembed, iframe, object, canvas, "
    "audio, video, datalist, rt, rp, svg desc, svg metadata, annotation, dialog:not([open]), "
    "[hidden]:not([hidden=until-found]), "
    "[style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
_SEPARATING = f"body :not({', '.join(sorted(INLINE_TAGS))})"
# What the parsed tree takes for a tag, with its text and attributes.
_BYTES_PER_TAG = 600


def open_html(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    if guessing and not (file.has_extension("x?html?") or _PAGE_START.match(file.text.head)):
        return None
    parser = file.library("selectolax.lexbor", "html", "HTML").LexborHTMLParser
    file.offer_fields(["title"])
    by_line = not guessing and file.request.options.documents == "line"
    return _lines(file, parser) if by_line else _page(file, parser)


def _lines(file: CorpusFile, parser: Any) -> Iterator[Document]:
    for number, line in file.numbered_lines():
        file.check_parsing_memory(f"line {number}", _BYTES_PER_TAG * line.count(b"<"))
        yield _document(file, f"{file.name}:{number}", parser(line))


def _page(file: CorpusFile, parser: Any) -> Iterator[Document]:
    text, limit = file.text, file.request.record_limit
    if not file.preload(limit):
        raise file.too_long("the page")
    page = b"".join(file.raw)
    # Pages are often saved as UTF-8 with their old declaration, so valid UTF-8 is taken as such.
    declared = (
        file.request.options.encoding is None
        and not marked_encoding(page)
        and bool(_OTHER_CHARSET.search(page, 0, _CHARSET_BYTES))
        and not is_utf8(page)
    )
    if not declared:
        page = b"".join(text.chunks([page]))
    if _NEXT_PAGE.search(page):
        file.findings.add(_SEVERAL_PAGES, file.label)
    file.check_parsing_memory("the page", _BYTES_PER_TAG * page.count(b"<"))
    yield _document(file, file.name, parser(page, encoding=declared))


def _document(file: CorpusFile, place: str, tree: Any) -> Document:
    title = tree.css_first("head > title")
    values = {"title": " ".join(title.text().split())} if title else {}
    # Inner elements come first, while they are still part of the tree.
    for node in reversed(tree.css(_INVISIBLE)):
        if node.tag not in ("html", "body"):  # these are hidden only until a script has run
            node.decompose(recursive=False)
    for node in tree.css(_SEPARATING):
        node.insert_before("\t")
        node.insert_after("\t")
    text = as_shown(tree.body.text()).strip() if tree.body else ""
    return file.document(place, text.encode(errors="replace"), values)
