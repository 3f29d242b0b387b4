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
from jetools.runtime.threads import parallel_map, spans

_ROWS_AT_ONCE = 1 << 12
_MEASURED_AT_ONCE = 1 << 15
# 2^64 over the golden ratio, whose bits are evenly mixed.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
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
    """Finds n-grams by a 64-bit hash of their ids, which sorts far faster than the ids do."""

    def __init__(self, ids: Ids) -> None:
        self._width, self._seed = ids.shape[1], 0
        while True:
            keys = self._keys(ids)
            self._order = np.argsort(keys)
            self._sorted = keys[self._order]
            if (self._sorted[1:] != self._sorted[:-1]).all():
                break
            self._seed += 1

    def find(self, ids: Ids) -> Counts:
        """The rows of these n-grams, which must be present."""
        return self._order[np.searchsorted(self._sorted, self._keys(ids))]

    def _keys(self, ids: Ids) -> AnyArray:
        keys = np.full(len(ids), self._seed, np.uint64)
        for column in range(self._width):
            keys ^= ids[:, column] if column < ids.shape[1] else np.uint32(NO_WORD)
            keys *= _MIXER
            keys ^= keys >> np.uint64(32)
        return keys


def rank_phrases(
    ngrams: Ngrams, words: PhraseWords, settings: PhraseSettings, threads: int
) -> Iterator[Phrase]:
    """Best first; of equal scores, in the order of their words' frequency."""
    ids, counts = ngrams.ids, ngrams.counts
    lengths = (ids != NO_WORD).sum(axis=1)
    npmi, own, stems = _measure(ngrams, lengths, words, threads)
    least = settings.min_npmi
    if least is None:
        least = USUAL_NPMI if settings.top is None else 0.0
    good = (lengths <= settings.max_words) & (own >= settings.min_count) & (npmi >= least)
    rows = np.flatnonzero(good)
    first, last = ids[rows, 0], ids[rows, lengths[rows] - 1]
    is_bound = counts[rows] >= _NEARLY_ALWAYS * stems[rows]
    may_end = ~words.only_starts[last] & (is_bound | ~words.only_ends[last])
    rows = rows[may_end & ~words.only_ends[first] & ~words.is_possessive[last]]
    scores = npmi[rows] * np.log1p(own[rows])
    order = np.lexsort([*ids[rows].T[::-1], -scores])[: settings.top]
    for span in spans(len(order), _ROWS_AT_ONCE):
        chosen = rows[order[span]]
        columns = ids[chosen].tolist(), counts[chosen].tolist(), scores[order[span]].tolist()
        for row, count, score in zip(*columns, strict=True):
            yield Phrase(" ".join([words.words[k] for k in row if k != NO_WORD]), count, score)


def _measure(
    ngrams: Ngrams, lengths: Counts, words: PhraseWords, threads: int
) -> tuple[Doubles, Counts, Counts]:
    """Each n-gram's NPMI at its weakest cut, and its count less that of its commonest extension.

    The third array has the count of what comes before the last cut. Stop words at a cut belong to
    neither part, so each part is a word or a counted n-gram.
    """
    index, width = _Index(ngrams.ids), ngrams.ids.shape[1]
    chance, (stems, extended) = np.zeros(len(lengths)), np.zeros((2, len(lengths)), np.int64)

    def cut_up(span: slice) -> list[tuple[Counts, Counts]]:
        """Fills in the span's chance and stems. Returns its parts' rows, with its own counts."""
        ids, parts = ngrams.ids[span], []
        is_edge = ids < words.edges

        def part_counts(rows: Counts, part: Ids) -> Counts:
            if part.shape[1] == 1:
                return words.counts[part[:, 0]]
            parts.append((found := index.find(part), ngrams.counts[span][rows]))
            return ngrams.counts[found]

        # The left part ends at the column `last`, and the right one starts at `first`.
        for last, first in itertools.combinations(range(width), 2):
            cut = is_edge[:, last] & is_edge[:, first] & ~is_edge[:, last + 1 : first].any(axis=1)
            for length in range(first + 1, width + 1):
                rows = np.flatnonzero(cut & (lengths[span] == length))
                stems[span][rows] = left = part_counts(rows, ids[rows, : last + 1])
                right = part_counts(rows, ids[rows, first:length])
                chance[span][rows] = np.maximum(chance[span][rows], left / words.tokens * right)
        return parts

    for parts in parallel_map(cut_up, spans(len(lengths), _MEASURED_AT_ONCE), threads):
        for found, counts in parts:
            np.maximum.at(extended, found, counts)
    npmi = np.log(ngrams.counts / chance) / np.log(words.tokens / ngrams.counts)
    return npmi, ngrams.counts - extended, stems
