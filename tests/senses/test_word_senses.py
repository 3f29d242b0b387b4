import dataclasses

import numpy as np

from jetools.senses.word_senses import sense_rule
from jetools.ste.core.parameters import Side, TopicVectors, WordTopics
from jetools.ste.core.usage import WordUsage


def reordered(model, order):
    """The model with word `order[i]` at id i, in all that senses depend on."""

    def pairs_in_order(pairs):
        words = np.argsort(order)[pairs.words]
        entries = np.argsort(words, kind="stable")
        topics = pairs.topics[entries]
        return WordTopics.of(words[entries], topics, len(order), pairs.topic_count), entries

    index, rows = pairs_in_order(model.vectors.index)
    pairs, entries = pairs_in_order(model.usage.pairs)
    side = Side(model.vectors.input.shared[order], model.vectors.input.offsets[rows])
    words, counts = [model.vocabulary.words[i] for i in order], model.vocabulary.counts[order]
    return dataclasses.replace(
        model,
        vocabulary=dataclasses.replace(model.vocabulary, words=words, counts=counts),
        vectors=TopicVectors(side, side, index, model.vectors.dim),
        usage=WordUsage(pairs, model.usage.counts[entries]),
    )


def test_senses_do_not_depend_on_the_order_of_the_ids(model, monkeypatch):
    monkeypatch.setattr("jetools.senses.grouped.SENSE_REFERENCE_WORDS", 60)
    model = dataclasses.replace(model, inventory=None)
    rarest_first = np.argsort(model.vocabulary.counts, kind="stable")

    def topics(model, words):
        return [[sense.topics for sense in found] for found in sense_rule(model).of_words(words)]

    expected = topics(model, rarest_first)
    assert max(map(len, expected)) > 1
    assert topics(reordered(model, rarest_first), np.arange(len(rarest_first))) == expected


def test_a_used_topic_has_enough_count_and_share_or_is_the_commonest(model):
    counts = np.float32([[9, 11, 40, 1], [2, 1, 3, 1], [20, 5000, 60, 1]])
    usage = WordUsage(WordTopics.complete(3, 4), counts.ravel())
    model = dataclasses.replace(model, usage=usage)
    assert [model.used_topics(word).tolist() for word in range(3)] == [[2, 1], [2], [1, 2]]
    assert usage.pairs.topics[model.used_pairs()].tolist() == [1, 2, 2, 1, 2]
