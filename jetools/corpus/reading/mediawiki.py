"""MediaWiki's XML dumps, in which each article is a document. They are read as a stream."""

import dataclasses
import re
from collections.abc import Iterator
from xml.parsers import expat

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import FIELD_SEPARATOR, Document
from jetools.corpus.reading.wikitext import prose
from jetools.runtime.errors import JetoolsError

_DUMP_START = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_FIELDS = ("id", "title", "timestamp")
# By parent and element. A revision and its author have an <id> too.
_WANTED = {
    *(("page", name) for name in ("id", "title", "ns", "text")),
    *(("revision", name) for name in ("timestamp", "text")),
    ("namespaces", "namespace"),
}
# Media, File and Category, whose links show no text in an article.
_HIDDEN_NAMESPACES = ("-2", "6", "14")
_REDIRECT = re.compile(r"\s*#redirect", re.IGNORECASE)
# The schema nests five deep. The bound keeps a damaged file from filling the memory.
_MAX_DEPTH = 32
# What the parts of a page take for each sign at which it is split.
_BYTES_PER_MARK = 200


def open_mediawiki(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    if guessing and not _DUMP_START.match(file.text.head):
        return None
    file.offer_fields(_FIELDS)
    return _documents(file)


def _documents(file: CorpusFile) -> Iterator[Document]:
    dump = _DumpParser(file)
    for page in dump.pages():
        title, markup = page.values.get("title", ""), page.values.pop("text", "")
        # Dumps from before 2012 have no <ns>, and show the namespace only in the title.
        prefix, colon, _ = title.partition(":")
        namespace = page.values.get("ns") or (dump.namespaces.get(prefix) if colon else None)
        if (namespace or "0") != "0" or page.is_redirect or _REDIRECT.match(markup):
            continue
        marks = sum(map(markup.count, "[{<&'\n"))
        file.check_parsing_memory(f"the page at line {page.line}", _BYTES_PER_MARK * marks)
        hidden = [name for name, key in dump.namespaces.items() if key in _HIDDEN_NAMESPACES]
        text = title + FIELD_SEPARATOR + prose(markup, hidden)
        yield file.document(f"{file.name}:{page.line}", text.encode(), page.values)
    file.findings.decided("left out: redirects, and pages that are not articles", file.label)


@dataclasses.dataclass
class _Page:
    """`values` has the text of the wanted elements. A later revision replaces an earlier one."""

    line: int
    values: dict[str, str] = dataclasses.field(default_factory=dict)
    is_redirect: bool = False


class _DumpParser:
    """Collects the pages from expat's events. `namespaces` has the key of each by its name."""

    def __init__(self, file: CorpusFile) -> None:
        self.namespaces: dict[str, str] = {}
        self._file, self._page, self._namespace_key = file, _Page(0), ""
        self._open_elements = [""]
        self._finished: list[_Page] = []
        self._text: list[str] = []
        # The bytes since the last tag, which expat or `_text` holds.
        self._pending = 0
        # The decoder has made it UTF-8, whatever the XML declaration says.
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.StartDoctypeDeclHandler = lambda *_: self._refuse("it has a DOCTYPE")

    def pages(self) -> Iterator[_Page]:
        try:
            for chunk in self._file.chunks:
                self._pending += len(chunk)
                self._parser.Parse(chunk)
                if self._pending > self._file.request.record_limit:
                    raise self._file.too_long(f"the page at line {self._page.line}")
                finished, self._finished = self._finished, []
                yield from finished
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            self._refuse(str(error))
        yield from self._finished

    def _refuse(self, cause: str) -> None:
        raise JetoolsError(
            f"{self._file.label}: it is not one whole MediaWiki dump ({cause}). "
            "Download it again, and name each part of a dump separately."
        )

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent = self._open_elements[-1]
        self._open_elements.append(name)
        if (not parent and name != "mediawiki") or len(self._open_elements) > _MAX_DEPTH:
            self._refuse(f"unexpected <{name:.40}> on line {self._parser.CurrentLineNumber}")
        if (parent, name) in _WANTED:
            self._text, self._namespace_key = [], attributes.get("key", "")
            self._parser.CharacterDataHandler = self._text.append
        elif name == "page":
            self._page = _Page(self._parser.CurrentLineNumber)
        elif name == "redirect":
            self._page.is_redirect = True

    def _end(self, name: str) -> None:
        self._open_elements.pop()
        self._pending = 0
        if (self._open_elements[-1], name) in _WANTED:
            self._parser.CharacterDataHandler = None
            text, self._text = "".join(self._text).strip(), []
            if name == "namespace":
                self.namespaces[text] = self._namespace_key
            else:
                self._page.values[name] = text
        elif name == "page":
            self._finished.append(self._page)
