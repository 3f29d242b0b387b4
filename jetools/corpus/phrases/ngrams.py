"""Counts the runs of words that could be phrases, exactly and within a memory budget."""

import dataclasses

import numpy as np

from jetools.corpus.phrases._ngrams import NgramFilter
from jetools.corpus.phrases.candidates import PhraseWords
from jetools.corpus.settings import MAX_WORDS, PhraseSettings
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.tally import RankedWords, Tally
from jetools.runtime.arrays import Counts, Ids, paged_zeros
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map, spans

# Fills a row of `Ngrams.ids` after its last word.
NO_WORD = 2**32 - 1
# Prose has a link (see csrc/text/ngrams.h) to every two or three tokens. With about a counter for
# each, few rare ones get through.
TOKENS_PER_COUNTER = 3
# Bounds the list of n-grams that a thread holds.
_IDS_AT_ONCE = 1 << 14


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


def count_ngrams(
    text: TokenizedCorpus,
    words: PhraseWords,
    settings: PhraseSettings,
    counters: int,
    threads: int,
    tally: Tally,
) -> RankedWords:
    """Those seen at least --min-count times. Each is spelt as the bytes of its ids.

    A first pass, on `threads` threads, turns `text` into ids and fills a sieve of so many
    `counters`. The second counts what passes the sieve in `tally`.
    """
    longest, boundary = longest_counted(settings), len(words.words)
    reach, full = longest - 1, min(settings.min_count, 255)
    sieve = NgramFilter(words.edges, boundary, longest, paged_zeros(counters, np.uint8), full)
    table = IdTable(words.words, keep_unknown=True, mark_breaks=True)
    # For each block, the ids before it that its n-grams reach back to.
    before = [np.full(reach, boundary, np.uint32)]

    def encode(block: bytes) -> tuple[Ids, Counts]:
        ids, ends = table.encode(block)
        return np.insert(ids, ends, boundary), ends

    def sift(block: int) -> tuple[Ids, Ids]:
        sieve.sketch(ids := text.ids(block, encode)[0])
        return ids[:reach].copy(), ids[-reach:].copy()

    def count(block: int) -> None:
        ids = np.concatenate([before[block], text.ids(block, encode)[0]])
        out = np.empty(_IDS_AT_ONCE * sum(range(2, longest + 1)), np.uint32)
        ends = np.empty(_IDS_AT_ONCE * reach, np.int64)
        for span in spans(len(ids) - reach, _IDS_AT_ONCE):
            if listed := sieve.frequent(ids[span.start : span.stop + reach], out, ends):
                data = out.view(np.uint8)[: ends[listed - 1]]
                tally.counter().add(WordCounts(data, ends[:listed], np.ones(listed, np.int64)))

    blocks = range(len(text.blocks))
    with Progress("counting phrases", 2 * len(blocks), "blocks") as progress:
        for start, end in parallel_map(sift, blocks, threads):
            sieve.sketch(np.concatenate([before[-1], start]))
            before.append(np.concatenate([before[-1], end])[-reach:])
            progress.advance(1)
        for _ in parallel_map(count, blocks, tally.threads):
            progress.advance(1)
    text.close()
    return tally.ranked(settings.min_count, MAX_WORDS, WordCounts.empty(0, 0))
