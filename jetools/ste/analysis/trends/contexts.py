"""Describes a word's use by the words around it, so that one model serves every group.

A use is the sum of its context words' vectors, as in the "à la carte" embeddings of Khodak et al.
(2018) and the embedding regression of Rodriguez, Spirling and Stewart (2023).
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, row_stride, unit_rows
from jetools.runtime.threads import spans as slices
from jetools.ste.analysis.trends.groups import LEFT_OUT
from jetools.ste.analysis.trends.store import DocumentStore
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Spans
from jetools.ste.model import SteModel
from jetools.vectors.top_k import top_k

# Known words on each side of a use. Nearer words tell more of the meaning, and less of the topic.
REACH = 5
# A context word of probability p weighs a / (a + p) (Arora et al. 2017), with this a.
WEIGHT_SMOOTHING = 1e-4
# So many of a document's uses of a word count, spread over it, lest one document speak for a group.
USES_PER_DOCUMENT = 5
# Neighbours are among so many of the commonest words, whose vectors are the best trained.
NEIGHBOR_WORDS = 20_000
# A neighbour must itself occur so often in the group, or "nuclear" could describe the 1850s.
NEIGHBOR_COUNT = 3
ROWS_AT_ONCE = 1 << 13


@dataclasses.dataclass(frozen=True)
class Uses:
    """By word, then by document. `words` index the words sought; `windows` have the context ids.

    A place beyond the document's end, or one that holds the word itself, has the id -1.
    """

    words: Counts
    documents: Counts
    windows: AnyArray


class ContextSpace:
    """Word vectors that are centred, half-whitened and of length 1, so that no direction rules."""

    def __init__(self, model: SteModel) -> None:
        counts, vectors = np.maximum(model.vocabulary.counts, 1), model.word_vectors()
        self.common: Counts = model.vocabulary.by_frequency[:NEIGHBOR_WORDS]
        self._weights = WEIGHT_SMOOTHING / (WEIGHT_SMOOTHING + counts / counts.sum())
        # Each word weighs here as much as it does in all contexts together.
        mass = (self._weights * counts)[self.common]
        mass, common = (mass / mass.sum()).astype(np.float32), unit_rows(vectors[self.common])
        centre = mass @ common
        _, spreads, axes = np.linalg.svd((common - centre) * np.sqrt(mass)[:, None], False)
        # Full whitening would magnify the directions that hold only noise.
        transform = axes.T / np.sqrt(spreads + 0.01 * spreads[0] + 1e-12)
        self.dim = len(axes)
        self.rows = np.zeros((len(vectors), row_stride(self.dim)), np.float32)
        for part in slices(len(vectors), ROWS_AT_ONCE):
            self.rows[part, : self.dim] = unit_rows((unit_rows(vectors[part]) - centre) @ transform)

    @staticmethod
    def memory(model: SteModel) -> int:
        """The rows, the word vectors that they are made from, and the copies for the SVD."""
        words = len(model.vocabulary)
        rows = 2 * words + 8 * min(words, NEIGHBOR_WORDS)
        return 4 * rows * row_stride(model.settings.dim)

    def vectors(self, windows: AnyArray) -> Floats:
        """A unit row for each use, with the padding."""
        sums = np.zeros((len(windows), self.rows.shape[1]), np.float32)
        ids, uses = windows.ravel(), np.repeat(np.arange(len(windows)), windows.shape[1])
        sum_rows(sums, uses, self.rows, ids, self._weights[ids])
        return unit_rows(sums)


def find_uses(spans: Spans, index_of_word: Counts, wanted: AnyArray | None = None) -> Uses:
    """`index_of_word` is -1 for the words not sought. `wanted` has a flag for each token."""
    owners = np.repeat(np.arange(len(spans)), spans.lengths)
    sought = index_of_word[spans.ids] >= 0
    places = np.flatnonzero(sought if wanted is None else sought & wanted)
    keys = index_of_word[spans.ids[places]] * len(spans) + owners[places]
    order = np.argsort(keys, kind="stable")
    _, firsts, pairs, sizes = np.unique(keys[order], True, True, True)
    ranks = np.arange(len(order)) - firsts[pairs]
    places = places[order[ranks * USES_PER_DOCUMENT % sizes[pairs] < USES_PER_DOCUMENT]]
    documents, words = owners[places], spans.ids[places]
    around = places[:, None] + np.r_[-REACH:0, 1 : REACH + 1]
    inside = (around >= spans.starts[documents, None]) & (around < spans.ends[documents, None])
    windows = spans.ids.take(around, mode="clip").astype(np.int32)
    windows[~inside | (windows == words[:, None])] = -1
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
    def memory(model: SteModel, groups: int, words: int) -> int:
        common, row = min(len(model.vocabulary), NEIGHBOR_WORDS), row_stride(model.settings.dim)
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
