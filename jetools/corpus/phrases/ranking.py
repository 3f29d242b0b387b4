"""Scores runs of words as phrases, and picks the best.

A run's score is NPMI * log(1 + own count). Normalised pointwise mutual information says how
strongly its parts go together; it is taken at the weakest cut, as a phrase must hold everywhere.
The own count leaves out the uses inside a longer run, so "york times" does not ride on "new york
times". Its logarithm keeps rare pairs, whose NPMI is mostly noise, from leading.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jetools.corpus.phrases.candidates import PhraseWords
from jetools.corpus.phrases.ngrams import NO_WORD, Ngrams
from jetools.corpus.settings import USUAL_NPMI, PhraseSettings
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Ids
from jetools.runtime.threads import spans

_ROWS_AT_ONCE = 1 << 12
# A pronoun belongs to a phrase if it follows the rest in this share of its uses.
_NEARLY_ALWAYS = 0.9


class Phrase(NamedTuple):
    """`words` has spaces between them."""

    words: str
    occurrences: int
    score: float


def ranking_bytes(ngrams: int, longest: int) -> int:
    """At the peak: a few copies of the ids, and a dozen columns of counts and scores."""
    return ngrams * (120 + 24 * longest)


class _Index:
    """Finds n-grams by their ids."""

    def __init__(self, ids: Ids) -> None:
        self._width = ids.shape[1]
        keys = self._keys(ids)
        self._order = np.argsort(keys)
        self._sorted = keys[self._order]

    def find(self, ids: Ids) -> Counts:
        """The rows of these n-grams, which must be present."""
        padded = np.full((len(ids), self._width), NO_WORD, np.uint32)
        padded[:, : ids.shape[1]] = ids
        return self._order[np.searchsorted(self._sorted, self._keys(padded))]

    def _keys(self, ids: Ids) -> AnyArray:
        return ids.view(f"V{4 * self._width}")[:, 0]


def rank_phrases(ngrams: Ngrams, words: PhraseWords, settings: PhraseSettings) -> Iterator[Phrase]:
    """Best first; of equal scores, in the order of their words' frequency."""
    ids, counts = ngrams.ids, ngrams.counts
    lengths = (ids != NO_WORD).sum(axis=1)
    npmi, own, stems = _measure(ngrams, lengths, words)
    least = settings.min_npmi
    if least is None:
        least = USUAL_NPMI if settings.top is None else 0.0
    # "Pink Floyd's" is a form of a phrase, not another one.
    possessive = np.array([word.endswith(("'s", "’s")) for word in words.words], bool)
    good = (lengths <= settings.max_words) & (own >= settings.min_count) & (npmi >= least)
    last = ids[np.arange(len(ids)), lengths - 1]
    good &= ~possessive[last] & ~np.isin(last, words.negations)
    good &= ~np.isin(ids[:, 0], words.pronouns)
    good &= ~np.isin(last, words.pronouns) | (counts >= _NEARLY_ALWAYS * stems)
    rows = np.flatnonzero(good)
    scores = npmi[rows] * np.log1p(own[rows])
    order = np.lexsort([*ids[rows].T[::-1], -scores])[: settings.top]
    for span in spans(len(order), _ROWS_AT_ONCE):
        chosen = rows[order[span]]
        columns = ids[chosen].tolist(), counts[chosen].tolist(), scores[order[span]].tolist()
        for row, count, score in zip(*columns, strict=True):
            yield Phrase(" ".join([words.words[k] for k in row if k != NO_WORD]), count, score)


def _measure(ngrams: Ngrams, lengths: Counts, words: PhraseWords) -> tuple[Doubles, Counts, Counts]:
    """Each n-gram's NPMI at its weakest cut, and its count less that of its commonest extension.

    The third array has the count of what comes before the last cut.
    Stop words at a cut belong to neither part, so each part is a word or a counted n-gram.
    """
    ids, counts, index = ngrams.ids, ngrams.counts, _Index(ngrams.ids)
    is_edge = ids < words.edges
    chance, extended = np.zeros(len(ids)), np.zeros(len(ids), np.int64)
    stems = np.zeros_like(extended)

    def part_counts(rows: Counts, part: Ids) -> Counts:
        if part.shape[1] == 1:
            return words.counts[part[:, 0]]
        found = index.find(part)
        np.maximum.at(extended, found, counts[rows])
        return counts[found]

    # The left part ends at the column `last`, and the right one starts at `first`.
    for last, first in itertools.combinations(range(ids.shape[1]), 2):
        cut = is_edge[:, last] & is_edge[:, first] & ~is_edge[:, last + 1 : first].any(axis=1)
        for length in range(first + 1, ids.shape[1] + 1):
            rows = np.flatnonzero(cut & (lengths == length))
            left = part_counts(rows, ids[rows, : last + 1])
            right = part_counts(rows, ids[rows, first:length])
            stems[rows] = left
            chance[rows] = np.maximum(chance[rows], left / words.tokens * right)
    return np.log(counts / chance) / np.log(words.tokens / counts), counts - extended, stems
