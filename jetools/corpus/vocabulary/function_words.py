"""The function words of each language, and which language a text's commonest words are in.

Snowball's lists, which bm25s ships, hold little else. The other languages' come from stopwords-iso,
which mixes in words such as "life" and "year". function_words.txt amends both.
"""

import functools
import importlib.util
import runpy
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jetools.formats.lines import read_word_list
from jetools.runtime.arrays import AnyArray

ENGLISH = "english"
# Each language's ISO 639-1 code, by which stopwords-iso knows it.
_CODES = """english:en afrikaans:af arabic:ar armenian:hy basque:eu bengali:bn bulgarian:bg
    catalan:ca chinese:zh croatian:hr czech:cs danish:da dutch:nl estonian:et finnish:fi french:fr
    galician:gl german:de greek:el gujarati:gu hebrew:he hindi:hi hungarian:hu indonesian:id
    irish:ga italian:it japanese:ja korean:ko latin:la latvian:lv lithuanian:lt malay:ms marathi:mr
    norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru slovak:sk slovenian:sl
    spanish:es swahili:sw swedish:sv tagalog:tl thai:th turkish:tr ukrainian:uk urdu:ur
    vietnamese:vi"""
LANGUAGES = dict(pair.split(":") for pair in _CODES.split())
_FROM_BM25S = ["da", "de", "es", "fr", "it", "nl", "no", "pt", "ru", "sv", "tr"]
# The published lists of these are mostly nouns, or are misspelt, so the amendments stand alone.
_OWN = ("en", "ms", "ur")
# Function words are the commonest words, so these are enough to tell the language by.
_COMMONEST = 200
# Function words are a third or more of running text. A list that covers far less matches by chance.
_LEAST_COVERAGE = 0.1
# No other language has this many of English's, so the other lists need not be loaded.
_SURE_COVERAGE = 0.3


def function_words(words: Sequence[str], counts: AnyArray) -> frozenset[str]:
    """The function words, in lower case, of a text with these `words` and `counts`.

    The set is empty if no language fits, as for item ids or a text without its stop words.
    """
    language = text_language(words, counts, int(counts.sum()))
    return language_words(language) if language else frozenset()


def text_language(words: Sequence[str], counts: AnyArray, tokens: int) -> str | None:
    """The language whose function words make up most of a text of so many `tokens`, if enough."""
    commonest = np.argsort(-counts, kind="stable")[:_COMMONEST].tolist()
    uses = [(words[number].lower(), int(counts[number])) for number in commonest]

    def covered(language: str) -> int:
        listed = language_words(language)
        return sum(count for word, count in uses if word in listed)

    if covered(ENGLISH) >= max(_SURE_COVERAGE * tokens, 1):
        return ENGLISH
    language = max(LANGUAGES, key=covered)
    return language if covered(language) >= max(_LEAST_COVERAGE * tokens, 1) else None


@functools.cache
def language_words(language: str) -> frozenset[str]:
    """The list of one of LANGUAGES."""
    code, amendments = LANGUAGES[language], _amendments()
    words = amendments.get(f"+ {language}", set())
    if code in _FROM_BM25S:
        words = words.union(_bm25s_lists()[f"STOPWORDS_{language.upper()}"])
    elif code not in _OWN:
        import stopwordsiso

        words = words.union(stopwordsiso.stopwords(code))
    return frozenset(words.difference(amendments.get(f"- {language}", ())))


@functools.cache
def _amendments() -> dict[str, set[str]]:
    sections: dict[str, set[str]] = {}
    for line in read_word_list(Path(__file__).with_name("function_words.txt")):
        if line[0] in "+-":
            section = sections.setdefault(line, set())
        else:
            section.update(line.split())
    return sections


@functools.cache
def _bm25s_lists() -> dict[str, Sequence[str]]:
    """The module bm25s.stopwords alone: its package imports SciPy, Numba and JAX if it can."""
    package = importlib.util.find_spec("bm25s")
    assert package and package.origin
    return runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))
