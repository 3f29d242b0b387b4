"""A word's senses: its topics, with those in which it means the same taken together.

A word's own vectors differ between topics whether or not its meaning does, so topics are compared
by the word's neighbourhood in each: the centred mean of its nearest frequent words.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.threads import spans
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.vectors.top_k import top_k

# Bounds the table of cosines with the frequent words.
PAIRS_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class Sense:
    """`topics` are by falling share; `share` is the part of the word's uses."""

    topics: list[int]
    share: float
    vector: Floats


def topics_share_a_space(settings: SteSettings) -> bool:
    """Untied, from a random start, STE-Same trains each topic's vectors apart."""
    return settings.tied or settings.init == "warm" or settings.same_topic_chance < 1


def word_senses(model: SteModel, word: int) -> list[Sense]:
    """By falling share. Topics in which the word hardly occurs are left out."""
    return next(senses_of_words(model, np.array([word])))


def senses_of_words(model: SteModel, words: Counts) -> Iterator[list[Sense]]:
    """`word_senses` of each, at a fraction of the cost."""
    frequent = _FrequentWords(model)
    threshold = model.constants.same_sense_cosine
    for part in spans(len(words), PAIRS_AT_ONCE // min(model.topic_count, 16)):
        topics = [model.used_topics(word) for word in words[part]]
        sizes = list(map(len, topics))
        pairs = np.repeat(words[part], sizes), np.concatenate(topics)
        vectors = model.senses(*pairs)
        neighborhoods = frequent.neighborhoods(vectors, *pairs)
        for word, used, end in zip(words[part], topics, np.cumsum(sizes), strict=True):
            rows = slice(end - len(used), end)
            groups = _group_topics(neighborhoods[rows], threshold)
            yield _merge(groups, used, model.word_topics(word)[used], vectors[rows])


class _FrequentWords:
    """The commonest words, among which neighbours are sought."""

    def __init__(self, model: SteModel) -> None:
        self._model, constants = model, model.constants
        self._ids = model.vocabulary.by_frequency[: constants.sense_reference_words]
        self._vectors = unit_rows(model.word_vectors("word")[self._ids])
        self._ranks = np.full(len(model.vocabulary), -1, np.int32)
        self._ranks[self._ids] = np.arange(len(self._ids))
        self._centre = self._vectors.mean(axis=0)
        # In a tiny vocabulary, more than a twentieth of the words would not be near at all.
        self._neighbors = min(constants.sense_neighbors, len(self._ids) // 20 + 1)

    def neighborhoods(self, vectors: Floats, words: Counts, topics: Counts) -> Floats:
        """A unit row for each pair of a word and a topic, given the pair's vector."""
        cosines = vectors @ self._vectors.T
        if not topics_share_a_space(self._model.settings):
            for topic in np.unique(topics):
                own = unit_rows(self._model.senses(self._ids, np.full_like(self._ids, topic)))
                cosines[topics == topic] = vectors[topics == topic] @ own.T
        # A word is no neighbour of itself.
        ranks = self._ranks[words]
        cosines[np.flatnonzero(ranks >= 0), ranks[ranks >= 0]] = -np.inf
        nearest = top_k(cosines, self._neighbors)
        return unit_rows(self._vectors[nearest].mean(axis=1) - self._centre)


def _group_topics(neighborhoods: Floats, threshold: float) -> list[Counts]:
    """Leader clustering of a word's topics, which come by falling share.

    A topic leads a new group if its cosine with every earlier leader is under `threshold`. Each
    of the others joins the closest leader.
    """
    cosines, leaders = neighborhoods @ neighborhoods.T, [0]
    for row in range(1, len(cosines)):
        if cosines[row, leaders].max() < threshold:
            leaders.append(row)
    labels = cosines[:, leaders].argmax(axis=1)
    labels[leaders] = np.arange(len(leaders))
    return [np.flatnonzero(labels == label) for label in range(len(leaders))]


def _merge(groups: list[Counts], topics: Counts, shares: AnyArray, vectors: Floats) -> list[Sense]:
    totals = [shares[group].sum() for group in groups]
    senses = [
        Sense(
            topics[group].tolist(),
            float(total / sum(totals)),
            shares[group] @ vectors[group] / total,
        )
        for group, total in zip(groups, totals, strict=True)
    ]
    return sorted(senses, key=lambda sense: -sense.share)
