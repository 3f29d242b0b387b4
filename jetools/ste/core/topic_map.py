"""Each topic's centroid among mean document vectors, for a first guess at any mixture."""

import dataclasses

import numpy as np

from jetools.formats.container import Container
from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Spans

# The first guess at a mixture is softmax(this * cosine with each centroid): the nearest topic
# leads, and none starts at zero, from which Eq. 8 could not raise it.
MAP_SHARPNESS = 10.0


def inverse_frequencies(document_frequencies: Counts, document_count: int) -> Floats:
    """Smoothed, so that a word in no document or in every one has a finite, positive weight."""
    idf: Floats = np.log((document_count + 1) / (document_frequencies + 0.5)).astype(np.float32)
    return idf


def mean_directions(spans: Spans, rows: Floats, word_weights: Floats) -> Floats:
    """The unit TF-IDF-weighted sum of each document's rows."""
    bags = spans.bags(len(rows))
    sums = np.zeros((len(spans), rows.shape[1]), np.float32)
    sum_rows(sums, bags.owners, rows, bags.words, bags.tf_idf(word_weights))
    return unit_rows(sums)


@dataclasses.dataclass(frozen=True)
class TopicMap:
    """`word_weights` is IDF over the length of the word's row; `centre` is the corpus's mean."""

    word_weights: Floats
    centre: Floats
    centroids: Floats

    def points(self, spans: Spans, rows: Floats) -> Floats:
        """Each document's unit vector in the space of the centroids."""
        return unit_rows(mean_directions(spans, rows, self.word_weights) - self.centre)

    def guess(self, spans: Spans, rows: Floats) -> Floats:
        """A dense mixture for each document, with no share at zero."""
        # Unlike BLAS, einsum rounds a row the same way whatever rows are around it.
        cosines = np.einsum("di,ki->dk", self.points(spans, rows), self.centroids)
        odds: Floats = np.exp(MAP_SHARPNESS * cosines)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def arrays(self) -> dict[str, AnyArray]:
        return {f"map.{name}": array for name, array in vars(self).items()}

    @classmethod
    def read(cls, container: Container, rows: Floats, topic_count: int) -> "TopicMap":
        return cls(
            container.array("map.word_weights", np.float32, len(rows)),
            container.array("map.centre", np.float32, rows.shape[1]),
            container.array("map.centroids", np.float32, topic_count, rows.shape[1]),
        )
