"""The words that a phrase may be made of, and where in it each may stand."""

import dataclasses
import re

import numpy as np

from jetools.corpus.settings import AUTO, PhraseSettings, stop_lists
from jetools.corpus.tokens.choosing import are_ids, is_code
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.function_words import language_words, text_language
from jetools.corpus.vocabulary.stopwords import StopList, read_stop_list
from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.messages import note

# Neither a URL, a hashtag or an emoji, nor a token with punctuation attached. A word also has a
# letter: runs with numbers are mostly dates and amounts.
_WORD = re.compile(r"(?!www\.)[^\W_][^_@/ ]*(?<![.,;:!?\"')\]}*…’”»-])")
_LETTER = re.compile(r"[^\W\d_]")
# A look at so many of the commonest words spares most texts a look at all of them.
_COMMONEST = 200
# Stop words that may start a phrase: "not working" means the opposite of "working".
_NEGATIONS = frozenset(["not", "nicht", "niet", "inte", "ikke", "não", "не"])
# Stop words that may end a phrase that is hardly ever seen without them, such as "toys r us".
_OBJECT_PRONOUNS = frozenset(["me", "you", "him", "it", "us", "them"])


@dataclasses.dataclass(frozen=True)
class PhraseWords:
    """The first `edges` of `words` may start or end a phrase. `tokens` is the corpus's size.

    Of those, a negation `only_starts` one, and a pronoun `only_ends` one. A word that
    `is_possessive` ends none: "Pink Floyd's" is a form of a phrase, not another one.
    """

    words: list[str]
    counts: Counts
    edges: int
    tokens: int
    only_starts: AnyArray
    only_ends: AnyArray
    is_possessive: AnyArray


def given_stop_list(settings: PhraseSettings, tokenizer: Tokenizer) -> StopList:
    """What --stopwords lists, apart from the function words of the text's own language."""
    return read_stop_list([n for n in stop_lists(settings.stopwords) if n != AUTO], tokenizer)


def choose_words(
    words: list[str], counts: Counts, tokens: int, stop_list: StopList, settings: PhraseSettings
) -> PhraseWords:
    """`words` are by falling count, in a text of so many `tokens`."""
    if among_ids := are_ids(words[:_COMMONEST]) and are_ids(words):
        note("the corpus holds ids or codes, and those form no phrases")
    language = text_language(words, counts, tokens)
    function_words = language_words(language) if language else frozenset()
    stopwords = stop_list.words
    if AUTO in (stop_lists(settings.stopwords) or [AUTO]):
        stopwords = stopwords | function_words
        note(
            f"phrases are cut at the stop words of {language}; --stopwords gives others"
            if language
            else "no language's stop words fit the text, so any word may start or end a phrase"
        )
    # A name that the user has removed must not live on inside a phrase.
    names = {word for word in stop_list.private if language and word.lower() not in function_words}
    edges, inner, negations, pronouns = list[int](), list[int](), list[int](), list[int]()
    for number, word in enumerate(words):
        is_word = word.isalpha() or (_WORD.fullmatch(word) and _LETTER.search(word))
        if not is_word or word in names or (among_ids and is_code(word)):
            continue
        if (lower := word.lower()) in stopwords or word in stopwords:
            if lower not in _NEGATIONS and lower not in _OBJECT_PRONOUNS:
                inner.append(number)
                continue
            (negations if lower in _NEGATIONS else pronouns).append(len(edges))
        edges.append(number)
    order = edges + inner
    chosen = [words[number] for number in order]
    only_starts, only_ends = np.zeros((2, len(edges)), np.bool_)
    only_starts[negations] = only_ends[pronouns] = True
    possessive = np.array([word.endswith(("'s", "’s")) for word in chosen], np.bool_)
    return PhraseWords(
        chosen, counts[order], len(edges), tokens, only_starts, only_ends, possessive
    )
