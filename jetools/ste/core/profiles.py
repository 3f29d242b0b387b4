"""Each topic's unit TF-IDF vector, which tells a short text's topic by its very words."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.ste.core._tallies import add_pair_values
from jetools.ste.core.parameters import WordTopics
from jetools.ste.core.spans import Spans


@dataclasses.dataclass(frozen=True)
class TopicProfiles:
    """`values` has the weight of each of the `pairs`."""

    pairs: WordTopics
    values: Floats
    idf: Floats

    @classmethod
    def of(cls, pairs: WordTopics, weights: AnyArray, idf: Floats) -> "TopicProfiles":
        """From each pair's positive TF-IDF weight, on any scale."""
        lengths = np.sqrt(np.bincount(pairs.topics, np.square(weights, dtype=np.float64)))
        return cls(pairs, np.asarray(weights / lengths[pairs.topics], np.float32), idf)

    def cosines(self, spans: Spans) -> Floats:
        """Of each document's TF-IDF vector with each topic's."""
        bags = spans.bags(len(self.idf))
        cosines = np.zeros((len(spans), self.pairs.topic_count), np.float32)
        add_pair_values(bags, bags.unit_tf_idf(self.idf), self.pairs, self.values, cosines)
        return cosines
