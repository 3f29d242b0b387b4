"""The words nearest to the senses of other words."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.vectors.nearest import nearest_rows


@dataclasses.dataclass(frozen=True)
class Candidates:
    """A row of `units` for each pair of a word and a topic, by ascending word.

    The `function_words` are neighbours only of each other. Unless the topics have a `shared_space`,
    a vector is compared only with those of its own topic.
    """

    words: Counts
    topics: Counts
    units: Floats
    function_words: Counts
    shared_space: bool = True

    @classmethod
    def of_vectors(cls, vectors: Floats) -> "Candidates":
        """For a model with one vector a word."""
        words = np.arange(len(vectors))
        return cls(words, np.zeros_like(words), unit_rows(vectors), words[:0])

    def nearest_rows(
        self, words: Counts, vectors: Floats, topics: Counts, count: int, threads: int = 1
    ) -> tuple[Counts, Floats]:
        """For each of `vectors`, `count` words other than its own, and their highest cosines.

        `words` has each vector's word, and `topics` its main topic. The results are padded with -1
        and minus infinity.
        """
        count = min(count, len(self.words))
        found = np.full((len(words), count), -1, np.int64)
        cosines = np.full(found.shape, -np.inf, np.float32)
        # Queries of one kind may have the same candidates.
        kinds = np.isin(words, self.function_words) + (0 if self.shared_space else 2 * topics)
        apart = np.isin(self.words, self.function_words)
        for kind in np.unique(kinds).tolist():
            asked = np.flatnonzero(kinds == kind)
            rows = slice(None) if self.shared_space else self.topics == kind // 2
            scales = np.where(apart[rows] & (kind % 2 == 0), np.nan, 1).astype(np.float32)
            near, values = nearest_rows(
                vectors[asked],
                self.units[rows],
                count,
                threads,
                scales=scales,
                owners=self.words[rows],
                skipped=words[asked],
            )
            found[asked, : near.shape[1]], cosines[asked, : near.shape[1]] = near, values
        return found, cosines
