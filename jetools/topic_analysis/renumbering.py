"""Gives the topics of a retrained model the numbers that they had in the model before it."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts
from jetools.runtime.messages import warn
from jetools.ste.core.parameters import Side, WordTopics
from jetools.ste.model import SteModel
from jetools.topic_analysis.matching import compared_words, match_topics


def with_earlier_numbers(model: SteModel, earlier_words: list[list[str]]) -> SteModel:
    """The same model, in which a topic that matches an earlier one has that one's number.

    `earlier_words` are the earlier model's `compared_words`. Seeded topics keep their places, and
    new topics take the numbers that are left. A warning names the numbers that changed subject.
    """
    free = [topic for topic, name in enumerate(model.topic_names) if not name]
    sought, words = [topic for topic in free if topic < len(earlier_words)], compared_words(model)
    matches = match_topics([earlier_words[z] for z in sought], [words[z] for z in free])
    kept = {z: free[m.place] for z, m in zip(sought, matches, strict=True) if m.place is not None}
    if gone := [str(topic) for topic in sought if topic not in kept]:
        warn(
            f"these topics of the earlier model have no match, and their numbers now stand for "
            f"other subjects: {', '.join(gone)}. Check any labels that go by those numbers."
        )
    order = np.arange(model.topic_count)
    order[list(kept)] = list(kept.values())
    order[[topic for topic in free if topic not in kept]] = sorted(set(free) - set(kept.values()))
    return reordered(model, order)


def reordered(model: SteModel, order: Counts) -> SteModel:
    """The same model, whose topic z is the given one's `order[z]`."""
    numbers, replace = np.argsort(order), dataclasses.replace
    if np.array_equal(order, np.arange(len(order))):
        return model
    index, rows = _renumbered(model.vectors.index, numbers)
    old_sides = model.vectors.input, model.vectors.output
    inputs, outputs = (Side(side.shared, side.offsets[rows]) for side in old_sides)
    pairs, entries = _renumbered(model.usage.pairs, numbers)
    bigrams = model.bigrams.table.copy()
    bigrams[:, 2] = numbers[bigrams[:, 2]]
    passages, counted, senses = model.typical_passages, model.cooccurrences, model.inventory
    if counted is not None:
        counted = replace(counted, words=counted.words[order], counts=counted.counts[order])
    if senses is not None:
        senses = replace(senses, topics=numbers[senses.topics].astype(np.uint16))
    return replace(
        model,
        vectors=replace(model.vectors, input=inputs, output=outputs, index=index),
        usage=replace(model.usage, pairs=pairs, counts=model.usage.counts[entries]),
        bigrams=replace(model.bigrams, table=bigrams[np.lexsort(bigrams.T[2::-1])]),
        topic_map=replace(model.topic_map, centroids=model.topic_map.centroids[order]),
        typical_documents=[model.typical_documents[topic] for topic in order],
        topic_names=[model.topic_names[topic] for topic in order],
        typical_passages=passages and [passages[topic] for topic in order],
        cooccurrences=counted,
        inventory=senses,
    )


def _renumbered(pairs: WordTopics, numbers: Counts) -> tuple[WordTopics, Counts]:
    """The pairs under their topics' new `numbers`, and the old place of each."""
    topics = numbers[pairs.topics]
    places = np.argsort(pairs.words * pairs.topic_count + topics, kind="stable")
    return dataclasses.replace(pairs, topics=topics[places].astype(np.uint16)), places
