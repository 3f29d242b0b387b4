"""Counts the runs of words that could be phrases, exactly and within a memory budget."""

import dataclasses
import threading

import numpy as np

from jetools.corpus.phrases._ngrams import NgramFilter
from jetools.corpus.phrases.candidates import PhraseWords
from jetools.corpus.settings import MAX_WORDS, PhraseSettings
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.tally import RankedWords, Tally
from jetools.runtime.arrays import Counts, Ids, paged_zeros
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans

# Fills a row of `Ngrams.ids` after its last word.
NO_WORD = 2**32 - 1
# Prose has a link (see csrc/text/ngrams.h) to every two or three tokens. With about a counter for
# each, few rare ones get through.
TOKENS_PER_COUNTER = 3
# Bounds the list of n-grams that a thread holds.
_LISTED_AT_ONCE = 1 << 16


@dataclasses.dataclass(frozen=True)
class Ngrams:
    """A row of word ids for each n-gram."""

    ids: Ids
    counts: Counts

    @classmethod
    def unpack(cls, counted: RankedWords, longest: int) -> "Ngrams":
        whole = WordCounts.joined(list(counted))
        lengths = np.diff(whole.ends, prepend=0) // 4
        ids = np.full((len(whole), longest), NO_WORD, np.uint32)
        ids[np.arange(longest) < lengths[:, None]] = whole.data.view(np.uint32)
        return cls(ids, whole.counts)


def longest_counted(settings: PhraseSettings) -> int:
    """One word more than a phrase has, which shows when a run is only part of a longer one."""
    return settings.max_words + 1


class NgramCounter(SpillFile):
    """Call `sift` with the text, and then `count`. In between it holds the text as ids.

    The sieve has so many `counters`, and up to `room` bytes of ids stay in memory.
    """

    def __init__(
        self,
        words: PhraseWords,
        settings: PhraseSettings,
        counters: int,
        room: int,
        resources: Resources,
    ) -> None:
        super().__init__(resources)
        self._words, self._min_count, self._room = words, settings.min_count, room
        self._longest, full = longest_counted(settings), min(settings.min_count, 255)
        self._sieve = NgramFilter(
            words.edges, len(words.words), self._longest, paged_zeros(counters, np.uint8), full
        )
        # For each block, the ids before it that its n-grams reach back to, and its own ids.
        self._blocks: list[tuple[Ids, Ids | slice]] = []
        self._holding = threading.Lock()

    def __enter__(self) -> "NgramCounter":
        return self

    def sift(self, text: TokenizedCorpus, threads: int) -> None:
        """Numbers the words of `text`, and notes which links between them are frequent."""
        table = IdTable(self._words.words, keep_unknown=True, mark_breaks=True)
        boundary, reach = len(self._words.words), self._longest - 1

        def number(block: bytes) -> tuple[Ids, Ids, Ids | slice]:
            unbroken, ends = table.encode(block)
            ids = np.insert(unbroken, ends, boundary)
            self._sieve.sketch(ids)
            return ids[:reach].copy(), ids[-reach:].copy(), self._keep(ids)

        before = np.full(reach, boundary, np.uint32)
        for start, end, kept in text.map_blocks(number, threads, "sifting phrases"):
            self._sieve.sketch(np.concatenate([before, start]))
            self._blocks.append((before, kept))
            before = np.concatenate([before, end])[-reach:]

    def count(self, tally: Tally) -> RankedWords:
        """The n-grams seen at least --min-count times. Each is spelt as the bytes of its ids."""
        reach = self._longest - 1
        scratch = threading.local()

        def count(block: tuple[Ids, Ids | slice]) -> None:
            ids = np.concatenate([block[0], self._get(block[1])])
            if not hasattr(scratch, "out"):
                scratch.out = np.empty(_LISTED_AT_ONCE * self._longest, np.uint32)
                scratch.ends, scratch.ones = np.ones((2, _LISTED_AT_ONCE), np.int64)
            # An id ends at most `reach` n-grams, so those of a span fit.
            for span in spans(len(ids) - reach, max(_LISTED_AT_ONCE // reach, 1)):
                piece = ids[span.start : span.stop + reach]
                if listed := self._sieve.frequent(piece, scratch.out, scratch.ends):
                    data = scratch.out.view(np.uint8)[: scratch.ends[listed - 1]]
                    found = WordCounts(data, scratch.ends[:listed], scratch.ones[:listed])
                    tally.counter().add(found)

        with Progress("counting phrases", len(self._blocks), "blocks") as progress:
            for _ in parallel_map(count, self._blocks, tally.threads):
                progress.advance(1)
        self._blocks.clear()
        return tally.ranked(self._min_count, MAX_WORDS, WordCounts.empty(0, 0))

    def _keep(self, ids: Ids) -> Ids | slice:
        with self._holding:
            if ids.nbytes <= self._room:
                self._room -= ids.nbytes
                return ids
        return slice(offset := self.append(ids), offset + ids.nbytes)

    def _get(self, kept: Ids | slice) -> Ids:
        if not isinstance(kept, slice):
            return kept
        self.read(kept.start, ids := np.empty((kept.stop - kept.start) // 4, np.uint32))
        return ids
