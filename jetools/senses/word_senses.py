"""A word's senses: those that the model stores or, if it has none, groups of the word's topics."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.threads import spans
from jetools.senses.neighborhoods import FrequentWords
from jetools.ste.core.inventory import SenseInventory
from jetools.ste.model import SteModel

# A word's topics are compared by their nearest neighbours among so many of the commonest
# words, whose vectors are the best trained. Averaging several neighbours evens out chance ones.
SENSE_REFERENCE_WORDS = 30_000
SENSE_NEIGHBORS = 10
# Two topics are one sense if the means of their neighbours have at least this cosine. A higher
# value splits more words that have one meaning; a lower one misses more second meanings.
SAME_SENSE_COSINE = 0.6

# Bounds the table of cosines with the frequent words.
PAIRS_AT_ONCE = 256
# The length, beside the word's vector in a sense's topics, of the way in which the sense's contexts
# differ from the word's others. It parts two senses that share a topic.
CONTEXT_WEIGHT = 0.35


@dataclasses.dataclass(frozen=True)
class Sense:
    """`topics` are by falling share. `share` is the part of the word's uses; `count` is in uses.

    `judged` is False if the word had too few uses to tell whether it has other senses.
    """

    topics: list[int]
    share: float
    vector: Floats
    count: int = dataclasses.field(default=0, kw_only=True)
    judged: bool = dataclasses.field(default=True, kw_only=True)


def word_senses(model: SteModel, word: int) -> list[Sense]:
    """By falling share."""
    return next(senses_of_words(model, np.array([word])))


def senses_of_words(model: SteModel, words: Counts) -> Iterator[list[Sense]]:
    """`word_senses` of each, at a fraction of the cost."""
    if model.inventory is None:
        yield from _grouped_topics(model, words)
        return
    untransform = np.linalg.inv(model.inventory.transform)
    for word in words.tolist():
        yield _stored_senses(model, model.inventory, word, untransform)


def sense_of_topic(senses: Sequence[Sense], topic: int) -> int | None:
    """The number of the sense that has the topic first among its own; None if none has it."""
    places = [(s.topics.index(topic), n) for n, s in enumerate(senses) if topic in s.topics]
    return min(places)[1] if places else None


def _stored_senses(
    model: SteModel, inventory: SenseInventory, word: int, untransform: Floats
) -> list[Sense]:
    rows = slice(*inventory.starts[word : word + 2])
    if not (counts := inventory.counts[rows].tolist()):
        topics, vector = (
            model.used_topics(word).tolist(),
            model.average_rows[word, : model.settings.dim],
        )
        count, judged = round(model.usage.word_totals[word]), bool(inventory.judged[word])
        return [Sense(topics, 1.0, np.array(vector), count=count, judged=judged)]
    listed, means = inventory.topics[rows], inventory.means[rows]
    contexts = unit_rows((means - means.mean(axis=0)) @ untransform)
    senses = []
    for count, topics, shares, context in zip(
        counts, listed.topics, listed.shares, contexts, strict=True
    ):
        weights = np.square(shares) / np.square(shares).sum()
        vector = weights @ model.senses(np.full(len(topics), word), topics.astype(np.int64))
        vector += CONTEXT_WEIGHT * np.linalg.norm(vector) * context
        main = topics[shares >= min(1 / len(topics) / 2, shares[0])].tolist()
        senses.append(Sense(main, count / sum(counts), vector, count=count))
    return senses


def _grouped_topics(model: SteModel, words: Counts) -> Iterator[list[Sense]]:
    """Topics in which the word hardly occurs belong to no sense, so shares may sum to under 1."""
    frequent = FrequentWords(model, SENSE_REFERENCE_WORDS, SENSE_NEIGHBORS)
    for part in spans(len(words), PAIRS_AT_ONCE // min(model.topic_count, 16)):
        topics = [model.used_topics(word) for word in words[part]]
        sizes = list(map(len, topics))
        pairs = np.repeat(words[part], sizes), np.concatenate(topics)
        vectors = model.senses(*pairs)
        neighborhoods = frequent.neighborhoods(vectors, *pairs)
        for word, used, end in zip(words[part], topics, np.cumsum(sizes), strict=True):
            rows = slice(end - len(used), end)
            groups = _group_topics(neighborhoods[rows], SAME_SENSE_COSINE)
            shares, uses = model.word_topics(word)[used], model.usage.word_totals[word]
            senses = [_merged(used[g], shares[g], vectors[rows][g], uses, model) for g in groups]
            yield sorted(senses, key=lambda sense: -sense.share)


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


def _merged(
    topics: Counts, shares: AnyArray, vectors: Floats, uses: float, model: SteModel
) -> Sense:
    share, judged = min(float(shares.sum()), 1), bool(uses >= 2 * model.settings.min_sense_count)
    vector = shares @ vectors / shares.sum()
    return Sense(topics.tolist(), share, vector, count=round(share * uses), judged=judged)
