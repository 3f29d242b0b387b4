"""The `unicode` rules: NFKC, lower case, and the word boundaries of UAX #29.

Classes come from word_breaks.txt, not from the running Python, and characters that the oldest
supported Python lacks are taken out before normalising. So every Python cuts text the same way.
"""

import bisect
import functools
import unicodedata
from pathlib import Path

import numpy as np

from jetools.corpus.tokens.folding import CONTEXTUAL, Folding, code_points, normalise
from jetools.corpus.tokens.unspaced import segment_unspaced
from jetools.runtime.arrays import AnyArray

# Keep in step with csrc/text/unicode.h, where the classes count from 1.
_CLASSES = """Other WSegSpace Extend ZWJ ALetter Hebrew_Letter Numeric Katakana Unspaced
    ExtendNumLet Regional_Indicator MidLetter MidNum MidNumLet Single_Quote Double_Quote"""
_NUMBERS = {name: number for number, name in enumerate(_CLASSES.split(), 1)}
_WORDLIKE, _PICTOGRAPH, _COMBINING = 1 << 21, 1 << 22, 1 << 23

_REPLACEMENT_CHARACTER = 0xFFFD
_AFTER_LOWERING = {
    "\u2019": "'",
    "\u200b": " ",  # the zero-width space
    "i\u0307": "i",  # from İ
    # NFKC splits the vowel AM of Thai and Lao, which their dictionaries have whole.
    "\u0e4d\u0e32": "\u0e33",
    "\u0ecd\u0eb2": "\u0eb3",
}
_CAPITAL_SIGMA = "\u03a3"


@functools.cache
def _ranges() -> tuple[list[int], list[str], list[str]]:
    """Each range's first code point, class and flags."""
    lines = Path(__file__).with_name("word_breaks.txt").read_text(encoding="utf-8").splitlines()
    starts, kinds, flags = zip(*(line.split() for line in lines if line[0] != "#"), strict=True)
    return [int(start, 16) for start in starts], list(kinds), list(flags)


@functools.cache
def _range_arrays() -> tuple[AnyArray, AnyArray, AnyArray]:
    starts, kinds, _ = _ranges()
    names = np.array(kinds)
    return np.array(starts, np.uint32), names == "Unknown", names == "Format"


def _lower(text: str) -> str:
    text = normalise("NFKC", text).lower()
    for old, new in _AFTER_LOWERING.items():
        text = text.replace(old, new)
    return text


def _prepare(text: str, block_bytes: int) -> str:
    starts, is_unknown, is_format = _range_arrays()
    codes = code_points(text)
    ranges = np.searchsorted(starts, codes, "right") - 1
    codes = np.where(is_unknown[ranges], np.uint32(_REPLACEMENT_CHARACTER), codes)
    known = codes[~is_format[ranges]].tobytes().decode("utf-32-le")
    return segment_unspaced(_lower(known), block_bytes)


def _properties(character: str) -> tuple[str, str]:
    starts, kinds, flags = _ranges()
    place = bisect.bisect_right(starts, ord(character)) - 1
    return kinds[place], flags[place]


def _entry(character: str) -> int:
    kind, flags = _properties(character)
    normal = _lower(character)
    contextual = (
        len(normal) != 1
        or kind in ("Unknown", "Format", "Unspaced", "Katakana")
        or "c" in flags
        or character == _CAPITAL_SIGMA
        # Other forms of ASCII signs, so that the kernel can look for those by their bytes.
        or (normal != character and normal in "@#+/.w" and character != "W")
        or unicodedata.combining(normal) != unicodedata.combining(character)
    )
    if not contextual:
        kind, flags = _properties(normal)
        contextual = kind in ("Unspaced", "Katakana") or "c" in flags
    if contextual:
        normal = character  # used only once the text around it has been normalised
        kind, flags = _properties(normal)
    return (
        (CONTEXTUAL if contextual else 0)
        | _NUMBERS.get(kind, _NUMBERS["Other"]) << 24
        | (_WORDLIKE if "w" in flags else 0)
        | (_PICTOGRAPH if "p" in flags else 0)
        | (_COMBINING if unicodedata.combining(normal) else 0)
        | ord(normal)
    )


separate_unicode = Folding(True, _entry, _prepare)
