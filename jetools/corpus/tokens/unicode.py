"""The `unicode` rules: NFKC, lower case, and the word boundaries of UAX #29.

Classes come from word_breaks.txt, not from the running Python, and characters that the oldest
supported Python lacks are taken out before normalising. So every Python cuts text the same way.
"""

import bisect
import functools
import re
import unicodedata
from pathlib import Path

from jetools.corpus.tokens.folding import CONTEXTUAL, Folding, normalise
from jetools.corpus.tokens.unspaced import segment_unspaced

# Keep in step with csrc/text/unicode.h, where the classes count from 1.
_CLASSES = """Other WSegSpace Extend ZWJ ALetter Hebrew_Letter Numeric Katakana Unspaced
    ExtendNumLet Regional_Indicator MidLetter MidNum MidNumLet Single_Quote Double_Quote"""
_NUMBERS = {name: number for number, name in enumerate(_CLASSES.split(), 1)}
_WORDLIKE, _PICTOGRAPH, _COMBINING = 1 << 21, 1 << 22, 1 << 23

_AFTER_LOWERING = {
    "\u2019": "'",
    "\u200b": " ",  # the zero-width space
    "i\u0307": "i",  # from İ
    # NFKC splits the vowel AM of Thai and Lao, which their dictionaries have whole.
    "\u0e4d\u0e32": "\u0e33",
    "\u0ecd\u0eb2": "\u0eb3",
}
# Arabic's vowel marks and the tatweel, which stretches a word. Writers add them at will.
_OPTIONAL_MARKS = re.compile("[\u0640\u064b-\u0652\u0670]")
_STOP_IN_WORD = re.compile(r"\.(?<=([^\W\d_]{2})\.)(?=([^\W\d_]))")
_URL_OR_ADDRESS = re.compile(r"://|www\.|@", re.IGNORECASE)
# How far from a full stop the signs of a URL or an address are sought.
_REACH = 256
_CAPITAL_SIGMA = "\u03a3"


@functools.cache
def _ranges() -> tuple[list[int], list[str], list[str]]:
    """Each range's first code point, class and flags."""
    lines = Path(__file__).with_name("word_breaks.txt").read_text(encoding="utf-8").splitlines()
    starts, kinds, flags = zip(*(line.split() for line in lines if line[0] != "#"), strict=True)
    return [int(start, 16) for start in starts], list(kinds), list(flags)


class _BeforeNormalising(dict[int, str]):
    """A table for `str.translate`, which is filled in as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind, form = _properties(character)[0], unicodedata.decomposition(character)
        normal = unicodedata.normalize("NFKC", character)
        if kind in ("Unknown", "Format"):
            character = "\ufffd" if kind == "Unknown" else ""
        elif kind == "Other" and "<sub>" not in form and re.search("[0-9A-Za-z]", normal):
            # NFKC would glue such a sign to its word, as in Kindle™. A subscript belongs there.
            character = " " if form.startswith(("<super>", "<fraction>")) else f" {character} "
        self[code] = character
        return character


_BEFORE_NORMALISING = _BeforeNormalising()


def _lower(text: str) -> str:
    text = normalise("NFKC", text.translate(_BEFORE_NORMALISING))
    text = _STOP_IN_WORD.sub(_stop_or_break, text)
    text = _OPTIONAL_MARKS.sub("", text.lower())
    for old, new in _AFTER_LOWERING.items():
        text = text.replace(old, new)
    return text


def _stop_or_break(stop: re.Match[str]) -> str:
    """Two small letters, a full stop and a capital are two sentences with no space between."""
    if not stop[1].islower() or stop[2] == stop[2].lower():
        return "."
    text, at = stop.string, stop.start()
    before, after = text[max(at - _REACH, 0) : at], text[at : at + _REACH]
    run = before.rpartition("\n")[2] + after.partition("\n")[0]
    return "." if _URL_OR_ADDRESS.search(run) else "\t"


def _prepare(text: str, block_bytes: int) -> str:
    return segment_unspaced(_lower(text), block_bytes)


def _properties(character: str) -> tuple[str, str]:
    starts, kinds, flags = _ranges()
    place = bisect.bisect_right(starts, ord(character)) - 1
    # UAX #29 lets a colon join letters, for Swedish abbreviations. Far more often a space is lost.
    return "Other" if character == ":" else kinds[place], flags[place]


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
