"""How often each topic uses each word and each frequent bigram."""

import dataclasses
import functools
from collections.abc import Iterable

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, Ids
from jetools.runtime.threads import parallel_map
from jetools.ste.core.parameters import WordTopics

# A pair that is under both an expected count of 1 and this share of its word is dropped, which
# keeps the table sparse.
NEGLIGIBLE_SHARE = 0.01
# Most bigrams are rarer than this; they would fill the file, and say little about a topic.
MIN_BIGRAM_COUNT = 6
# Two ids and a topic fill one 64-bit sort key. Bigrams with an id of 2^26 or more are left out.
WORD_BITS, TOPIC_BITS = 26, 12
SMALLEST_PARALLEL_SORT = 1 << 16
# Each word gets so many more uses, spread as the corpus is, so that a rare word rules out no topic.
SMOOTHING = 2.0
# Keeps the lifts of a topic without text finite, and gives a word that tells nothing some weight.
SMALLEST_SHARE, SMALLEST_INFORMATION = 1e-9, 1e-4


@dataclasses.dataclass(frozen=True)
class WordUsage:
    """The expected count of each pair."""

    pairs: WordTopics
    counts: Floats

    @classmethod
    def from_tables(cls, tables: Iterable[Doubles], topic_count: int) -> "WordUsage":
        """From consecutive blocks of rows of the dense word-by-topic table."""
        parts, size = [], 0
        for table in tables:
            floors = np.clip(NEGLIGIBLE_SHARE * table.sum(axis=1, keepdims=True), 1e-6, 1)
            words, topics = np.nonzero(table >= floors)
            parts.append((words + size, topics, table[words, topics].astype(np.float32)))
            size += len(table)
        words, topics, counts = map(np.concatenate, zip(*parts, strict=True))
        return cls(WordTopics.of(words, topics, size, topic_count), counts)

    @functools.cached_property
    def word_totals(self) -> AnyArray:
        return np.bincount(self.pairs.words, self.counts, len(self.pairs.starts) - 1)

    @functools.cached_property
    def topic_totals(self) -> AnyArray:
        return np.bincount(self.pairs.topics, self.counts, self.pairs.topic_count)

    @functools.cached_property
    def shares(self) -> Floats:
        """p(z|w) of each pair."""
        shares: Floats = (self.counts / self.word_totals[self.pairs.words]).astype(np.float32)
        return shares

    @functools.cached_property
    def topic_shares(self) -> Floats:
        """p(z), which is never 0."""
        shares = np.maximum(self.topic_totals / self.topic_totals.sum(), SMALLEST_SHARE)
        return np.asarray(shares, np.float32)

    @functools.cached_property
    def information(self) -> Floats:
        """For each word, the divergence of its smoothed p(z|w) from p(z), in nats."""
        spread = SMOOTHING * self.topic_shares[self.pairs.topics]
        # A topic that never uses the word has the lift `floor`, so only the excess is summed.
        floor = SMOOTHING / (self.word_totals + SMOOTHING)
        terms = (self.counts + spread) * np.log1p(self.counts / spread)
        excess = np.bincount(self.pairs.words, terms, len(floor))
        divergences = np.log(floor) + excess * floor / SMOOTHING
        return np.asarray(np.maximum(divergences, SMALLEST_INFORMATION), np.float32)

    def frequent_pairs(self, min_count: float) -> WordTopics:
        pairs, chosen = self.pairs, self.counts >= min_count
        size = len(pairs.starts) - 1
        return WordTopics.of(pairs.words[chosen], pairs.topics[chosen], size, pairs.topic_count)

    def arrays(self) -> dict[str, AnyArray]:
        return {**self.pairs.arrays("usage"), "usage.counts": self.counts}

    @classmethod
    def read(cls, container: Container, size: int, topic_count: int) -> "WordUsage":
        pairs = WordTopics.read(container, "usage", size, topic_count)
        counts = container.array("usage.counts", np.float32, len(pairs))
        if not (len(counts) and np.isfinite(counts).all() and (counts > 0).all()):
            raise corrupt(container.label, "an expected count is not a positive number")
        return cls(pairs, counts)


@dataclasses.dataclass(frozen=True)
class BigramUsage:
    """Rows of (first word, second word, topic, count), ascending, for frequent bigrams."""

    table: Ids

    @classmethod
    def from_keys(cls, keys: AnyArray, threads: int) -> "BigramUsage":
        """From one key for each occurrence, as `fill_bigram_keys` packs them. Sorts `keys`."""
        size = len(keys)
        _sort(keys, threads)
        # In sorted keys, a bigram is frequent where it is still the same `reach` keys later.
        frequent, reach = np.zeros(size, bool), MIN_BIGRAM_COUNT - 1
        for start in range(0, size - reach, 1 << 18):
            bigrams = keys[start : start + (1 << 18) + reach] >> TOPIC_BITS
            runs = start + np.flatnonzero(bigrams[reach:] == bigrams[:-reach])
            for step in range(MIN_BIGRAM_COUNT):
                frequent[runs + step] = True
        changes = np.ones(size + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=changes[1:-1])
        firsts = np.flatnonzero(changes[:-1] & frequent)
        counts, keys = np.flatnonzero(changes[1:] & frequent) + 1 - firsts, keys[firsts]
        first, second = np.divmod(keys >> TOPIC_BITS, 1 << WORD_BITS)
        columns = [first, second, keys % (1 << TOPIC_BITS), counts]
        return cls(np.column_stack([column.astype(np.uint32) for column in columns]))

    def arrays(self) -> dict[str, AnyArray]:
        return {"bigrams": self.table}

    @classmethod
    def read(cls, container: Container, size: int, topic_count: int) -> "BigramUsage":
        table = container.array("bigrams", np.uint32, None, 4)
        if (table[:, :3] >= [size, size, topic_count]).any() or not table[:, 3].all():
            raise corrupt(container.label, "a bigram is out of range")
        return cls(table)


@dataclasses.dataclass(frozen=True)
class Cooccurrences:
    """Of so many `passages`, counts[z, i, j] hold both words[z, i] and words[z, j].

    `words` has each topic's most relevant ones, padded with -1. Coherence follows from these.
    """

    words: Counts
    counts: Counts
    passages: int

    def arrays(self) -> dict[str, AnyArray]:
        return {
            "cooccurrences.words": self.words,
            "cooccurrences.counts": self.counts,
            "cooccurrences.passages": np.array([self.passages], np.int64),
        }

    @classmethod
    def read(cls, container: Container, size: int, topic_count: int) -> "Cooccurrences | None":
        if "cooccurrences.words" not in container.arrays:
            return None
        words = container.array("cooccurrences.words", np.int64, topic_count, None)
        counts = container.array("cooccurrences.counts", np.int64, *words.shape, words.shape[1])
        passages = int(container.array("cooccurrences.passages", np.int64, 1)[0])
        if ((words < -1) | (words >= size)).any() or ((counts < 0) | (counts > passages)).any():
            raise corrupt(container.label, "a count of co-occurrences is out of range")
        return cls(words, counts, passages)


def _sort(keys: AnyArray, threads: int) -> None:
    """Partitions the keys at their median, which is quick, and sorts the halves in parallel."""
    if threads == 1 or len(keys) < SMALLEST_PARALLEL_SORT:
        keys.sort()
        return
    middle = len(keys) // 2
    keys.partition(middle)
    list(parallel_map(lambda half: _sort(half, threads // 2), (keys[:middle], keys[middle:]), 2))
