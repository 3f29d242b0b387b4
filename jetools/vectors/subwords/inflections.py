"""Lets the forms of a word share what is known of them, while each keeps its form.

Relatives differ only in their endings and are used alike, as "walks" and "walked". Pairs with the
same two endings follow one rule, whose offset is their mean difference. A word borrows each
relative's vector plus the rule's offset: "walked" learns about walking, but stays a past tense.
"""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.spellings import PIECE_WORDS, Postings, Spellings

# Two endings that fewer pairs share are a coincidence, as in "car" and "cargo".
FEWEST_PAIRS = 4
# Only the commonest rules are kept, which bounds the memory of their offsets.
MOST_RULES = 8192
# Pseudo-count that shrinks the offset of a rule with few pairs towards zero.
PSEUDO_COUNT = 2.0
# The most that a frequent word borrows, beside its own weight of 1. A rare word's own vector is
# mostly noise, so it borrows up to RARE_STRENGTH more, and half of that at RARE_COUNT uses.
STRENGTH, RARE_STRENGTH, RARE_COUNT = 0.5, 2.0, 10.0
# Offsets are scaled up, as the regression on n-grams has already drawn relatives together, and
# noise shortens the part of a unit vector that shows its form.
OFFSET_SCALE = 3.0
# The rules are dealt out among this many tasks. It affects only speed.
OFFSET_TASKS = 32


def inflection_bytes(words: int, dim: int) -> int:
    """The relatives, the index of stems or the sorted rules, and the offsets."""
    return words * (12 * _subwords.MOST_RELATIVES + 200) + 4 * dim * min(MOST_RULES, 2 * words)


class Inflections:
    """The `relatives` of each of the unit vectors `units`, with their `rules` and `weights`."""

    def __init__(self, spellings: Spellings, units: Floats, threads: int) -> None:
        self.units, shape = units, (len(units), _subwords.MOST_RELATIVES)
        self.relatives, self.rules = np.zeros((2, *shape), np.uint32)
        self.weights = np.zeros(shape, np.float32)
        self._find_relatives(spellings, threads)
        pairs, starts = self._number_rules()
        self._offsets = np.zeros((len(starts), units.shape[1]), np.float32)

        def average(task: int) -> None:
            rules = np.arange(task, len(starts) - 1, OFFSET_TASKS)
            _subwords.mean_offsets(self, pairs, starts, PSEUDO_COUNT, self._offsets, rules)

        list(parallel_map(average, range(OFFSET_TASKS), threads))

    def with_borrowed(self, words: Counts, counts: AnyArray) -> Floats:
        """These words' unit vectors, plus what they borrow. `counts` has every word's uses."""
        strengths = STRENGTH + RARE_STRENGTH * RARE_COUNT / (RARE_COUNT + counts[words])
        rows = self.units[words]
        _subwords.borrow(
            self, self._offsets, strengths.astype(np.float32), OFFSET_SCALE, words, rows
        )
        return rows

    def mean(self, values: Floats, trust: Floats, words: slice) -> Floats:
        """For each of these words, the mean of its own and its relatives' rows, by `trust`."""
        sums, totals = values[words] * trust[words, None], trust[words].copy()
        for relatives, weights in zip(self.relatives[words].T, self.weights[words].T, strict=True):
            trusted = trust[relatives] * (weights > 0)
            sums += values[relatives] * trusted[:, None]
            totals += trusted
        return np.asarray(sums / np.maximum(totals, 1e-9)[:, None])

    def _find_relatives(self, spellings: Spellings, threads: int) -> None:
        words = np.flatnonzero(~spellings.has_digit)
        stems = Postings.of(spellings, _subwords.STEMS, words, threads)
        # Words that start alike have the same candidates, whose rows then stay in the cache.
        firsts = spellings.letters.take(
            spellings.starts[words] + np.arange(2)[:, None], mode="clip"
        )
        words = words[np.argsort((firsts[0] << 8 ^ firsts[1]).astype(np.uint16), kind="stable")]

        def search(piece: slice) -> None:
            _subwords.find_relatives(self, spellings, stems, words[piece])

        list(parallel_map(search, spans(len(words), PIECE_WORDS // 4), threads))

    def _number_rules(self) -> tuple[Counts, Counts]:
        """Replaces the rules' hashes by numbers from 0, and drops the pairs of rare rules.

        Returns the places of the pairs that are left, rule after rule, and where each rule starts.
        """
        rules, weights = self.rules.reshape(-1), self.weights.reshape(-1)
        pairs = np.flatnonzero(weights)
        entries = np.sort(rules[pairs].astype(np.int64) << 31 | pairs)
        pairs = entries & (1 << 31) - 1
        sizes = np.diff(np.flatnonzero(np.diff(entries >> 31, prepend=-1, append=-1)))
        common = np.flatnonzero(sizes >= FEWEST_PAIRS)
        kept = np.zeros(len(sizes), np.bool_)
        kept[common[np.argsort(-sizes[common], kind="stable")[:MOST_RULES]]] = True
        stays, sizes = np.repeat(kept, sizes), sizes[kept]
        weights[pairs[~stays]] = 0
        rules[pairs[stays]] = np.repeat(np.arange(len(sizes)), sizes)
        return pairs[stays], np.concatenate([[0], np.cumsum(sizes)])
