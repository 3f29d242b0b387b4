"""Ranks a topic's words by relevance, for the summaries that a model stores and for analysis."""

import functools

import numpy as np

from jetools.corpus.vocabulary.function_words import function_words
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.ste.core.usage import WordUsage
from jetools.vectors.top_k import top_k

# The weight of probability against lift that Sievert and Shirley (2014) found best.
RELEVANCE = 0.6
# Document frequencies are capped at that of the word at this rank, or common words would lead.
FREQUENT_RANK = 200


class WordRanking:
    """Ranks the entries of `usage` within each topic, given each word's `naming_frequencies`."""

    def __init__(self, usage: WordUsage, frequencies: Counts) -> None:
        self._usage = usage
        self.discounts = frequency_discounts(usage.word_totals.round(), frequencies)

    def best(self, count: int, weight: float = RELEVANCE) -> list[Counts]:
        """For each topic, its `count` best entries. A `weight` of 0 ranks by lift alone."""
        return [
            entries[top_k(weight * log_counts + (1 - weight) * log_lifts, count)]
            for entries, log_counts, log_lifts in self._topics
        ]

    @functools.cached_property
    def _topics(self) -> list[tuple[Counts, Floats, Floats]]:
        usage, pairs = self._usage, self._usage.pairs
        log_counts = np.log(usage.counts * self.discounts[pairs.words])
        # Within a topic, p(z|w) ranks words as their lift does.
        log_lifts = np.log(usage.shares)
        groups = entries_by_topic(pairs.topics, pairs.topic_count)
        return [(entries, log_counts[entries], log_lifts[entries]) for entries in groups]


def relevant_entries(usage: WordUsage, frequencies: Counts, count: int) -> list[Counts]:
    """For each topic, the entries of `usage` that hold its `count` most relevant words."""
    return WordRanking(usage, frequencies).best(count)


def naming_frequencies(vocabulary: Vocabulary, document_frequencies: Counts) -> Counts:
    """The document frequencies that words are ranked by.

    A function word names no topic and counts 0, and so does a bare number, such as the 30 of
    "June 30". A phrase counts twice, as it tells a reader more than a word. Ids all count alike.
    """
    if vocabulary.holds_ids:
        return document_frequencies
    words = vocabulary.words
    # The words are tested as one array of bytes, in which a zero comes before each.
    codes = np.frombuffer("\0".join(["", *words]).encode(errors="replace"), np.uint8)
    starts = np.flatnonzero(codes == 0)
    if len(starts) != len(words):
        return document_frequencies

    def holds(flags: AnyArray) -> AnyArray:
        return np.logical_or.reduceat(flags, starts)

    is_letter = ((codes | 32) - np.uint8(ord("a")) < 26) | (codes >= 128)
    factors = 1 + holds(codes == ord("_"))
    factors[holds(codes - np.uint8(ord("0")) < 10) & ~holds(is_letter)] = 0
    if listed := function_words(words, vocabulary.counts):
        factors[np.fromiter(map(listed.__contains__, map(str.lower, words)), bool, len(words))] = 0
    return np.asarray(document_frequencies * factors)


def entries_by_topic(topics: AnyArray, topic_count: int) -> list[Counts]:
    """For each topic, the places in `topics` that hold its number, in ascending order."""
    order = np.argsort(topics.astype(np.uint16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(topics, minlength=topic_count))[:-1])


def frequency_discounts(word_counts: AnyArray, frequencies: Counts) -> Floats:
    """Makes a word count once for each document, so that one long table cannot name a topic."""
    rank = len(frequencies) - 1 - min(FREQUENT_RANK, len(frequencies) // 10)
    credited = np.minimum(frequencies, np.partition(frequencies, rank)[rank])
    return np.asarray(np.maximum(credited, 1) / np.maximum(word_counts, 1), np.float32)
