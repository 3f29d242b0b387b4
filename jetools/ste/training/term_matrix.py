"""The sampled documents as a sparse matrix of TF-IDF weights, and what a warm start asks of it."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, row_stride, unit_rows
from jetools.runtime.signals import abandon_if_stopping
from jetools.runtime.threads import parallel_map
from jetools.ste.core._tallies import add_cells
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Spans, group_by_length
from jetools.ste.training.summaries import CorpusCounts
from jetools.ste.training.token_store import CHUNK_DOCUMENTS, CHUNK_TOKENS

Result = TypeVar("Result")

# Only the words in most documents are columns, and a table by topic has at most so many cells.
MAX_TERMS, MAX_CELLS = 1 << 14, 1 << 22
# Steps of subspace iteration. Clustering needs the leading directions only roughly.
POWER_STEPS = 6
# Naive Bayes adds this part of a mean entry to every cell, so that no word rules a topic out.
SMOOTHING = 0.1


@dataclasses.dataclass(frozen=True)
class _Block:
    """The entries of some consecutive rows. `owners` counts from the first of them."""

    rows: slice
    owners: AnyArray
    terms: AnyArray
    weights: Floats

    def __len__(self) -> int:
        return int(self.rows.stop - self.rows.start)


class TermMatrix:
    """A row for each document, as long as its `votes`, of which the columns of `words` are kept.

    `labels` always has a topic for each document.
    """

    def __init__(
        self, documents: Spans, votes: Floats, counts: CorpusCounts, topics: int, threads: int
    ) -> None:
        self._topics, self._threads = topics, threads
        frequencies, idf = counts.document_frequencies, counts.idf
        groups = list(group_by_length(documents.lengths, CHUNK_TOKENS, CHUNK_DOCUMENTS))
        commonest = np.argsort(-frequencies, kind="stable")[: min(MAX_TERMS, MAX_CELLS // topics)]
        self.words = np.sort(commonest[frequencies[commonest] > 0])
        columns = np.full(len(idf), -1, np.int16)
        columns[self.words] = np.arange(len(self.words))

        def block(rows: slice) -> _Block:
            bags = documents[rows].bags(len(idf))
            terms, weights = columns[bags.words], bags.unit_tf_idf(idf) * votes[rows][bags.owners]
            kept = terms >= 0
            return _Block(rows, bags.owners[kept].astype(np.int16), terms[kept], weights[kept])

        self._blocks = list(parallel_map(block, groups, threads))
        self._row_sums = self._times(_padded(np.ones((len(self.words), 1))))[:, 0].copy()

    def latent_semantics(self, rank: int, random: np.random.Generator) -> Floats:
        """Each document in the leading singular directions, which follow the common keywords."""
        ones = np.ones(len(self._row_sums)), np.ones(len(self.words))
        return self._times(self._leading_directions(*ones, rank, random))

    def correspondences(self, rank: int, random: np.random.Generator) -> Floats:
        """The same with rows and columns scaled by their sums, as in spectral clustering.

        That follows groups of words that occur together. The mean is added to the columns' sums,
        or a few rare words that only meet each other would take a direction.
        """
        sums = self._topic_sums(np.zeros(len(self._row_sums), np.int64))[:, 0]
        rows, columns = np.maximum(self._row_sums, 1e-9) ** -0.5, (sums + sums.mean()) ** -0.5
        directions = self._leading_directions(rows, columns, rank + 1, random)
        directions[:, 0] = 0  # it only repeats the sums
        return self._times(directions * columns[:, None].astype(np.float32))

    def reassigned(self, labels: Counts) -> Counts:
        """Each document's likeliest topic by naive Bayes, trained on all the other documents."""
        entries = sum(len(block.weights) for block in self._blocks)
        smoothing = SMOOTHING * self._row_sums.sum() / entries
        table = self._topic_sums(labels) + np.float32(smoothing)
        totals = table.sum(axis=0, dtype=np.float64)
        logs = _padded(np.log(table / totals))

        def likeliest(block: _Block) -> Counts:
            own, sums = labels[block.rows], self._row_sums[block.rows]
            scores = self._block_times(block, logs)[:, : self._topics]
            cells = block.terms * np.int32(self._topics) + own.astype(np.int32).take(block.owners)
            others = np.maximum(table.take(cells) - block.weights, np.float32(smoothing))
            left_out = np.bincount(block.owners, block.weights * np.log(others), len(block))
            scores[np.arange(len(block)), own] = left_out - sums * np.log(totals[own] - sums)
            return np.where(sums > 0, scores.argmax(axis=1), own)

        return np.concatenate(list(self._map(likeliest)))

    def score(self, labels: Counts) -> float:
        """The mutual information of words and topics, times the mean cosine with the centroid.

        Alone, the first favours topics made of rare words, and the second those of one keyword.
        """
        table = self._topic_sums(labels)
        cohesion = np.linalg.norm(table, axis=0).sum() / len(labels)
        table /= table.sum()
        terms, topics = np.nonzero(table)
        joint, apart = table[terms, topics], table.sum(axis=1)[terms] * table.sum(axis=0)[topics]
        return float(cohesion * (joint @ np.log(joint / apart)))

    def _topic_sums(self, labels: Counts) -> Floats:
        """[term, topic]"""
        table = np.zeros((len(self.words), self._topics), np.float32)
        for block in self._blocks:
            add_cells(block.terms, block.owners, labels[block.rows], block.weights, table)
        return table

    def _leading_directions(
        self, row_scales: AnyArray, column_scales: AnyArray, rank: int, random: np.random.Generator
    ) -> Floats:
        """The scaled matrix's first right singular vectors, as padded columns."""
        basis = random.standard_normal((len(self.words), row_stride(rank + 8)), np.float32)
        rows, columns = (s.astype(np.float32)[:, None] for s in (row_scales**2, column_scales))
        for _ in range(POWER_STEPS):
            products, sums = self._times(basis * columns), np.zeros_like(basis)
            products *= rows
            for block in self._blocks:
                sum_rows(sums, block.terms, products[block.rows], block.owners, block.weights)
            basis = _principal_axes(sums * columns)
        return _padded(basis[:, :rank])

    def _times(self, table: Floats) -> Floats:
        return np.concatenate(list(self._map(lambda block: self._block_times(block, table))))

    def _block_times(self, block: _Block, table: Floats) -> Floats:
        sums = np.zeros((len(block), table.shape[1]), np.float32)
        sum_rows(sums, block.owners, table, block.terms, block.weights)
        return sums

    def _map(self, work: Callable[[_Block], Result]) -> Iterator[Result]:
        abandon_if_stopping()
        return parallel_map(work, self._blocks, self._threads)


def centred_directions(points: Floats) -> Floats:
    directions = unit_rows(points)
    directions -= directions.mean(axis=0)
    return unit_rows(directions)


def _principal_axes(columns: Floats) -> Floats:
    """An orthonormal basis, strongest first, with zeros past the rank of the columns."""
    squares, rotation = np.linalg.eigh(columns.T @ columns)
    scales = np.where(squares > 1e-6 * squares[-1], np.maximum(squares, 1e-30) ** -0.5, 0)
    return np.ascontiguousarray(columns @ (rotation * scales)[:, ::-1], np.float32)


def _padded(table: AnyArray) -> Floats:
    padded = np.zeros((len(table), row_stride(table.shape[1])), np.float32)
    padded[:, : table.shape[1]] = table
    return padded
