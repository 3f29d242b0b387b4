"""Describes a word's vector by its nearest frequent words.

A word's own vectors differ between topics whether or not its meaning does. Its neighbours do not.
"""

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.vectors.top_k import top_k


def topics_share_a_space(settings: SteSettings) -> bool:
    """Untied, from a random start, STE-Same trains each topic's vectors apart."""
    return settings.tied or settings.init == "warm" or settings.same_topic_chance < 1


class FrequentWords:
    """So many of the commonest `words`, of which the nearest `neighbors` describe a vector."""

    def __init__(self, model: SteModel, words: int, neighbors: int) -> None:
        self._model, self._ids = model, model.vocabulary.by_frequency[:words]
        self._vectors = unit_rows(model.word_vectors("word")[self._ids])
        self._ranks = np.full(len(model.vocabulary), -1, np.int32)
        self._ranks[self._ids] = np.arange(len(self._ids))
        self._centre = self._vectors.mean(axis=0)
        # In a tiny vocabulary, more than a twentieth of the words would not be near at all.
        self._neighbors = min(neighbors, len(self._ids) // 20 + 1)

    def neighborhoods(self, vectors: Floats, words: Counts, topics: Counts | None = None) -> Floats:
        """A unit row for each vector of a word. `topics` are needed if they share no space."""
        cosines = vectors @ self._vectors.T
        if topics is not None and not topics_share_a_space(self._model.settings):
            for topic in np.unique(topics):
                own = unit_rows(self._model.senses(self._ids, np.full_like(self._ids, topic)))
                cosines[topics == topic] = vectors[topics == topic] @ own.T
        # A word is no neighbour of itself.
        ranks = self._ranks[words]
        cosines[np.flatnonzero(ranks >= 0), ranks[ranks >= 0]] = -np.inf
        nearest = top_k(cosines, self._neighbors)
        return unit_rows(self._vectors[nearest].mean(axis=1) - self._centre)
