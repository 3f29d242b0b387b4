"""Hash tables of words: one that counts within a size, and one that gives word ids."""

import itertools
from collections.abc import Sequence

import numpy as np

from jetools.corpus import _text
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.formats.decoding import count_lines
from jetools.runtime.arrays import AnyArray, Counts, Ids, paged_zeros
from jetools.runtime.simd import active_build

# The size of a slot in csrc/text/word_table.h.
SLOT_BYTES = 24
_FEWEST_SLOTS = 64
_FIRST_SLOTS = 1 << 14
_FIRST_ARENA_BYTES = 1 << 14
# A word too long for its slot goes in the arena, after a length of so many bytes.
_LENGTH_BYTES = 8


def _seed(level: int) -> int:
    return (0xA0761D6478BD64FF + level * 0xE7037ED1A0B428DB) % 2**64


def _power_of_two(at_least: int) -> int:
    return 1 << (max(at_least, _FEWEST_SLOTS) - 1).bit_length()


class CountTable:
    """Grows up to `limit` bytes; then `count` and `add` stop short and say where.

    `level` seeds the hash. A table is split into parts by hash, so the words of one part would all
    collide in a second table with the same seed.
    """

    def __init__(self, limit: int, level: int, expected_words: int = _FIRST_SLOTS // 2) -> None:
        self._limit = limit
        self._table = _text.Table(_seed(level))
        self._arena = np.empty(0, np.uint8)
        self._resize_arena(_FIRST_ARENA_BYTES)
        self._resize_slots(_power_of_two(min(2 * expected_words, limit // (4 * SLOT_BYTES))))

    def __len__(self) -> int:
        return self._table.used

    def count(self, text: bytes | AnyArray, start: int) -> tuple[int, int]:
        """Count the tokens from byte `start`. Returns where it stopped, and how many."""
        total = 0
        while True:
            start, tokens = self._table.count(active_build(), text, start)
            total += tokens
            if start == len(text) or not self._grow():
                return start, total

    def add(self, words: WordCounts, start: int) -> int:
        while (start := self._table.add(words, start, True)) < len(words) and self._grow():
            pass
        return start

    def forget(self, words: WordCounts) -> int:
        """Returns how many of the words had been counted."""
        return self._table.forget(words)

    def export(self, parts: int = 1, min_count: int = 1) -> list[WordCounts]:
        """The words, partitioned by hash into `parts`, a power of two."""
        least = max(min_count, 1)
        sizes = np.zeros((2, parts + 1), np.int64)
        self._table.export(least, sizes[0, 1:], sizes[1, 1:], None)
        cursors = np.cumsum(sizes, axis=1)
        bounds = cursors[0].tolist()
        out = WordCounts.empty(*cursors[:, -1])
        self._table.export(least, cursors[0, :-1], cursors[1, :-1], out)
        return [out.between(first, last) for first, last in itertools.pairwise(bounds)]

    def _grow(self) -> bool:
        slot_bytes, arena_bytes = self._capacity * SLOT_BYTES, len(self._arena)
        if len(self) < self._most_used:
            # An empty table must take any one word, or counting could never go on.
            if len(self) and slot_bytes + 2 * arena_bytes > self._limit:
                return False
            self._resize_arena(2 * arena_bytes)
            return True
        for factor in (4, 2) if self._capacity < 1 << 20 else (2,):
            if factor * slot_bytes + arena_bytes <= self._limit:
                self._resize_slots(factor * self._capacity)
                return True
        return False

    def _resize_slots(self, capacity: int) -> None:
        self._capacity, self._most_used = capacity, capacity * 5 // 8
        self._table.move_slots(paged_zeros(capacity * SLOT_BYTES, np.uint8), self._most_used)

    def _resize_arena(self, size: int) -> None:
        arena, used = paged_zeros(size, np.uint8), self._table.arena_used
        arena[:used] = self._arena[:used]
        self._arena = arena
        self._table.set_arena(arena)


def fixed_table(words: WordCounts) -> _text.Table:
    """A table to look words up in. Their values must be positive; a repeat keeps its first."""
    table = _text.Table(_seed(0))
    capacity = _power_of_two(2 * len(words))
    table.move_slots(paged_zeros(capacity * SLOT_BYTES, np.uint8), len(words))
    table.set_arena(paged_zeros(len(words.data) + _LENGTH_BYTES * len(words), np.uint8))
    table.add(words, 0, False)
    return table


class IdTable:
    """Turns text into the ids of its known tokens. Any number of threads may share one."""

    def __init__(
        self,
        words: Sequence[str],
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        own_mark: bool = False,
    ) -> None:
        """Unknown words get `len(words)`. So do breaks, or one more if they have their own mark."""
        self._unknown = len(words) if keep_unknown else -1
        self._mark = len(words) + own_mark if keep_unknown and mark_breaks else -1
        self._table = fixed_table(
            WordCounts.of(words, np.arange(1, len(words) + 1, dtype=np.int64))
        )

    @staticmethod
    def memory(words: int) -> int:
        """Bytes at the peak, for words of ordinary length."""
        return _power_of_two(2 * words) * SLOT_BYTES + 44 * words

    def encode(self, text: bytes | AnyArray) -> tuple[Ids, Counts]:
        """The ids, and how many of them come before each LF."""
        ids = np.empty(len(text) // (1 if self._mark >= 0 else 2) + 1, np.uint32)
        ends = np.empty(count_lines(text), np.int64)
        size = self._table.encode(active_build(), text, self._unknown, self._mark, ids, ends)
        # Callers keep batches, and a slice would keep the whole worst-case buffer.
        return ids[:size].copy(), ends
