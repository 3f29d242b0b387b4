"""The `words` rules: lower-case the text, and keep its runs of letters and digits.

The C kernel works from a table of characters, which is filled in here as they are met. It defers
the few runs whose normal form depends on their context; Python normalises a block's all at once.
"""

import functools
import re
import unicodedata

import numpy as np

from jetools.corpus import _text
from jetools.runtime.arrays import AnyArray, Ids
from jetools.runtime.simd import active_build

# Keep in step with csrc/text/text.h.
_SEPARATOR, _APOSTROPHE, _JOINER, _NUMBER, _MARK, _LETTER = range(1, 7)
_CONTEXTUAL = 1 << 31
_CODE_POINTS = 0x110000

# The soft hyphen, byte-order mark and word joiner, which do not change the word that they are in.
_INVISIBLE = "\u00ad\ufeff\u2060"
_LINKS = {"'": _APOSTROPHE, "\u200c": _JOINER, "\u200d": _JOINER}
# Separators that do not end a phrase when they stand between two words: hyphens and underscore.
_WORD_LINKS = "-_\u2010\u2011"
_CLASSES = {"L": _LETTER, "M": _MARK, "N": _NUMBER}
# Capital sigma, and the letters that NFC may join to the one before: Hangul jamo and Kirat Rai.
_CONTEXTUAL_LETTERS = re.compile("[\u03a3\u1161-\u1175\u11a8-\u11c2\U00016d67\U00016d68]")


def separate_words(text: bytes) -> bytes | AnyArray:
    """UTF-8 text as its tokens among spaces, tabs and the LFs that it had."""
    folded, deferred, met_unknown = _fold(text, normalised=False)
    if not deferred:
        return folded
    runs = deferred.decode()
    normal = _normalise(runs)
    if met_unknown:
        _learn(runs, _characters())
    lines, _, met_unknown = _fold(normal.encode(), normalised=True)
    if met_unknown:
        _learn(normal, _characters())
        lines, _, _ = _fold(normal.encode(), normalised=True)
    out = np.empty(len(folded) + len(lines), np.uint8)
    return out[: _text.splice(active_build(), folded, lines, out)]


def _fold(text: bytes, normalised: bool) -> tuple[AnyArray, bytes, bool]:
    out, deferred = np.empty(2 * len(text) + 64, np.uint8), np.empty(len(text) + 1, np.uint8)
    size, deferred_size, met_unknown = _text.fold(
        active_build(), text, _characters(), normalised, out, deferred
    )
    return out[:size], deferred[:deferred_size].tobytes(), met_unknown


def _normalise(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text.replace("\u2019", "'")).lower()


@functools.cache
def _characters() -> Ids:
    table = np.zeros(_CODE_POINTS, np.uint32)
    _learn("".join(map(chr, range(128))), table)
    return table


def _learn(text: str, table: Ids) -> None:
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    for code in set(codes[table[codes] == 0].tolist()):
        table[code] = _entry(chr(code))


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
    return (_CONTEXTUAL if contextual else 0) | kind << 24 | ord(normal)
