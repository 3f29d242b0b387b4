"""The contexts of words in each group of documents, so that one model serves every group.

This is the embedding regression of Rodriguez, Spirling and Stewart (2023).
"""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from jetools.models import TopicModel
from jetools.runtime.arrays import Counts, Floats, row_stride, unit_rows
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.senses.contexts import COMMON_WORDS, ContextSpace, space_bytes
from jetools.topic_trends._passes import count_words, mean_rows, sample_contexts
from jetools.topic_trends.store import DocumentStore
from jetools.vectors.top_k import top_k

# Known words on each side of a use. Nearer words tell more of the meaning, and less of the topic.
REACH = 5
# At most so many of a word's uses in one document are taken.
USES_PER_DOCUMENT = 5
SLOT_BYTES = 4 * 2 * REACH * USES_PER_DOCUMENT
# A neighbour must itself occur so often in the group, or "nuclear" could describe the 1850s.
NEIGHBOR_COUNT = 3
# Bounds the cosines that one thread holds.
WORDS_AT_ONCE = 64
NEIGHBORS_THREAD_BYTES = 8 * WORDS_AT_ONCE * COMMON_WORDS


def word_counts(
    store: DocumentStore, of_document: Counts, words: Counts, once: bool = False
) -> NDArray[np.int32]:
    """[group, word]: the uses of these distinct `words` or, with `once`, their documents."""
    counts = np.zeros((of_document.max() + 1, len(words)), np.int32)
    index = _index(words, store.vocabulary_size)
    for documents, run in store.words():
        count_words(run, of_document[documents], index, counts, once)
    return counts


class Contexts:
    """The words around each of some distinct `words`, in a sample of each group's documents.

    `documents`[group, word] counts those that have the word, and `sizes` those to be sampled. A
    context is the weighted mean of its words' vectors. It is not scaled to length 1, so its
    expected value does not depend on how many words it has.
    """

    def __init__(
        self,
        space: ContextSpace,
        store: DocumentStore,
        of_document: Counts,
        words: Counts,
        documents: NDArray[np.int32],
        sizes: NDArray[np.int32],
    ) -> None:
        self.space, self.words, self.sizes = space, words, sizes
        self._store, self._of_document = store, of_document
        # Slots go by word, and then by group.
        self._bounds: Counts = np.concatenate([[0], np.cumsum(sizes.T, dtype=np.int64)])
        self._windows = np.full((self._bounds[-1], USES_PER_DOCUMENT, 2 * REACH), -1, np.int32)
        state = documents.copy(), sizes.copy(), self._bounds[:-1].reshape(sizes.T.shape).T
        index = _index(words, store.vocabulary_size)
        for part, run in store.words():
            sample_contexts(run, part.start, of_document[part], index, *state, self._windows)

    @staticmethod
    def memory(model: TopicModel, sizes: NDArray[np.int32]) -> int:
        """The space, the sample, and each group's counts and mean contexts for `neighbors`."""
        common, (groups, words) = min(len(model.vocabulary), COMMON_WORDS), sizes.shape
        tables = 4 * groups * (common + 8 * words) + 4 * row_stride(model.dim) * (
            common + 2 * words
        )
        sample = SLOT_BYTES * int(sizes.sum(dtype=np.int64))
        return int(space_bytes(len(model.vocabulary), model.dim) + sample + tables)

    def of_documents(self, word: int) -> tuple[Floats, Counts]:
        """The contexts of the word at this place in each sampled document, and its group.

        Documents in which it stands alone are left out.
        """
        count = len(self.sizes)
        bounds = np.arange(self._bounds[word * count], self._bounds[(word + 1) * count] + 1)
        rows, groups = self._means(bounds), np.repeat(np.arange(count), self.sizes[:, word])
        kept = rows.any(axis=1)
        return rows[kept], groups[kept]

    def neighbors(self, top: int, threads: int) -> Iterator[tuple[Counts, Floats]]:
        """For each group, [word, place]: its words nearest to each mean context, and the cosines.

        Where there are too few, the ids are -1.
        """
        space, count = self.space, len(self.sizes)
        for group, uses in enumerate(word_counts(self._store, self._of_document, space.common)):
            cells = np.arange(len(self.words)) * count + group
            common = space.common[uses >= NEIGHBOR_COUNT]
            search = functools.partial(self._nearest, cells, common, space.rows[common], top)
            found = parallel_map(search, spans(len(cells), WORDS_AT_ONCE), threads)
            ids, cosines = map(np.concatenate, zip(*found, strict=True))
            yield ids, cosines

    def _nearest(
        self, cells: Counts, common: Counts, rows: Floats, top: int, part: slice
    ) -> tuple[Counts, Floats]:
        bounds = self._bounds
        means = np.concatenate([self._means(bounds[cell : cell + 2]) for cell in cells[part]])
        table = unit_rows(means) @ rows.T
        table[(common == self.words[part, None]) | ~means.any(axis=1, keepdims=True)] = -np.inf
        shape = len(table), min(top, len(self.space.common))
        ids, cosines = np.full(shape, -1), np.zeros(shape, np.float32)
        if len(common):
            best = top_k(table, top)
            found = cosines[:, : best.shape[1]] = np.take_along_axis(table, best, axis=1)
            ids[:, : best.shape[1]] = np.where(np.isfinite(found), common[best], -1)
        return ids, cosines

    def _means(self, bounds: Counts) -> Floats:
        space = self.space
        return mean_rows(active_build(), space.rows, space.weights, self._windows, bounds)


def _index(words: Counts, vocabulary_size: int) -> Counts:
    index = np.full(vocabulary_size, -1)
    index[words] = np.arange(len(words))
    return index
