"""Describes each topic by its words, bigrams and documents."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.options import check_choice
from jetools.runtime.threads import spans
from jetools.ste.model import SteModel
from jetools.ste.settings import RANKINGS
from jetools.vectors.top_k import top_k

# The weight of probability against lift that Sievert and Shirley (2014) found best.
RELEVANCE = 0.6
# Document frequencies are capped at that of the word at this rank, or stop words would lead.
FREQUENT_RANK = 200
# Eq. 9 alone favours rare names, so it only chooses among the topic's most relevant bigrams: so
# many for each one shown.
BIGRAM_SHORTLIST = 3


@dataclasses.dataclass(frozen=True)
class Topic:
    topic: int
    share: float
    words: list[str]
    bigrams: list[str]
    documents: list[str]


def describe_topics(model: SteModel, top: int = 10, ranking: str = "relevance") -> list[Topic]:
    columns = zip(
        model.topic_shares.tolist(),
        top_words(model, top, ranking),
        top_bigrams(model, top, ranking),
        model.typical_documents,
        strict=True,
    )
    return [
        Topic(topic, share, words, [" ".join(pair) for pair in bigrams], documents[:top])
        for topic, (share, words, bigrams, documents) in enumerate(columns)
    ]


def top_words(model: SteModel, count: int, ranking: str = "relevance") -> list[list[str]]:
    """By relevance; under "paper", the distinct words of the top bigrams."""
    check_choice("--ranking", ranking, RANKINGS)
    if ranking == "paper":
        ranked = top_bigrams(model, 4 * count, ranking)
        return [list(dict.fromkeys(w for pair in pairs for w in pair))[:count] for pairs in ranked]
    usage, pairs = model.usage, model.usage.pairs
    lifts = usage.shares / model.topic_shares[pairs.topics]
    scores = relevance(usage.counts * _discounts(model)[pairs.words], lifts)
    return [
        [model.vocabulary.words[word] for word in pairs.words[entries]]
        for entries in best_per_topic(scores, pairs.topics, model.topic_count, count)
    ]


def top_bigrams(
    model: SteModel, count: int, ranking: str = "relevance"
) -> list[list[tuple[str, str]]]:
    """By Eq. 9: among the bigrams that the topic uses most or, under "paper", among all."""
    check_choice("--ranking", ranking, RANKINGS)
    firsts, seconds, topics, counts = model.bigrams.table.astype(np.int64).T
    is_new = np.diff(firsts * len(model.vocabulary) + seconds, prepend=-1) != 0
    if ranking == "paper":
        shortlists = [np.flatnonzero(is_new)] * model.topic_count
    else:
        bigrams, discounts = np.cumsum(is_new) - 1, _discounts(model)
        lifts = counts / np.bincount(bigrams, counts)[bigrams] / model.topic_shares[topics]
        scores = relevance(counts * np.minimum(discounts[firsts], discounts[seconds]), lifts)
        scores[firsts == seconds] = -np.inf
        shortlists = best_per_topic(scores, topics, model.topic_count, BIGRAM_SHORTLIST * count)
    words, ranked = model.vocabulary.words, []
    for topic, rows in enumerate(shortlists):
        fits = _bigram_scores(model, firsts[rows], seconds[rows], topic)
        best = rows[top_k(fits, count)]
        ranked.append([(words[firsts[row]], words[seconds[row]]) for row in best])
    return ranked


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


def _discounts(model: SteModel) -> AnyArray:
    counts = model.usage.word_totals.round().astype(np.int64)
    return frequency_discounts(counts, model.document_frequencies)


def _bigram_scores(model: SteModel, firsts: Counts, seconds: Counts, topic: int) -> AnyArray:
    """V[second, z] . U[first, z]. The paper takes the rest of Eq. 9 as constant."""
    vectors, scores = model.vectors, np.empty(len(firsts), np.float32)
    for part in spans(len(firsts), 8192):
        topics = np.full(part.stop - part.start, topic)
        inputs = vectors.rows(vectors.input, firsts[part], topics)
        outputs = vectors.rows(vectors.output, seconds[part], topics)
        scores[part] = np.einsum("bi,bi->b", inputs, outputs)
    return scores
