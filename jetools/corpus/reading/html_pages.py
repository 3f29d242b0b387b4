"""HTML, in which a page is a document and its text is what a browser would show."""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import Any

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document
from jetools.corpus.reading.markup import INLINE_TAGS, as_shown, without_html
from jetools.formats.decoding import is_utf8, marked_encoding
from jetools.formats.oddities import Oddity

_SEVERAL_PAGES = Oddity(
    "file",
    "several HTML pages in {count} (first: {first}) were read as one document. Save each in a "
    "file, or put each on a line and give --input-format html --documents line.",
)
_TOO_DEEP = Oddity(
    "page",
    "the tags of {count} (first: {first}) nest too deeply to be parsed, so they were only removed. "
    "Text that a browser would hide may remain.",
)
_PAGE_START = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(<!--([^-]|-(?!->))*-->\s*)*<(!doctype\s+html|html[\s>])", re.IGNORECASE
)
_NEXT_PAGE = re.compile(rb"</html>\s*<(!doctype|html)", re.IGNORECASE)
_CHARSET = re.compile(rb"""(?:charset|<\?xml[^>]*encoding)\s*=\s*["']?(?:x-)?([\w-]+)""", re.I)
# Browsers read these encodings as their supersets, so pages rely on that.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_XHTML = re.compile(rb"<\?xml|w3\.org/1999/xhtml")
_EMPTY_ELEMENT = re.compile(rb"<(?!br)([\w:]+)(\s[^<>]*)?/>")
# The tags of elements that stay open until they are closed.
_NESTING_TAG = re.compile(
    rb"<(/?)(?!(?:area|base|br|col|d[dt]|embed|hr|img|input|li|link|meta|option|p|param|source"
    rb"|t[dhr]|track|wbr)\b)[a-z][^<>]*(?<!/)>",
    re.IGNORECASE,
)
# Parsing takes time in proportion to the depth for each tag. Browsers stop nesting at 512.
_DEEPEST = 2048
# The HTML standard has browsers look no further than this for the encoding.
_CHARSET_BYTES = 1024
_INVISIBLE = (
    "head, title, script, style, template, noscript, noframes, noembed, iframe, object, canvas, "
    "audio, video, datalist, rt, rp, svg desc, svg metadata, annotation, dialog:not([open]), "
    "[hidden]:not([hidden=until-found]), "
    "[style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]"
)
_SEPARATING = f":not({', '.join(sorted(INLINE_TAGS))})"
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
        yield _document(file, f"{file.name}:{number}", parser, line)


def _page(file: CorpusFile, parser: Any) -> Iterator[Document]:
    text, limit = file.text, file.request.record_limit
    if not file.preload(limit):
        raise file.too_long("the page")
    page = b"".join(file.raw)
    # Pages are often saved as UTF-8 with their old declaration, so valid UTF-8 is taken as such.
    is_open = file.request.options.encoding is None and not marked_encoding(page)
    declared = _declared_encoding(page) if is_open and not is_utf8(page) else None
    page = page.decode(declared, "replace").encode() if declared else b"".join(text.chunks([page]))
    # To a parser of HTML, XML's <script/> and <title/> would never end.
    if file.has_extension("xhtml") or _XHTML.search(page, 0, _CHARSET_BYTES):
        page = _EMPTY_ELEMENT.sub(rb"<\1\2></\1>", page)
    if _NEXT_PAGE.search(page):
        file.findings.add(_SEVERAL_PAGES, file.label)
    file.check_parsing_memory("the page", _BYTES_PER_TAG * page.count(b"<"))
    yield _document(file, file.name, parser, page)


def _declared_encoding(page: bytes) -> str | None:
    """None unless the page names an encoding that Python has, other than Unicode's own."""
    found = _CHARSET.search(page, 0, _CHARSET_BYTES)
    label = found[1].decode().lower().replace("windows-", "cp") if found else ""
    try:
        name = codecs.lookup({"cp31j": "cp932"}.get(label, label)).name
        is_usable = b"<\xff".decode(name, "replace")[0] == "<" and not name.startswith("utf")
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name) if is_usable else None


def _document(file: CorpusFile, place: str, parser: Any, page: bytes) -> Document:
    steps = _NESTING_TAG.findall(page) if page.count(b"<") > _DEEPEST else []
    depths = itertools.accumulate(
        steps, lambda depth, end: max(depth - 1, 0) if end else depth + 1, initial=0
    )
    if max(depths) > _DEEPEST:
        file.findings.add(_TOO_DEEP, file.label)
        return file.document(place, as_shown(without_html(page.decode())).encode(), {})
    tree = parser(page)
    title = tree.css_first("head > title")
    values = {"title": " ".join(title.text().split())} if title else {}
    # Inner elements come first, while they are still part of the tree.
    for node in reversed(tree.css(_INVISIBLE)):
        if node.tag not in ("html", "body"):  # these are hidden only until a script has run
            node.decompose(recursive=False)
    for node in tree.body.css(_SEPARATING) if tree.body else ():
        node.insert_before("\t")
        node.insert_after("\t")
    text = as_shown(tree.body.text()).strip() if tree.body else ""
    return file.document(place, text.encode(errors="replace"), values)
