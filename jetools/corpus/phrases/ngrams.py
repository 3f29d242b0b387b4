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
from jetools.runtime.threads import spans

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


def spill_ids(
    text: TokenizedCorpus, words: PhraseWords, longest: int, out: TokenizedCorpus, threads: int
) -> None:
    """Each block as ids, after the ids before it that its n-grams reach back to."""
    table, boundary = IdTable(words.words, keep_unknown=True, mark_breaks=True), len(words.words)

    before = np.full(longest - 1, boundary, np.uint32)

    def encode(block: bytes) -> Ids:
        """Leaves room for the ids before it."""
        ids, ends = table.encode(block)
        return np.insert(ids, np.concatenate([np.zeros(longest - 1, np.int64), ends]), boundary)

    for ids in text.map_blocks(encode, threads, "numbering words"):
        ids[: longest - 1] = before
        before = ids[1 - longest :]
        out.add(out.put(ids.view(np.uint8), []))


def count_ngrams(
    ids: TokenizedCorpus, words: PhraseWords, settings: PhraseSettings, counters: int, tally: Tally
) -> RankedWords:
    """Those seen at least --min-count times. Each is spelt as the bytes of its ids."""
    longest, full = longest_counted(settings), min(settings.min_count, 255)
    sieve = NgramFilter(
        words.edges, len(words.words), longest, paged_zeros(counters, np.uint8), full
    )

    def count(block: bytes) -> None:
        whole = np.frombuffer(block, np.uint32)
        out = np.empty(_IDS_AT_ONCE * sum(range(2, longest + 1)), np.uint32)
        ends = np.empty(_IDS_AT_ONCE * (longest - 1), np.int64)
        for span in spans(len(whole) - (longest - 1), _IDS_AT_ONCE):
            if listed := sieve.frequent(whole[span.start : span.stop + longest - 1], out, ends):
                data = out.view(np.uint8)[: ends[listed - 1]]
                tally.counter().add(WordCounts(data, ends[:listed], np.ones(listed, np.int64)))

    for label, work in (
        ("sifting phrases", lambda block: sieve.sketch(np.frombuffer(block, np.uint32))),
        ("counting phrases", count),
    ):
        for _ in ids.map_blocks(work, tally.threads, label):
            pass
    return tally.ranked(settings.min_count, MAX_WORDS, WordCounts.empty(0, 0))
