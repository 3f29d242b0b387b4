"""The prose of a page of wikitext: no templates, tables, references, images or categories."""

import re
import types
from collections.abc import Collection, Iterator
from typing import Any

from jetools.corpus.reading.markup import as_shown, unescaped, without_tags

# MediaWiki cuts out comments and these elements before it parses the rest, and so does this.
_NOT_PROSE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero"
    r"|mapframe|source|syntaxhighlight|includeonly|nowiki|pre)(?:\s[^<>]*)?(?<!/)>"
    r"([^<]*(?:<(?!/?\1\b)[^<]*)*)</\1\s*>",
    re.DOTALL | re.IGNORECASE,
)
_MARKUP_SIGN = re.compile(r"[][{}<>|'!_]")
_BOLD_OR_ITALIC = re.compile(r"(''+)")
# Tables are marked, and cut out once the templates that may open or close them are gone.
_TABLE_START = re.compile(r"^[: ]*\{\||<table\b[^<>]*>", re.MULTILINE | re.IGNORECASE)
_TABLE_END = re.compile(r"^ *\|\}(?!\})|</table\s*>", re.MULTILINE | re.IGNORECASE)
_TABLE_ROW = re.compile(r"^ *[|!].*", re.MULTILINE)
# Chinese pages spell a term for each region: -{zh-hans:A; zh-hant:B}-. Flags such as H hide it.
_VARIANTS = re.compile(
    r"-\{(?:([A-Z-])\|)?(?: *[a-z]{2}[a-z-]* *:([^;{}]*)(?:;[^{}]*)?|([^{}]*))\}-"
)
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
        markup = _TABLE_START.sub("\n\x01|", _NOT_PROSE.sub(_verbatim, markup))
        markup = _VARIANTS.sub(_first_variant, _TABLE_END.sub("\x02", markup))
        # The parser sees no tags, as it would search the rest of the page for each unclosed one.
        markup = without_tags(markup).replace("<", "&lt;")
        markup = "\n".join(map(_without_emphasis, markup.split("\n")))
        tokenizer = self._library.CTokenizer or self._library.tokenizer.Tokenizer
        self._tokens = iter(tokenizer().tokenize(markup, 0, True))
        text = _without_tables(self._text_until()[0])
        # A tab keeps a phrase within its line.
        return as_shown(unescaped(text)).replace("\n", "\t")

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
            elif kind in _NESTING:
                self._skip_construct()
                # The only tags that are left are rules and the marks of lists.
                parts.append("\t" if kind == "TagOpenOpen" else "")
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


def _verbatim(element: re.Match[str]) -> str:
    """What <nowiki> and <pre> hold is shown as it is, so its signs become entities."""
    is_shown = (element[1] or "").lower() in ("nowiki", "pre")
    return _MARKUP_SIGN.sub(lambda sign: f"&#{ord(sign[0])};", element[2]) if is_shown else ""


def _first_variant(term: re.Match[str]) -> str:
    return "" if term[1] in ("H", "T", "-") else term[2] or term[3] or ""


def _without_emphasis(line: str) -> str:
    """Two apostrophes are italics, three bold, and five both. Others stay, as in MediaWiki."""
    if "''" not in line:
        return line
    parts = _BOLD_OR_ITALIC.split(line)
    texts, runs = parts[::2], list(map(len, parts[1::2]))
    kept = [1 if run == 4 else max(run - 5, 0) for run in runs]
    bold = [at for at, run in enumerate(runs) if run == 3]
    # With both styles left open, one bold mark is an apostrophe and italics, as in l'''amour''.
    if bold and sum(run > 2 for run in runs) % 2 and sum(run not in (3, 4) for run in runs) % 2:
        kept[min(bold, key=lambda at: len(texts[at].rpartition(" ")[2]) != 1)] = 1
    return "".join(text + "'" * count for text, count in zip(texts, [*kept, 0], strict=True))


def _without_tables(text: str) -> str:
    """Where a template opened or closed a table, its rows are known by their first sign."""
    parts: list[str] = []
    starts = []
    for part in re.split("([\x01\x02])", text):
        if part == "\x01":
            starts.append(len(parts))
        elif part != "\x02":
            parts.append(part)
        elif starts:
            del parts[starts.pop() :]
    return _TABLE_ROW.sub("", "".join(parts))
