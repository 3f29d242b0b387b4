"""Finds the words whose contexts differ between groups, and tests them against shuffles."""

import dataclasses

import numpy as np

from jetools.models import TopicModel
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, row_stride
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map, spans
from jetools.senses.contexts import USES_PER_DOCUMENT, ContextSpace
from jetools.ste.core.parameters import sum_rows
from jetools.topic_trends.contexts import REACH, Uses, find_uses, index_words
from jetools.topic_trends.groups import LEFT_OUT
from jetools.topic_trends.store import DocumentStore

# The words tried are those in the most documents. These limits bound the time and the memory.
MOST_WORDS = 3000
SAMPLED_DOCUMENTS = 200
# With fewer documents, there are too few different shuffles for any word to stand out.
FEWEST_DOCUMENTS = 10
# The smallest p is 1 / (this + 1).
SHUFFLES = 499
SIGNIFICANCE = 0.05
# Bounds the groups' sums that one thread holds.
FLOATS_AT_ONCE = 1 << 19
THREAD_BYTES = 8 * FLOATS_AT_ONCE + 48 * SHUFFLES * SAMPLED_DOCUMENTS


@dataclasses.dataclass(frozen=True)
class Changes:
    """For each word that was tried, from the most changed down."""

    words: Counts
    scores: Doubles
    p_values: Doubles


def changes_memory(model: TopicModel, tokens: int) -> int:
    """The sampled uses and their copies, and each word's statistic under every shuffle."""
    words = min(len(model.vocabulary), MOST_WORDS)
    uses = min(tokens, words * SAMPLED_DOCUMENTS * USES_PER_DOCUMENT)
    return uses * 2 * (16 + 8 * REACH) + words * 24 * SHUFFLES


def thread_memory(model: TopicModel) -> int:
    uses = 2 * SAMPLED_DOCUMENTS * USES_PER_DOCUMENT
    return THREAD_BYTES + 12 * uses * row_stride(model.dim)


def words_to_try(model: TopicModel, store: DocumentStore) -> Counts:
    """Numbers and punctuation are left out: years change with the times, and mean nothing by it."""
    frequencies, spellings = store.document_frequencies, model.vocabulary.words
    common = np.flatnonzero(frequencies >= FEWEST_DOCUMENTS)
    common = common[np.argsort(-frequencies[common], kind="stable")][: 2 * MOST_WORDS]
    words = [word for word in common.tolist() if any(map(str.isalpha, spellings[word]))]
    return np.array(words[:MOST_WORDS], np.int64)


def find_changes(
    space: ContextSpace, store: DocumentStore, of_document: Counts, words: Counts, threads: int
) -> Changes:
    """p is corrected for all the words tried, by the largest standardised statistic of a shuffle
    (Westfall and Young 1993).

    A word's score is its statistic less the most that chance would give it at the SIGNIFICANCE
    level, so a rare word cannot lead by noise. It is 0 for a word that is not significant.
    """
    uses = _sample_uses(store, of_document, words)
    bounds = np.searchsorted(uses.words, np.arange(len(words) + 1))
    most = max((len(np.unique(part)) for part in np.split(uses.documents, bounds[1:-1])), default=0)
    shuffles = _Shuffles(most)

    def test(index: int) -> Doubles | None:
        rows = slice(bounds[index], bounds[index + 1])
        documents, owners, sizes = np.unique(uses.documents[rows], False, True, True)
        vectors = space.vectors(uses.windows[rows])
        means = np.zeros((len(documents), vectors.shape[1]), np.float32)
        sum_rows(means, owners, vectors, np.arange(len(owners)), 1 / sizes[owners])
        return shuffled_statistics(means, of_document[documents], shuffles)

    tried, rows = [], []
    with Progress("shuffling", len(words), "words") as progress:
        for word, row in zip(words, parallel_map(test, range(len(words)), threads), strict=True):
            progress.advance(1)
            if row is not None and row.std() > 1e-6:
                tried.append(word)
                rows.append(row)
    table = np.reshape(rows, (len(rows), SHUFFLES + 1))
    spreads = table.std(axis=1)
    table = (table - table.mean(axis=1, keepdims=True)) / spreads[:, None]
    observed, maxima = table[:, 0], np.sort(table.max(axis=0, initial=-np.inf))
    # Rounding must not make a shuffle that equals the real grouping seem weaker.
    reached = observed - 1e-4
    p_values = (len(maxima) - np.searchsorted(maxima, reached)) / len(maxima)
    critical = maxima[-round(SIGNIFICANCE * len(maxima)) - 1]
    scores = np.maximum(reached - critical, 0) * spreads
    order = np.lexsort((-observed, -scores))
    return Changes(np.array(tried, np.int64)[order], scores[order], p_values[order])


class _Shuffles:
    """The identity and SHUFFLES random orders, of any number of documents up to `most`."""

    def __init__(self, most: int) -> None:
        self._orders = np.tile(np.arange(most, dtype=np.int32), (SHUFFLES + 1, 1))
        self._orders[1:] = np.random.default_rng(0).permuted(self._orders[1:], axis=1)

    def __call__(self, count: int) -> AnyArray:
        return self._orders[self._orders < count].reshape(SHUFFLES + 1, count)


def shuffled_statistics(means: Floats, groups: Counts, shuffles: _Shuffles) -> Doubles | None:
    """The variance between the groups' mean contexts: as they are, and then under each shuffle.

    It is the mean dot product of two documents of one group, less that of any two. No document is
    paired with itself, so groups with few uses, whose `means` are noisier, do not seem different.
    Only the documents that use the word are shuffled, so a change of frequency is no change of use.
    """
    _, groups, sizes = np.unique(groups, False, True, True)
    paired = sizes[groups] > 1
    _, groups, sizes = np.unique(groups[paired], False, True, True)
    count = len(groups)
    if count < FEWEST_DOCUMENTS or len(sizes) < 2:
        return None
    means = means[paired] - means[paired].mean(axis=0)
    squares, orders = np.einsum("ij,ij->i", means, means), shuffles(count)
    statistics = -(squares[orders] @ (1 / (sizes[groups] - 1.0)))
    for part in spans(len(orders), FLOATS_AT_ONCE // (len(sizes) * means.shape[1]) + 1):
        rows = orders[part]
        sums = np.zeros((len(rows) * len(sizes), means.shape[1]), np.float32)
        cells = (np.arange(len(rows))[:, None] * len(sizes) + groups).ravel()
        sum_rows(sums, cells, means, rows.ravel(), np.ones(rows.size, np.float32))
        lengths = np.einsum("ij,ij->i", sums, sums).reshape(len(rows), -1)
        statistics[part] += lengths @ (1 / (sizes - 1.0))
    return np.asarray(statistics / count + squares.sum() / (count * (count - 1)))


def _sample_uses(store: DocumentStore, of_document: Counts, words: Counts) -> Uses:
    """Each word's uses in about SAMPLED_DOCUMENTS documents, chosen without regard to groups."""
    size, random = len(store.document_frequencies), np.random.default_rng(0)
    index = index_words(words, size)
    chances = SAMPLED_DOCUMENTS / (store.document_frequencies + 1e-9)
    parts = []
    for documents, run in store.words():
        draws = np.where(of_document[documents] == LEFT_OUT, np.inf, random.random(len(run)))
        found = find_uses(run, index, np.repeat(draws, run.lengths) < chances[run.ids])
        parts.append((found.words, found.documents + documents.start, found.windows))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    del parts
    order = np.argsort(columns[0], kind="stable")
    return Uses(*(column[order] for column in columns))
