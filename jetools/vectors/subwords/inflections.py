"""Lets the forms of a word share what is known of them, while each keeps its form.

Relatives differ only in their endings and are used alike, as "walks" and "walked". Pairs with the
same two endings follow one rule, whose offset is their mean difference. A word borrows each
relative's vector plus the rule's offset: "walked" learns about walking, but stays a past tense.
"""

import numpy as np

from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.spellings import PIECE_WORDS, Postings, Spellings

# Two endings that fewer pairs share are a coincidence, as in "car" and "cargo".
FEWEST_PAIRS = 4
# Only the commonest rules are kept, which bounds the memory of their offsets.
MOST_RULES = 8192
# Pseudo-count that shrinks the offset of a rule with few pairs towards zero.
PSEUDO_COUNT = 2.0
# The most that a word borrows, beside its own weight of 1.
STRENGTH = 0.5
# Offsets are scaled up, as the regression on n-grams has already drawn relatives together, and
# noise shortens the part of a unit vector that shows its form.
OFFSET_SCALE = 3.0


def inflection_bytes(words: int, dim: int) -> int:
    """The relatives, the index of stems or the sorted rules, and the offsets."""
    return words * (12 * _subwords.MOST_RELATIVES + 200) + 4 * dim * min(MOST_RULES, 2 * words)


class Inflections:
    """The relatives and rules among the unit vectors `units`."""

    def __init__(self, spellings: Spellings, units: Floats, threads: int) -> None:
        self._units, shape = units, (len(units), _subwords.MOST_RELATIVES)
        self._relatives, self._rules = np.zeros((2, *shape), np.uint32)
        self._weights = np.zeros(shape, np.float32)
        self._find_relatives(spellings, threads)
        self._offsets = self._mean_offsets(self._number_rules(threads))

    def borrowed(self, words: slice) -> Floats:
        """What to add to these words' unit vectors."""
        own, relatives, rules, weights = self._pairs(words)
        own -= words.start
        weights *= (STRENGTH / (1 + self._weights[words].sum(axis=1)))[own]
        sums = np.zeros_like(self._units[words])
        _subwords.add_rows(sums, own, self._units, relatives, weights)
        _subwords.add_rows(sums, own, self._offsets, rules, OFFSET_SCALE * weights)
        return sums

    def mean(self, values: Floats, trust: Floats, words: slice) -> Floats:
        """For each of these words, the mean of its own and its relatives' rows, by `trust`."""
        own, relatives, _, weights = self._pairs(words)
        own -= words.start
        weights = np.asarray(trust[relatives], np.float32)
        sums = values[words] * trust[words, None]
        _subwords.add_rows(sums, own, values, relatives, weights)
        sums /= np.maximum(trust[words] + np.bincount(own, weights, len(sums)), 1e-9)[:, None]
        return sums

    def _find_relatives(self, spellings: Spellings, threads: int) -> None:
        words = np.flatnonzero(~spellings.has_digit)
        stems = Postings.of(spellings, _subwords.STEMS, words)
        found = (self._relatives, self._rules, self._weights)

        def search(piece: slice) -> None:
            _subwords.find_relatives(spellings, stems, self._units, words[piece], *found)

        list(parallel_map(search, spans(len(words), PIECE_WORDS), threads))

    def _number_rules(self, threads: int) -> int:
        """Replace the rules' hashes by numbers from 0, and drop the pairs of rare rules."""
        hashes, pairs = np.unique(self._rules[self._weights > 0], return_counts=True)
        commonest = np.argsort(-pairs, kind="stable")[:MOST_RULES]
        kept = np.sort(hashes[commonest[pairs[commonest] >= FEWEST_PAIRS]])
        padded = np.append(kept.astype(np.int64), -1)

        def renumber(piece: slice) -> None:
            numbers = np.searchsorted(kept, self._rules[piece])
            self._weights[piece] *= padded[numbers] == self._rules[piece]
            self._rules[piece] = numbers

        list(parallel_map(renumber, spans(len(self._rules), PIECE_WORDS), threads))
        return len(kept)

    def _mean_offsets(self, count: int) -> Floats:
        offsets = np.zeros((count, self._units.shape[1]), np.float32)
        totals = np.full(count, PSEUDO_COUNT)
        for piece in spans(len(self._units), PIECE_WORDS):
            own, relatives, rules, weights = self._pairs(piece)
            _subwords.add_rows(offsets, rules, self._units, own, weights)
            _subwords.add_rows(offsets, rules, self._units, relatives, -weights)
            totals += np.bincount(rules, weights, count)
        offsets /= totals[:, None]
        return offsets

    def _pairs(self, words: slice) -> tuple[Counts, Counts, Counts, Floats]:
        """The word, relative, rule and weight of each pair of these words."""
        used = self._weights[words] > 0
        relatives, rules = (a[words][used].astype(np.int64) for a in (self._relatives, self._rules))
        return np.nonzero(used)[0] + words.start, relatives, rules, self._weights[words][used]
