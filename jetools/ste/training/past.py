"""What an earlier model counted in its own text, by the ids of the new vocabulary."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats, Ids, unit_rows
from jetools.ste.core.parameters import WordTopics
from jetools.ste.core.spans import number_members
from jetools.ste.core.usage import BigramUsage, WordUsage
from jetools.ste.model import SteModel
from jetools.vectors.table import MISSING


@dataclasses.dataclass(frozen=True)
class Past:
    """An update adds these to its own counts, so that a topic missing from the new text lives on.

    `centre` and `centroids` are the earlier topic map's, and `bigrams` a table as in BigramUsage.
    """

    usage: WordUsage
    passages: int
    document_frequencies: Counts
    bigrams: Ids
    centre: Floats
    centroids: Floats

    @classmethod
    def of(cls, model: SteModel, old_ids: Counts, topics: int, weight: float) -> "Past":
        """`old_ids` has each new word's id in `model`, whose counts are multiplied by `weight`."""
        pairs, entries = renumbered(model.usage.pairs, old_ids, topics)
        known = old_ids != MISSING
        new_ids = np.full(len(model.vocabulary), MISSING)
        new_ids[old_ids[known]] = np.flatnonzero(known)
        bigrams = model.bigrams.table.astype(np.int64)
        bigrams[:, :2] = new_ids[bigrams[:, :2]]
        bigrams[:, 3] = np.round(weight * bigrams[:, 3])
        kept = (bigrams[:, :2] != MISSING).all(axis=1) & (bigrams[:, 3] > 0)
        return cls(
            WordUsage(pairs, model.usage.counts[entries] * np.float32(weight)),
            round(weight * model.document_count),
            np.round(weight * model.document_frequencies[old_ids] * known).astype(np.int64),
            bigrams[kept].astype(np.uint32),
            model.topic_map.centre,
            model.topic_map.centroids,
        )

    def add_usage(self, words: slice, table: Doubles) -> None:
        """`table` has a row of expected counts for each of these words."""
        pairs = self.usage.pairs
        entries = slice(pairs.starts[words.start], pairs.starts[words.stop])
        table[pairs.words[entries] - words.start, pairs.topics[entries]] += self.usage.counts[
            entries
        ]

    def with_bigrams(self, new: BigramUsage) -> BigramUsage:
        table = np.concatenate([self.bigrams, new.table])
        keys, rows = np.unique(table[:, :3], axis=0, return_inverse=True)
        counts = np.bincount(rows.ravel(), table[:, 3], len(keys))
        return BigramUsage(np.column_stack([keys, counts]).astype(np.uint32))

    def with_centroids(self, new: Floats, tokens: Doubles) -> Floats:
        """Each topic's earlier and `new` centroid, weighted by their text; `tokens` is the new."""
        earlier = len(self.centroids)
        sums = new * tokens[:, None]
        # The one more token keeps the centroid of a topic that has no text in either.
        sums[:earlier] += self.centroids * (self.usage.topic_totals[:earlier, None] + 1)
        return unit_rows(sums.astype(np.float32))


def renumbered(pairs: WordTopics, old_ids: Counts, topics: int) -> tuple[WordTopics, Counts]:
    """The same pairs under the words' new ids, and the position that each had."""
    words, indices = number_members(np.diff(pairs.starts)[old_ids] * (old_ids != MISSING))
    entries = pairs.starts[old_ids[words]] + indices
    return WordTopics.of(words, pairs.topics[entries], len(old_ids), topics), entries
