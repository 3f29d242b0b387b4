"""A word's senses: its topics, with those in which it means the same taken together."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Floats, unit_rows
from jetools.ste.model import MIN_SENSE_SHARE, SteModel

# Two senses are one if the cosine of their vectors is above this.
SAME_MEANING = 0.85


@dataclasses.dataclass(frozen=True)
class Sense:
    """`topics` are by falling share; `share` is the part of the word's uses."""

    topics: list[int]
    share: float
    vector: Floats


def word_senses(model: SteModel, word: int) -> list[Sense]:
    """By falling share. Topics in which the word hardly occurs are left out."""
    shares, vectors = model.word_topics(word), model.sense_vectors(word)
    counts = shares * model.usage.word_totals[word]
    used = (counts >= model.settings.min_sense_count) & (shares >= MIN_SENSE_SHARE)
    used[shares.argmax()] = True
    groups = [[int(topic)] for topic in np.flatnonzero(used)]
    while True:
        means = np.array([shares[g] @ vectors[g] / shares[g].sum() for g in groups])
        cosines = np.triu(unit_rows(means) @ unit_rows(means).T, 1)
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        if not cosines[first, second] > SAME_MEANING:
            break
        groups[first] += groups.pop(second)
    senses = [
        Sense(sorted(group, key=lambda z: -shares[z]), float(shares[group].sum()), mean)
        for group, mean in zip(groups, means, strict=True)
    ]
    total = sum(sense.share for sense in senses)
    senses = [dataclasses.replace(sense, share=sense.share / total) for sense in senses]
    return sorted(senses, key=lambda sense: -sense.share)
