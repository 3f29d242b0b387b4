"""The prose of a page of wikitext: no templates, tables, references, images or categories.

Each step takes time in proportion to the page. A parser that backtracks does not, where brackets
or tags are left open.
"""

import re
from collections.abc import Callable, Collection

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
_PARAMETER = re.compile(r"\{\{\{[^{}]*\}\}\}")
_EXTERNAL_LINK = re.compile(r"\[(?:[a-z]{3,6}:)?//[^][\s]*(?: ((?:[^][\n]|\[\[[^][]*\]\])*))?\]")
_URL = re.compile(r"https?://\S+")
# The marks of a rule, of an item in a list, and of a term with its definition.
_LINE_START = re.compile(r"^(?:-{4,}|[*#:]*;([^:\n]*):|[*#:;]+)", re.MULTILINE)
# MediaWiki expands templates to this depth.
_DEEPEST = 100


def prose(markup: str, hidden_namespaces: Collection[str]) -> str:
    """Links into the `hidden_namespaces` show nothing, like those to files and categories."""
    hidden = {*_CANONICAL_HIDDEN, *map(str.casefold, hidden_namespaces)}
    text = _TABLE_START.sub("\n\x01|", _NOT_PROSE.sub(_verbatim, markup))
    text = _VARIANTS.sub(_first_variant, _TABLE_END.sub("\x02", text))
    text = "\n".join(map(_without_emphasis, text.split("\n")))
    text = _replaced(_PARAMETER.sub("", text), "{{", "}}", lambda _template: "")
    text = _replaced(text, "\x01", "\x02", lambda _table: "")
    text = _EXTERNAL_LINK.sub(r"\1", text)
    text = _replaced(text, "[[", "]]", lambda link: _link_text(link, hidden))
    # Where a template opened or closed a table, its rows are known by their first sign.
    text = _URL.sub("", without_tags(_LINE_START.sub(r"\1\t", _TABLE_ROW.sub("", text))))
    lines = (line.strip("= ") if line.startswith("=") else line for line in text.split("\n"))
    # A tab keeps a phrase within its line.
    return as_shown(unescaped("\t".join(lines)))


def _replaced(text: str, opening: str, closing: str, replacement: Callable[[str], str]) -> str:
    """Replaces what stands between each pair of marks, innermost first. A lone mark is dropped."""
    parts: list[str] = []
    starts: list[int] = []
    for part in re.split(f"({re.escape(opening)}|{re.escape(closing)})", text):
        if part == opening:
            starts = [*starts[-_DEEPEST:], len(parts)]
        elif part != closing:
            parts.append(part)
        elif starts:
            start = starts.pop()
            parts[start:] = [replacement("".join(parts[start:]))]
    return "".join(parts)


def _link_text(link: str, hidden: Collection[str]) -> str:
    target, _, label = link.partition("|")
    prefix, colon, _ = target.strip().partition(":")
    is_translation = not label and _LANGUAGE_CODE.fullmatch(prefix)
    is_hidden = prefix.strip().casefold() in hidden or _MEDIA_FILE.search(target.rstrip())
    return "" if colon and (is_hidden or is_translation) else label or target.lstrip(":")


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
