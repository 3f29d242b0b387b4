"""The prose of a page of wikitext: no templates, tables, references, images or categories."""

import re
import types
from collections.abc import Collection, Iterator
from typing import Any

from jetools.corpus.reading.markup import INLINE_TAGS, as_shown, without_tags

# MediaWiki cuts out comments and these elements before it parses the rest, and so does this.
_NOT_PROSE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero"
    r"|mapframe|source|syntaxhighlight|includeonly)(?:\s[^<>]*)?(?<!/)>"
    r"[^<]*(?:<(?!/?\1\b)[^<]*)*</\1\s*>",
    re.DOTALL | re.IGNORECASE,
)
_BOLD_OR_ITALIC = re.compile(r"''+")
_CANONICAL_HIDDEN = ("file", "image", "media", "category")
# Each language also has aliases for File, which a dump does not list.
_MEDIA_FILE = re.compile(r"\.(jpe?g|png|gif|svg|tiff?|webp|og[gav]|webm|pdf)$", re.IGNORECASE)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
# What the tokens take for each character that starts one, with the text that follows it.
_BYTES_PER_MARK = 400
# The tokens that open and close a construct, by the names of their classes.
_NESTING = {
    **dict.fromkeys(["TemplateOpen", "ArgumentOpen", "WikilinkOpen", "ExternalLinkOpen"], 1),
    **dict.fromkeys(["TemplateClose", "ArgumentClose", "WikilinkClose", "ExternalLinkClose"], -1),
    "TagOpenOpen": 1,
    "TagCloseClose": -1,
    "TagCloseSelfclose": -1,
}
_ENTITY_PARTS = {
    "HTMLEntityStart": "&",
    "HTMLEntityNumeric": "#",
    "HTMLEntityHex": "x",
    "HTMLEntityEnd": ";",
}


class Wikitext:
    """Walks mwparserfromhell's flat list of tokens, as building its tree takes four times as long.

    `library` is the module mwparserfromhell.parser.
    """

    def __init__(self, library: types.ModuleType) -> None:
        self._library = library
        self._tokens: Iterator[Any] = iter(())
        self._hidden: set[str] = set()

    @staticmethod
    def memory(markup: str) -> int:
        """Roughly the bytes that parsing takes."""
        return _BYTES_PER_MARK * sum(map(markup.count, "[{|=<&"))

    def prose(self, markup: str, hidden_namespaces: Collection[str]) -> str:
        """Links into the `hidden_namespaces` show nothing, like those to files and categories."""
        self._hidden = {*_CANONICAL_HIDDEN, *map(str.casefold, hidden_namespaces)}
        markup = _BOLD_OR_ITALIC.sub("", _NOT_PROSE.sub("", markup))
        tokenizer = self._library.CTokenizer or self._library.tokenizer.Tokenizer
        self._tokens = iter(tokenizer().tokenize(markup, 0, True))
        text, _ = self._text_until()
        # Tags that are never closed are left as text. A tab keeps a phrase within its line.
        return as_shown(without_tags(text)).replace("\n", "\t")

    def _text_until(self, *ends: str) -> tuple[str, str]:
        """The text up to the next token of one of these kinds, and that kind."""
        parts = []
        for token in self._tokens:
            kind = type(token).__name__
            if kind == "Text":
                parts.append(token["text"])
            elif kind in ends:
                return "".join(parts), kind
            elif kind == "WikilinkOpen":
                parts.append(self._link())
            elif kind == "ExternalLinkOpen":
                parts.append(self._external_link())
            elif kind == "TagOpenOpen":
                parts.append(self._element())
            elif kind in _NESTING:
                self._skip_construct()
            else:
                parts.append(_ENTITY_PARTS.get(kind, ""))
        return "".join(parts), ""

    def _skip_construct(self) -> None:
        depth = 1
        for token in self._tokens:
            if not (depth := depth + _NESTING.get(type(token).__name__, 0)):
                return

    def _link(self) -> str:
        target, end = self._text_until("WikilinkSeparator", "WikilinkClose")
        label = self._text_until("WikilinkClose")[0] if end == "WikilinkSeparator" else ""
        prefix, colon, _ = target.strip().partition(":")
        if colon and (
            prefix.strip().casefold() in self._hidden
            or _MEDIA_FILE.search(target.rstrip())
            or (not label and _LANGUAGE_CODE.fullmatch(prefix))
        ):
            return ""
        return label or target.lstrip(":")

    def _external_link(self) -> str:
        _, end = self._text_until("ExternalLinkSeparator", "ExternalLinkClose")
        return self._text_until("ExternalLinkClose")[0] if end == "ExternalLinkSeparator" else ""

    def _element(self) -> str:
        """Tables and the items of lists are elements too, whether or not they are written so."""
        name = next(self._tokens).get("text", "").lower()
        if name == "table":
            self._skip_construct()
            return "\n"
        _, end = self._text_until("TagCloseOpen", "TagCloseSelfclose")
        content = ""
        if end == "TagCloseOpen":
            content, _ = self._text_until("TagOpenClose")
            self._text_until("TagCloseClose")
        return content if name in INLINE_TAGS else f"\n{content}\n"
