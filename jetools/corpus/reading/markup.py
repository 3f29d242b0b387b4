"""What the readers of HTML, wikitext and WikiExtractor's output know about tags and entities."""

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
_TAG = re.compile(
    rf"</?({'|'.join([*sorted(INLINE_TAGS), *_BLOCK_TAGS.split()])})"
    r"(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>|(?-i:__[A-Z]{3,}__)",
    re.IGNORECASE,
)
_XML_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot);")
# Only with its semicolon: html.unescape alone would take "a&notes" for "a¬es".
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")


def as_shown(text: str) -> str:
    """A no-break space shows as a space, and a soft hyphen as nothing."""
    return text.replace("\xa0", " ").replace("\xad", "")


def without_tags(text: str) -> str:
    """Drops the tags and switches (__NOTOC__) of wikitext, and decodes its entities."""
    if "<" in text or "__" in text:
        text = _TAG.sub(_tag_replacement, text)
    return _ENTITY.sub(_character, text)


def without_leftovers(text: bytes) -> bytes:
    """WikiExtractor leaves some tags and entities in its text, and may escape them once more."""
    if b"&" not in text and b"<" not in text and b"__" not in text:
        return text
    return without_tags(_XML_ESCAPE.sub(_character, text.decode())).encode()


def _tag_replacement(tag: re.Match[str]) -> str:
    return "" if tag[1] is None or tag[1].lower() in INLINE_TAGS else " "


def _character(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    is_known = name.startswith("#") or name in html.entities.html5
    return as_shown(html.unescape(entity[0])) if is_known else entity[0]
