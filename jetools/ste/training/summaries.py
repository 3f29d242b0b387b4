"""Passes over the training corpus that count and measure, between and after the epochs."""

import heapq
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, unit_rows
from jetools.runtime.mpi import Ranks
from jetools.runtime.threads import parallel_map
from jetools.runtime.threads import spans as slices
from jetools.ste.core._tallies import add_topic_counts, fill_bigram_keys
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Bags
from jetools.ste.core.topic_map import TopicMap, inverse_frequencies, mean_directions
from jetools.ste.core.usage import TOPIC_BITS, WORD_BITS, BigramUsage, WordUsage
from jetools.ste.settings import SteSettings
from jetools.ste.training.kmeans import spherical_kmeans
from jetools.ste.training.token_store import TokenStore

Result = TypeVar("Result")

SAMPLE_DOCUMENTS = 30_000
SAMPLE_PER_TOPIC = 40
TYPICAL_DOCUMENTS = 20
BIGRAM_SAMPLE_TOKENS, BIGRAM_TOKENS_PER_TOPIC = 1 << 22, 1 << 20


def sample_size(topics: int) -> int:
    return max(SAMPLE_DOCUMENTS, SAMPLE_PER_TOPIC * topics)


class Summarizer:
    """`sample` numbers the documents that k-means and the other summaries look at."""

    def __init__(
        self,
        documents: TokenStore,
        size: int,
        settings: SteSettings,
        threads: int,
        spare: int,
        team: Ranks,
    ) -> None:
        self._documents, self._size, self._settings = documents, size, settings
        self._threads, self._spare = threads, min(team.gather(spare))
        self._team = team
        self.document_count = sum(team.gather(len(documents)))
        totals = self.document_frequencies, self.word_counts = np.zeros((2, size), np.int64)
        for _, bags in self._bags():
            np.add.at(self.document_frequencies, bags.words, 1)
            np.add.at(self.word_counts, bags.words, bags.counts.astype(np.int64))
        team.add_up(totals)
        count = min(sample_size(settings.topics) // team.size + 1, len(documents))
        random = np.random.default_rng([settings.seed, len(documents)])
        self.sample = np.sort(random.choice(len(documents), count, replace=False))

    def limit_memory(self, spare: int) -> None:
        self._spare = min(self._spare, *self._team.gather(spare))

    def word_usage(self) -> WordUsage:
        """Expected counts: each token is shared out by its document's mixture."""
        topics = self._settings.topics

        def count(words: slice) -> Doubles:
            table = np.zeros((words.stop - words.start, topics))
            for numbers, bags in self._bags():
                add_topic_counts(bags, self._documents.mixtures[numbers], words.start, table)
            self._team.add_up(table)
            return table

        words_per_pass = max(self._spare // (16 * topics), 1024)
        return WordUsage.from_tables(map(count, slices(self._size, words_per_pass)), topics)

    def cluster(self, rows: Floats) -> TopicMap:
        weights, centre, points = self._locate_sample(rows)
        settings = self._settings
        points = np.concatenate(self._team.gather(points))
        # A crowd of stubs from one template must not win a topic of its own.
        lengths = np.concatenate(self._team.gather(self._documents.spans(self.sample).lengths))
        votes = np.minimum(lengths, lengths.mean())
        centroids = spherical_kmeans(
            points, votes, settings.topics, settings.seed, self._threads, self._team
        )
        return TopicMap(weights, centre, centroids)

    def locate_topics(self, rows: Floats) -> TopicMap:
        """The map that the present mixtures give."""
        return self._locate_mixtures(rows)[0]

    def describe_topics(self, rows: Floats) -> tuple[TopicMap, list[list[str]]]:
        """That map, and the documents nearest each centroid."""
        topic_map, points, topics, shares = self._locate_mixtures(rows)
        typical = []
        for topic, centroid in enumerate(topic_map.centroids):
            members, columns = np.nonzero((topics == topic) & (shares > 0))
            scores = shares[members, columns] * (1 + points[members] @ centroid)
            best = np.argsort(-scores, kind="stable")[:TYPICAL_DOCUMENTS]
            names = map(self._documents.name, self.sample[members[best]])
            typical.append(list(zip((-scores[best]).tolist(), names, strict=True)))
            self._documents.release()
        ranked = (heapq.merge(*lists) for lists in zip(*self._team.gather(typical), strict=True))
        named = [list(dict.fromkeys(name for _, name in r))[:TYPICAL_DOCUMENTS] for r in ranked]
        return topic_map, named

    def bigram_usage(self) -> BigramUsage:
        """From the sample, thinned to a bounded number of tokens."""
        room = min(BIGRAM_SAMPLE_TOKENS, BIGRAM_TOKENS_PER_TOPIC * self._settings.topics)
        documents, room = self._documents, room // self._team.size
        step = documents.tokens * len(self.sample) // len(documents) // room + 1
        keys, size = np.empty(min(room, documents.tokens), np.uint64), 0
        for numbers in documents.pieces(self.sample[::step]):
            spans, mixtures = documents.spans(numbers), documents.mixtures[numbers]
            size += fill_bigram_keys(spans, mixtures, WORD_BITS, TOPIC_BITS, keys[size:])
        parts = self._team.gather(keys[:size])
        joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return BigramUsage.from_keys(joined, self._threads)

    def _locate_mixtures(self, rows: Floats) -> tuple[TopicMap, Floats, AnyArray, Floats]:
        """The map, and the sample's points, topics and shares."""
        weights, centre, points = self._locate_sample(rows)
        mixtures = list(self._map(self._documents.mixtures.__getitem__, self.sample))
        topics = np.concatenate([part.topics for part in mixtures])
        shares = np.concatenate([part.shares for part in mixtures])
        sums = np.zeros((self._settings.topics, rows.shape[1]), np.float32)
        for column in range(topics.shape[1]):
            sum_rows(sums, topics[:, column], points, np.arange(len(points)), shares[:, column])
        self._team.add_up(sums)
        return TopicMap(weights, centre, unit_rows(sums)), points, topics, shares

    def _locate_sample(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        lengths = np.sqrt(np.einsum("wi,wi->w", rows, rows))
        idf = inverse_frequencies(self.document_frequencies, self.document_count)
        weights = idf / np.maximum(lengths, 1e-12)

        def locate(numbers: Counts) -> Floats:
            return mean_directions(self._documents.spans(numbers), rows, weights)

        points = np.concatenate(list(self._map(locate, self.sample)))
        sums, counts = zip(
            *self._team.gather((points.sum(0, np.float64), len(points))), strict=True
        )
        centre = (np.sum(sums, axis=0) / sum(counts)).astype(np.float32)
        points -= centre
        return weights, centre, unit_rows(points)

    def _bags(self) -> Iterator[tuple[Counts, Bags]]:
        return self._map(lambda numbers: (numbers, self._documents.spans(numbers).bags(self._size)))

    def _map(
        self, work: Callable[[Counts], Result], chosen: Counts | None = None
    ) -> Iterator[Result]:
        return parallel_map(work, self._documents.pieces(chosen), self._threads)
