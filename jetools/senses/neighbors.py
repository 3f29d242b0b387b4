"""The words nearest to the senses of other words."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.vectors.top_k import top_k


@dataclasses.dataclass(frozen=True)
class Candidates:
    """A row of `units` for each pair of a word and a topic, by ascending word, with p(z|w).

    The `function_words` are neighbours only of each other. Unless the topics have a `shared_space`,
    a vector is compared only with those of its own topic.
    """

    words: Counts
    topics: Counts
    shares: Floats
    units: Floats
    function_words: Counts
    shared_space: bool = True

    @classmethod
    def of_vectors(cls, vectors: Floats) -> "Candidates":
        """For a model with one vector a word."""
        words = np.arange(len(vectors))
        shares = np.ones(len(words), np.float32)
        return cls(words, np.zeros_like(words), shares, unit_rows(vectors), words[:0])

    def nearest(
        self, queries: Sequence[tuple[int, Floats, list[int]]], count: int
    ) -> list[list[tuple[int, float]]]:
        """For each (word, vector, topics), `count` other words by their highest cosines."""
        words, vectors, topics = zip(*queries, strict=True)
        table = unit_rows(np.array(vectors)) @ self.units.T
        apart = np.isin(self.words, self.function_words)
        table[np.ix_(~np.isin(words, self.function_words), apart)] = -np.inf
        if not self.shared_space:
            table[self.topics != np.array([own[:1] for own in topics])] = -np.inf
        # A word has a row for each of its topics, and this many rows hold enough different words.
        depth = min((count + 1) * int(np.bincount(self.words).max()), len(self.words))
        return [
            _distinct_words(self.words[rows], cosines[rows], word, count)
            for word, cosines, rows in zip(words, table, top_k(table, depth), strict=True)
        ]


def _distinct_words(
    ranked: Counts, cosines: Floats, asked: int, count: int
) -> list[tuple[int, float]]:
    """The first `count` words of a ranking other than `asked`, each with its highest cosine."""
    best: dict[int, float] = {}
    for word, cosine in zip(ranked.tolist(), cosines.tolist(), strict=True):
        if len(best) == count or cosine == -np.inf:
            break
        if word != asked:
            best.setdefault(word, cosine)
    return list(best.items())
