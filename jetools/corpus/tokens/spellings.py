"""Rules that make one word of its variants in some languages, and would damage others.

A corpus's sample decides which apply, and its vocabulary records them.
"""

import functools
import re
import unicodedata

import numpy as np

from jetools.corpus import _text
from jetools.runtime.arrays import AnyArray

# Yeh and kaf, which Arabic and Persian keyboards type as different characters.
_ARABIC, _PERSIAN = "\u064a\u0643", "\u06cc\u06a9"
# Letters of Pashto, in which the two forms of yeh are different letters.
_PASHTO = "[\u067c\u0681\u0685\u0689\u0693\u0696\u069a\u06bc]"
_VIETNAMESE = r"[ơư\u1ea0-\u1ef9]|(oà|òa)\b"
_TONES = "\u0300\u0301\u0303\u0309\u0323"
# A language's own letters are several times this share of its text, and quoted names far less.
_LEAST_SHARE = 0.01


def _vietnamese() -> dict[str, str]:
    """A final oa, oe or uy has its tone on either vowel. In quy, the u belongs to the q."""
    nfc = functools.partial(unicodedata.normalize, "NFC")
    kept = {nfc(f"quy{tone}"): nfc(f"quy{tone}") for tone in _TONES}
    pairs = [(pair, tone) for pair in ("oa", "oe", "uy") for tone in _TONES]
    return kept | {nfc(f"{p}{tone} "): nfc(f"{p[0]}{tone}{p[1]}") for p, tone in pairs}


# What is replaced before the rules of a tokenizer, and what after them. A space ends a token.
SPELLINGS: dict[str, tuple[dict[str, str], dict[str, str]]] = {
    "arabic": ({}, dict(zip(_PERSIAN, _ARABIC, strict=True))),
    "persian": ({}, dict(zip(_ARABIC, _PERSIAN, strict=True))),
    "turkish": ({"I\u0307": "i", "I": "\u0131"}, {}),
    "vietnamese": ({}, _vietnamese()),
}


def suitable_spellings(sample: str) -> tuple[str, ...]:
    if sample.isascii():
        return ()
    sample = unicodedata.normalize("NFC", sample)

    def share(pattern: str) -> float:
        return len(re.findall(pattern, sample)) / len(sample)

    shares = {"turkish": share("[\u0130\u0131]"), "vietnamese": share(_VIETNAMESE)}
    if share(_PASHTO) < _LEAST_SHARE / 2:
        arabic, persian = share(f"[{_ARABIC}]"), share(f"[{_PERSIAN}]")
        shares["arabic" if arabic >= persian else "persian"] = max(arabic, persian)
    return tuple(sorted(name for name, found in shares.items() if found > _LEAST_SHARE))


def respelt(text: bytes | AnyArray, spellings: tuple[str, ...], after: bool) -> bytes | AnyArray:
    """The text with the replacements that come before, or `after`, a tokenizer's rules."""
    if not (table := _table(spellings, after)):
        return text
    out = np.empty(2 * len(text) + 1, np.uint8)
    return out[: _text.replace(text, table, out)]


@functools.cache
def _table(spellings: tuple[str, ...], after: bool) -> bytes:
    pairs = [pair for name in spellings for pair in SPELLINGS[name][after].items()]
    return b"".join(side.encode().ljust(8, b"\0") for pair in pairs for side in pair)
