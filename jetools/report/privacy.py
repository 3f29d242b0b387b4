"""Keeps addresses and links, which may hold names and passwords, out of the page's words."""

import re

import numpy as np

# A scheme, a host that starts with "www", or the middle of an e-mail address.
_PRIVATE = re.compile(r"://|\bwww\.|\w@[\w-]+\.\w", re.IGNORECASE)
_SIGN = re.compile(r"://|@|www\.|WWW\.")


def masked(text: str) -> str:
    """The text with "[link]" or "[address]" for each such word."""
    if not _PRIVATE.search(text):
        return text
    return re.sub(r"\S+?(?=,? |$)", lambda word: _stand_in(word[0]), text)


def masked_words(words: list[str]) -> list[str]:
    """`masked` for many words, of which very few are private."""
    signs = [found.start() for found in _SIGN.finditer("".join(words))]
    ends, words = np.cumsum(np.fromiter(map(len, words), np.int64)), words.copy()
    for place in set(np.searchsorted(ends, signs, "right").tolist()):
        words[place] = masked(words[place])
    return words


def _stand_in(word: str) -> str:
    if not (found := _PRIVATE.search(word)):
        return word
    return "[address]" if "@" in found[0] else "[link]"
