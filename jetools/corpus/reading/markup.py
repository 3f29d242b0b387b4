"""Removes tags and entities from text, in time that is linear in its length."""

import functools
import html
import html.entities
import re

# Elements that may stand inside a word. Any other one separates words.
INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr nowiki ruby rb s samp "  # noqa: SIM905
    "small span strike strong sub sup time tt u var wbr".split()
)
# The other tags of wikitext. Only known ones are dropped, which leaves "vector<int>" alone.
_BLOCK_TAGS = (
    "blockquote br caption categorytree ce center chem dd div dl dt gallery graph h[1-6] hiero hr "
    "imagemap includeonly indicator inputbox li mapframe maplink math noinclude ol onlyinclude p "
    "poem pre q ref references rp rt score section source syntaxhighlight table tbody td "
    "templatestyles th thead timeline tr ul"
)
_NAMES = "|".join([*sorted(INLINE_TAGS), *_BLOCK_TAGS.split()])
_TAG = re.compile(
    rf"</?({_NAMES})"
    r"(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>|(?-i:__[A-Z]{3,}__)",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"<!--.*?(-->|\Z)|<(script|style)\b.*?(</\2\s*>|\Z)", re.I | re.DOTALL)
_ANY_TAG = re.compile(r"<[/!?]?([a-zA-Z][\w:-]*)(?:\s[^<>]*)?/?>")
# Text about HTML names its tags, but seldom closes them. Tokenized corpora have </s>.
_CLEAR_TAG = re.compile(
    rf"<(?i:/(?!s>)({_NAMES}|html|body)|br ?/?|[a-z]+ (href|src)=[^<>]*)>".encode()
)
_XML_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot);")
# Only with its semicolon: html.unescape alone would take "a&notes" for "a¬es".
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_ENTITY_BYTES = re.compile(_ENTITY.pattern.encode())


def as_shown(text: str) -> str:
    """A no-break space shows as a space, and a soft hyphen as nothing."""
    return text.replace("\xa0", " ").replace("\xad", "")


def without_tags(text: str) -> str:
    """Drops the tags and switches (__NOTOC__) of wikitext."""
    return _TAG.sub(_tag_replacement, text) if "<" in text or "__" in text else text


def unescaped(text: str) -> str:
    return _ENTITY.sub(_character, text)


def without_html(text: str) -> str:
    """Drops every tag, with comments, scripts and styles, and decodes the entities."""
    return unescaped(_ANY_TAG.sub(_tag_replacement, _HIDDEN.sub("", text)))


def without_clear_html(lines: bytes, always: bool = False) -> bytes:
    """Decodes entities, and drops the tags of each line that is clearly HTML, or of all lines."""
    if b"<" in lines and (always or _CLEAR_TAG.search(lines)):
        cleaned = (
            without_html(line.decode()).encode()
            if b"<" in line and (always or _CLEAR_TAG.search(line))
            else _decoded(line)
            for line in lines.split(b"\n")
        )
        return b"\n".join(cleaned)
    return _decoded(lines)


def _decoded(text: bytes) -> bytes:
    if b"&" not in text:
        return text
    return _ENTITY_BYTES.sub(lambda entity: _entity_text(entity[0].decode()).encode(), text)


def without_leftovers(text: bytes) -> bytes:
    """WikiExtractor leaves some tags and entities in its text, and may escape them once more."""
    if b"&" not in text and b"<" not in text and b"__" not in text:
        return text
    return unescaped(without_tags(_XML_ESCAPE.sub(_character, text.decode()))).encode()


def _tag_replacement(tag: re.Match[str]) -> str:
    return "" if tag[1] is None or tag[1].lower() in INLINE_TAGS else "\t"


def _character(entity: re.Match[str]) -> str:
    return _entity_text(entity[0])


@functools.lru_cache(1024)
def _entity_text(entity: str) -> str:
    """No entity ends a line, which would end the document."""
    is_known = entity[1] == "#" or entity[1:] in html.entities.html5
    return re.sub("[\n\r]", " ", as_shown(html.unescape(entity))) if is_known else entity
