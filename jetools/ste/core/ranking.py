"""Ranks a topic's words by relevance, for the summaries that a model stores and for analysis."""

import numpy as np

from jetools.corpus.vocabulary.filters import dropped_by
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts
from jetools.ste.core.usage import WordUsage

# The weight of probability against lift that Sievert and Shirley (2014) found best.
RELEVANCE = 0.6
# Document frequencies are capped at that of the word at this rank, or stop words would lead.
FREQUENT_RANK = 200


def relevant_entries(usage: WordUsage, document_frequencies: Counts, count: int) -> list[Counts]:
    """For each topic, the entries of `usage` that hold its `count` most relevant words."""
    pairs, totals = usage.pairs, usage.topic_totals
    lifts = usage.shares / np.asarray(totals / totals.sum(), np.float32)[pairs.topics]
    counts = usage.word_totals.round().astype(np.int64)
    discounts = frequency_discounts(counts, document_frequencies)
    scores = relevance(usage.counts * discounts[pairs.words], lifts)
    return best_per_topic(scores, pairs.topics, pairs.topic_count, count)


def naming_frequencies(vocabulary: Vocabulary, document_frequencies: Counts) -> Counts:
    """The document frequencies that words are ranked by.

    A bare number, such as the 30 of "June 30", names no topic and counts 0. A phrase counts twice,
    as it tells a reader more than a word does. Ids all count alike.
    """
    if vocabulary.holds_ids:
        return document_frequencies
    is_number = dropped_by(["numbers"])
    factors = [0 if is_number(word) else 1 + ("_" in word) for word in vocabulary.words]
    return np.asarray(document_frequencies * factors)


def relevance(counts: AnyArray, lifts: AnyArray) -> AnyArray:
    """Sievert and Shirley's score, up to a constant for each topic. Lift is p(w|z) / p(w)."""
    scores: AnyArray = RELEVANCE * np.log(counts) + (1 - RELEVANCE) * np.log(lifts)
    return scores


def frequency_discounts(word_counts: Counts, document_frequencies: Counts) -> AnyArray:
    """Makes a word count once for each document, so that one long table cannot name a topic."""
    ranked = np.sort(document_frequencies)[::-1]
    credited = np.minimum(document_frequencies, ranked[min(FREQUENT_RANK, len(ranked) // 10)])
    discounts: AnyArray = np.maximum(credited, 1) / np.maximum(word_counts, 1)
    return discounts


def best_per_topic(
    scores: AnyArray, topics: AnyArray, topic_count: int, count: int
) -> list[Counts]:
    order = np.lexsort((-scores, topics))
    groups = np.split(order, np.searchsorted(topics[order], np.arange(1, topic_count)))
    return [group[:count] for group in groups]
