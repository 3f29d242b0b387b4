"""The `words` rules: lower-case the text, and keep its runs of letters and digits."""

import re
import unicodedata

from jetools.corpus.tokens.folding import CONTEXTUAL, Folding, normalise

# Keep in step with csrc/text/text.h.
_SEPARATOR, _APOSTROPHE, _JOINER, _NUMBER, _MARK, _LETTER = range(1, 7)

# The soft hyphen, byte-order mark and word joiner, which do not change the word that they are in.
_INVISIBLE = "\u00ad\ufeff\u2060"
_LINKS = {"'": _APOSTROPHE, "\u200c": _JOINER, "\u200d": _JOINER}
# Separators that do not end a phrase when they stand between two words: hyphens and underscore.
_WORD_LINKS = "-_\u2010\u2011"
_CLASSES = {"L": _LETTER, "M": _MARK, "N": _NUMBER}
# Capital sigma, and the letters that NFC may join to the one before: Hangul jamo and Kirat Rai.
_CONTEXTUAL_LETTERS = re.compile("[\u03a3\u1161-\u1175\u11a8-\u11c2\U00016d67\U00016d68]")


def _normalise(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return normalise("NFC", text.replace("\u2019", "'")).lower()


def _entry(character: str) -> int:
    normal = _normalise(character)
    contextual = (
        len(normal) != 1
        or not unicodedata.is_normalized("NFC", character)
        or unicodedata.category(character)[0] == "M"
        or _CONTEXTUAL_LETTERS.match(character)
    )
    if contextual:
        normal = character  # used only once the text around it has been normalised
    kind = _LINKS.get(normal) or _CLASSES.get(unicodedata.category(normal)[0], _SEPARATOR)
    if kind == _SEPARATOR:
        normal = "-" if normal in _WORD_LINKS else " " if normal.isspace() else "\t"
    return (CONTEXTUAL if contextual else 0) | kind << 24 | ord(normal)


separate_words = Folding(False, _entry, lambda runs, _block_bytes: _normalise(runs))
