"""Names a topic by a few of its top words, in a form that can head a chart."""

import functools
import re
import string
from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.function_words import function_words
from jetools.runtime.arrays import AnyArray, Counts
from jetools.ste.model import SteModel

# So many terms are enough to tell topics apart in a legend. They are chosen among the top words.
NAME_TERMS = 3
CANDIDATE_WORDS = 20
# Words that reverse the meaning of the next one, in the languages of most reviews and surveys.
_NEGATIONS = """not no never cannot can't cant don't dont doesn't doesnt didn't won't isn't
    nicht kein keine niet geen inte ikke pas non não nunca nie не нет tidak không"""
NEGATIONS = frozenset(_NEGATIONS.split())


class TopicNamer:
    """Makes names that hold no function word, repeat no stem, and keep a word's usual negation."""

    def __init__(self, model: SteModel) -> None:
        self._model, vocabulary = model, model.vocabulary
        self._words, self._holds_ids = vocabulary.words, vocabulary.holds_ids
        self._function_words = function_words(vocabulary.words, vocabulary.counts)
        if self._function_words:
            # In prose, a lone letter is a slip or an abbreviation that names nothing.
            self._function_words |= {*NEGATIONS, *string.ascii_lowercase}
        self._taken: set[str] = set()

    def name(self, members: list[int], top: Counts, uses: AnyArray) -> str:
        """A name that no earlier call gave, for a topic that has so many `uses` of its `top` words.

        `members` are the model's topics that make it up.
        """
        terms: list[str] = []
        used: list[str] = []
        for word, count in zip(top.tolist(), uses.tolist(), strict=True):
            parts = [self._words[word]] if self._holds_ids else self._words[word].split("_")
            content = [part.lower() for part in parts if part.lower() not in self._function_words]
            if self._function_words:
                content = [part for part in content if any(map(str.isalpha, part))]
            if not any(content) or any(_share_a_stem(a, b) for a in content for b in used):
                continue
            used += content
            terms.append(" ".join(filter(None, [self._negation(members, word, count), *parts])))
            if len(terms) >= NAME_TERMS and ", ".join(terms) not in self._taken:
                break
        name = ", ".join(terms)
        if not name or name in self._taken:
            name = f"topic {members[0]}"
        self._taken.add(name)
        return name

    def _negation(self, members: list[int], word: int, uses: float) -> str:
        """The commonest negation before the word, if most of its uses in the topic follow one."""
        rows = self._negated[self._negated[:, 1] == word]
        rows = rows[np.isin(rows[:, 2], members)] if len(rows) else rows
        if 2 * rows[:, 3].sum() <= uses * self._sampled:
            return ""
        return self._words[int(rows[rows[:, 3].argmax(), 0])]

    @functools.cached_property
    def _negated(self) -> Counts:
        table = self._model.bigrams.table
        return table[starts_with_negation(self._words, table[:, 0])].astype(np.int64)

    @functools.cached_property
    def _sampled(self) -> float:
        """The part of the text in which bigrams were counted, at the least.

        Rare bigrams are not stored, so the word that the bigrams cover best shows it.
        """
        table, totals = self._model.bigrams.table, self._model.usage.word_totals
        common = np.argsort(-totals, kind="stable")[:100]
        covered = np.bincount(table[:, 1], table[:, 3], len(totals))[common]
        return float(np.clip((covered / np.maximum(totals[common], 1)).max(), 1e-9, 1))


def starts_with_negation(words: Sequence[str], firsts: AnyArray) -> AnyArray:
    """Flags the bigrams whose `firsts`, which are ids, are negations."""
    flags = np.bincount(firsts, minlength=len(words)) > 0
    flags[flags] = [words[word].lower() in NEGATIONS for word in np.flatnonzero(flags).tolist()]
    return flags[firsts]


def _share_a_stem(first: str, second: str) -> bool:
    """Whether the shorter word, but for an ending of up to two letters, starts the other.

    That serves any language that inflects by endings. A false match only passes over one word.
    """
    if first == second or re.search(r"\d", first + second):
        return first == second
    stem = max(3, min(len(first), len(second)) - 2)
    return first[:stem] == second[:stem]
