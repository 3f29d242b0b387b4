"""A word's mean context in each group of documents, so that one model serves every group.

This is the embedding regression of Rodriguez, Spirling and Stewart (2023).
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.models import Spans, TopicModel
from jetools.runtime.arrays import AnyArray, Counts, row_stride, unit_rows
from jetools.runtime.threads import spans as slices
from jetools.senses.contexts import (
    COMMON_WORDS,
    ROWS_AT_ONCE,
    USES_PER_DOCUMENT,
    ContextSpace,
    spread_sample,
    windows_around,
)
from jetools.ste.core.parameters import sum_rows
from jetools.topic_trends.groups import LEFT_OUT
from jetools.topic_trends.store import DocumentStore
from jetools.vectors.top_k import top_k

# Known words on each side of a use. Nearer words tell more of the meaning, and less of the topic.
REACH = 5
# A neighbour must itself occur so often in the group, or "nuclear" could describe the 1850s.
NEIGHBOR_COUNT = 3


@dataclasses.dataclass(frozen=True)
class Uses:
    """By word, then by document. `words` index the words sought; `windows` have the context ids."""

    words: Counts
    documents: Counts
    windows: AnyArray


def find_uses(spans: Spans, index_of_word: Counts, wanted: AnyArray | None = None) -> Uses:
    """`index_of_word` is -1 for the words not sought. `wanted` has a flag for each token."""
    owners = np.repeat(np.arange(len(spans)), spans.lengths)
    sought = index_of_word[spans.ids] >= 0
    places = np.flatnonzero(sought if wanted is None else sought & wanted)
    keys = index_of_word[spans.ids[places]] * len(spans) + owners[places]
    order = np.argsort(keys, kind="stable")
    _, firsts, pairs, sizes = np.unique(keys[order], True, True, True)
    ranks = np.arange(len(order)) - firsts[pairs]
    places = places[order[spread_sample(sizes[pairs], ranks, USES_PER_DOCUMENT)]]
    documents, words = owners[places], spans.ids[places]
    windows = windows_around(spans, documents, places, REACH)
    kept = (windows >= 0).any(axis=1)
    return Uses(index_of_word[words][kept], documents[kept], windows[kept])


def index_words(words: Counts, vocabulary_size: int) -> Counts:
    index = np.full(vocabulary_size, -1)
    index[words] = np.arange(len(words))
    return index


class WordsByGroup:
    """For some distinct words in each group: `counts`[group, word], and their mean contexts."""

    def __init__(
        self, space: ContextSpace, store: DocumentStore, of_document: Counts, words: Counts
    ) -> None:
        self._space, self._words = space, words
        groups, size = int(of_document.max()) + 1, len(space.rows)
        self._ranks = index_words(space.common, size)
        self.counts = np.zeros((groups, len(words)), np.int64)
        self._common_counts = np.zeros((groups, len(space.common)), np.float32)
        self._sums = np.zeros((groups * len(words), space.rows.shape[1]), np.float32)
        index = index_words(words, size)
        for documents, spans in store.words():
            group_of = of_document[documents]
            bags = spans.bags(size)
            for table, columns in (self.counts, index), (self._common_counts, self._ranks):
                kept = (columns[bags.words] >= 0) & (group_of[bags.owners] != LEFT_OUT)
                places = group_of[bags.owners[kept]], columns[bags.words[kept]]
                np.add.at(table, places, bags.counts[kept].astype(table.dtype))
            uses = find_uses(spans, index, np.repeat(group_of != LEFT_OUT, spans.lengths))
            for part in slices(len(uses.words), ROWS_AT_ONCE):
                vectors = space.vectors(uses.windows[part])
                cells = group_of[uses.documents[part]] * len(words) + uses.words[part]
                sum_rows(self._sums, cells, vectors, np.arange(len(cells)), np.ones(len(cells)))

    @staticmethod
    def memory(model: TopicModel, groups: int, words: int) -> int:
        common, row = min(len(model.vocabulary), COMMON_WORDS), row_stride(model.dim)
        return 4 * (groups * (common + words * (row + 2)) + 3 * ROWS_AT_ONCE * row + 256 * common)

    def neighbors(self, group: int, top: int) -> Iterator[list[tuple[int, float]]]:
        """For each word, the group's words that lie nearest to its mean context, with cosines."""
        common = self._space.common[self._common_counts[group] >= NEIGHBOR_COUNT]
        rows, first = self._space.rows[common], group * len(self._words)
        for part in slices(len(self._words), 256):
            means = unit_rows(self._sums[first + part.start : first + part.stop])
            table = means @ rows.T
            ranked = zip(self._words[part], means, table, top_k(table, top + 1), strict=True)
            for word, mean, cosines, best in ranked:
                best = best[common[best] != word][: top if mean.any() else 0]
                yield list(zip(common[best].tolist(), cosines[best].tolist(), strict=True))
