"""The words that a phrase may be made of, and those that may only stand inside one."""

import dataclasses
import re
from collections.abc import Collection

import numpy as np

from jetools.corpus.settings import PhraseSettings, stop_lists
from jetools.corpus.tokens.choosing import are_ids, is_code
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.stopwords import LANGUAGES, language_stopwords, read_stopwords
from jetools.runtime.arrays import Counts
from jetools.runtime.messages import note

# Neither a URL, a hashtag or an emoji, nor a token with punctuation attached. A word also has a
# letter: runs with numbers are mostly dates and amounts.
_WORD = re.compile(r"(?!www\.)[^\W_][^_@/ ]*(?<![.,;:!?\"')\]}*…’”»-])")
_LETTER = re.compile(r"[^\W\d_]")
# Function words are the commonest words, so these are enough to tell the language by.
_COMMONEST = 200
# Function words are a third or more of running text. A list that covers far less matches by chance.
_LEAST_COVERAGE = 0.1


@dataclasses.dataclass(frozen=True)
class PhraseWords:
    """The first `edges` of `words` may start or end a phrase. `tokens` is the corpus's size."""

    words: list[str]
    counts: Counts
    edges: int
    tokens: int


def given_stopwords(settings: PhraseSettings, tokenizer: Tokenizer) -> set[str] | None:
    lists = stop_lists(settings.stopwords)
    return set(read_stopwords(lists, tokenizer)) if lists else None


def choose_words(
    words: list[str], counts: Counts, tokens: int, stopwords: Collection[str] | None
) -> PhraseWords:
    """`words` are by falling count. With no `stopwords`, those of the text's language are used."""
    if among_ids := are_ids(words[:_COMMONEST]) and are_ids(words):
        note("the corpus holds ids or codes, and those form no phrases")
    if stopwords is None:
        stopwords = _stopwords_of_language(words[:_COMMONEST], counts, tokens)
    edges, inner = list[int](), list[int]()
    for number, word in enumerate(words):
        if among_ids and is_code(word):
            continue
        if word.isalpha() or (_WORD.fullmatch(word) and _LETTER.search(word)):
            (inner if word in stopwords or word.lower() in stopwords else edges).append(number)
    order = edges + inner
    return PhraseWords([words[k] for k in order], counts[order], len(edges), tokens)


def _stopwords_of_language(words: list[str], counts: Counts, tokens: int) -> set[str]:
    lowered = [word.lower() for word in words]

    def covered(language: str) -> int:
        listed = language_stopwords(language)
        return int(counts[: len(words)] @ np.array([w in listed for w in lowered], np.int64))

    language = max(LANGUAGES, key=covered)
    if covered(language) < _LEAST_COVERAGE * tokens:
        note("no language's stop words fit the text, so any word may start or end a phrase")
        return set()
    note(f"no phrase starts or ends with a stop word of {language}; --stopwords gives others")
    return language_stopwords(language)
