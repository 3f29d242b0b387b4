"""Sums and ranks word counts exactly within a memory budget, spilling what does not fit.

A full hash table is split by hash into parts. All the counts of a word land in the same part, so
the parts are summed one by one, on all threads; a part that is still too large is split again.
"""

import bisect
import contextlib
import dataclasses
import threading
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import CountTable
from jetools.runtime.arrays import AnyArray
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map

# Ranked words are stored and merged in pieces of this size.
PIECE_BYTES = 1 << 17
# Ranking holds its input, a joined copy, the sort keys twice, and its output.
_RANKING_COPIES = 7


@dataclasses.dataclass(frozen=True, slots=True)
class _Spilled:
    """Where a `WordCounts` is in the spill file. `size` is the bytes of its words' text."""

    offset: int
    words: int
    size: int

    def __len__(self) -> int:
        return self.words


Stored = WordCounts | _Spilled


class WordCountStore(contextlib.ExitStack):
    """Keeps lists of words in memory up to `budget` bytes, and the rest in one spill file."""

    def __init__(self, budget: int, resources: Resources) -> None:
        super().__init__()
        self._room = budget
        self._file = self.enter_context(SpillFile(resources))
        self._lock = threading.Lock()

    def put(self, parts: list[WordCounts]) -> list[Stored]:
        """All or none stay in memory, since the parts may be views of the same arrays."""
        size = sum(part.nbytes for part in parts)
        with self._lock:
            if size <= self._room:
                self._room -= size
                return list(parts)
        stored: list[Stored] = []
        offset = self._file.reserve(size)
        for part in parts:
            stored.append(_Spilled(offset, len(part), len(part.data)))
            for array in (part.data, part.ends, part.counts):
                self._file.write(offset, array)
                offset += array.nbytes
        return stored

    def get(self, stored: Stored) -> WordCounts:
        if isinstance(stored, WordCounts):
            return stored
        part, offset = WordCounts.empty(stored.words, stored.size), stored.offset
        for array in (part.data, part.ends, part.counts):
            self._file.read(offset, array)
            offset += array.nbytes
        return part


class ThreadCounter:
    """One thread's running counts. `runs` has the parts of each table that filled up.

    `depth` is how often these words have been split. It seeds the hash, so that the words of
    one part spread out when they are split again.
    """

    def __init__(self, store: WordCountStore, table_bytes: int, parts: int, depth: int = 0) -> None:
        self._store, self._table_bytes, self._parts, self._depth = store, table_bytes, parts, depth
        self.table = CountTable(table_bytes, depth)
        self.runs: list[list[Stored]] = []

    def count(self, text: bytes | AnyArray) -> int:
        at, total = self.table.count(text, 0)
        while at < len(text):
            self.flush()
            at, tokens = self.table.count(text, at)
            total += tokens
        return total

    def add(self, words: WordCounts) -> None:
        at = 0
        while (at := self.table.add(words, at)) < len(words):
            self.flush()

    def flush(self) -> list[list[Stored]]:
        parts = self.table.export(self._parts)
        self.table = CountTable(self._table_bytes, self._depth)
        self.runs.append(self._store.put(parts))
        return self.runs


@dataclasses.dataclass(frozen=True)
class RankedWords:
    """The result of a tally, which may be larger than memory. Iterating gives it in pieces.

    `distinct` is the number of words seen, and `left_out` how many of them were to be left out.
    """

    store: WordCountStore
    pieces: list[Stored]
    distinct: int
    left_out: int

    def __len__(self) -> int:
        return sum(map(len, self.pieces))

    def __iter__(self) -> Iterator[WordCounts]:
        return map(self.store.get, self.pieces)

    def where(self, keep: Callable[[str], bool], most: int) -> "RankedWords":
        """The first `most` of the words that pass `keep`."""
        pieces: list[Stored] = []
        for piece in self:
            if most <= 0:
                break
            if kept := piece.where(np.fromiter(map(keep, piece.words()), bool)).between(0, most):
                pieces += self.store.put([kept])
                most -= len(kept)
        return dataclasses.replace(self, pieces=pieces)

    def after(self, first: WordCounts) -> "RankedWords":
        """These words behind `first`, whatever their counts."""
        return dataclasses.replace(self, pieces=[*first.pieces(PIECE_BYTES), *self.pieces])


class Tally(contextlib.ExitStack):
    """Feed it from up to `threads` threads through `counter()`, then call `ranked` once."""

    def __init__(self, budget: int, threads: int, resources: Resources) -> None:
        super().__init__()
        self._store = self.enter_context(WordCountStore(budget // 4, resources))
        self.threads = threads
        # Half of the budget is for tables, and for their copies when they grow or are exported.
        self._table_bytes = budget // (4 * threads)
        self._ranking_bytes = budget // (4 * _RANKING_COPIES)
        # A power of two, with at least two parts for each thread to sum.
        self._parts = max(32, 1 << (2 * threads - 1).bit_length())
        self._counters: dict[int, ThreadCounter] = {}

    def counter(self) -> ThreadCounter:
        thread = threading.get_ident()
        if thread not in self._counters:
            self._counters[thread] = ThreadCounter(self._store, self._table_bytes, self._parts)
        return self._counters[thread]

    def ranked(self, min_count: int, most: int, left_out: WordCounts) -> RankedWords:
        """The `most` most frequent words seen at least `min_count` times."""
        flushed = parallel_map(ThreadCounter.flush, self._counters.values(), self.threads)
        runs = [run for runs in flushed for run in runs]
        self._counters.clear()

        def summed(part: tuple[Stored, ...]) -> list[tuple[Stored, int, int]]:
            return list(self._sum(part, 1, min_count, left_out))

        parts = parallel_map(summed, zip(*runs, strict=True), self.threads)
        sums = [one for part in parts for one in part]
        pieces = self._rank([words for words, _, _ in sums], most)
        distinct, matched = sum(one[1] for one in sums), sum(one[2] for one in sums)
        return RankedWords(self._store, pieces, distinct, matched)

    def _sum(
        self, part: tuple[Stored, ...], depth: int, min_count: int, left_out: WordCounts
    ) -> Iterator[tuple[Stored, int, int]]:
        counter = ThreadCounter(self._store, self._table_bytes, self._parts, depth)
        for stored in part:
            counter.add(self._store.get(stored))
        if not counter.runs:
            matched = counter.table.forget(left_out)
            [stored] = self._store.put(counter.table.export(1, min_count))
            yield stored, len(counter.table), matched
            return
        for smaller in zip(*counter.flush(), strict=True):
            yield from self._sum(smaller, depth + 1, min_count, left_out)

    def _rank(self, sums: list[Stored], most: int) -> list[Stored]:
        """An external merge sort by falling count, which keeps the first `most` words."""
        pieces = (piece for stored in sums for piece in self._store.get(stored).pieces(PIECE_BYTES))
        runs = [
            self._store.put(list(batch.ranked().between(0, most).pieces(PIECE_BYTES)))
            for batch in _batches(pieces, self._ranking_bytes)
        ]
        fan_in = max(2, self._ranking_bytes // PIECE_BYTES)
        while len(runs) > 1:
            groups = (runs[first : first + fan_in] for first in range(0, len(runs), fan_in))
            runs = [list(self._merge(group, most)) for group in groups]
        return runs[0] if runs else []

    def _merge(self, runs: list[list[Stored]], most: int) -> Iterator[Stored]:
        readers = [map(self._store.get, run) for run in runs]
        heads = {reader: head for reader in readers if (head := next(reader, None))}
        while heads and most > 0:
            # No word still unread can come before the earliest of the heads' last words.
            bound = min(head.rank(len(head) - 1) for head in heads.values())
            ready = []
            for reader, head in list(heads.items()):
                cut = bisect.bisect_right(range(len(head)), bound, key=head.rank)
                ready.append(head.between(0, cut))
                if rest := head.between(cut, len(head)) or next(reader, None):
                    heads[reader] = rest
                else:
                    del heads[reader]
            merged = WordCounts.joined(ready).ranked().between(0, most)
            most -= len(merged)
            yield from self._store.put(list(merged.pieces(PIECE_BYTES)))


def _batches(pieces: Iterable[WordCounts], size: int) -> Iterator[WordCounts]:
    batch: list[WordCounts] = []
    held = 0
    for piece in pieces:
        batch.append(piece)
        held += piece.nbytes
        if held >= size:
            yield WordCounts.joined(batch)
            batch, held = [], 0
    if batch:
        yield WordCounts.joined(batch)
