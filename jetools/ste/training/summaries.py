"""Passes over the training corpus that count and measure, between and after the epochs."""

import dataclasses
import functools
import heapq
import itertools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, unit_rows
from jetools.runtime.mpi import Ranks
from jetools.runtime.threads import parallel_map
from jetools.runtime.threads import spans as slices
from jetools.ste.core._tallies import add_topic_counts, add_word_counts, fill_bigram_keys
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.ranking import relevant_entries
from jetools.ste.core.spans import Spans, group_by_length, number_members
from jetools.ste.core.topic_map import TopicMap, inverse_frequencies, mean_directions
from jetools.ste.core.usage import TOPIC_BITS, WORD_BITS, BigramUsage, Cooccurrences, WordUsage
from jetools.ste.settings import PASSAGE_TOKENS, SAMPLE_DOCUMENTS, SteSettings
from jetools.ste.training.kmeans import Anchors, spherical_kmeans
from jetools.ste.training.past import Past
from jetools.ste.training.token_store import CHUNK_DOCUMENTS, CHUNK_TOKENS, TokenStore
from jetools.ste.training.typical import CANDIDATES, COMPARED_TOKENS, Candidate, distinct_documents
from jetools.vectors.top_k import top_k

Result = TypeVar("Result")

# Coherence is usually measured on a topic's top ten words.
COOCCURRING_WORDS = 10
# Bounds the table of which documents hold those words to a few megabytes.
TOPICS_AT_ONCE = 16
# Expected counts are summed as integers in which this stands for 1, so threads change no sum.
COUNT_UNIT = 1 << 24
# Bigrams are counted by sorting a key for each token, so their text is bounded too.
BIGRAM_SAMPLE_TOKENS, BIGRAM_TOKENS_PER_TOPIC = 1 << 22, 1 << 20


@dataclasses.dataclass(frozen=True)
class CorpusCounts:
    """Of all ranks' text together. The vocabulary's counts may be from other text.

    `documents` counts the parts that are trained on, and `whole_documents` what they are from.
    """

    whole_documents: int
    documents: int
    document_frequencies: Counts
    word_counts: Counts

    @classmethod
    def of(
        cls, documents: TokenStore, whole: int, size: int, threads: int, team: Ranks
    ) -> "CorpusCounts":
        totals = np.zeros((size, 2), np.int64)

        def add(numbers: Counts) -> None:
            add_word_counts(documents.spans(numbers), totals)

        list(parallel_map(add, documents.large_chunks(), threads))
        team.add_up(totals)
        document_frequencies, word_counts = totals.T.copy()
        return cls(whole, sum(team.gather(len(documents))), document_frequencies, word_counts)

    @functools.cached_property
    def idf(self) -> Floats:
        return inverse_frequencies(self.document_frequencies, self.documents)


@dataclasses.dataclass(frozen=True)
class SharedSample:
    """All ranks' sampled `documents`, end to end. This rank's are `own`, with these `numbers`.

    `siblings` has, for each, the number of sampled passages that come from the same text.
    """

    documents: Spans
    siblings: Counts
    own: slice
    numbers: Counts


class Summarizer:
    """All ranks must make each call together. `table_bytes` bounds the table of `word_usage`.

    The results cover the `past` too, if there is one. Typical documents are of the new text alone.
    """

    def __init__(
        self,
        documents: TokenStore,
        counts: CorpusCounts,
        settings: SteSettings,
        threads: int,
        table_bytes: int,
        team: Ranks,
        past: Past | None = None,
    ) -> None:
        if past is not None:
            counts = dataclasses.replace(
                counts,
                documents=counts.documents + past.passages,
                document_frequencies=counts.document_frequencies + past.document_frequencies,
            )
        self._documents, self.counts, self._settings, self._past = documents, counts, settings, past
        self._size, self.threads, self.team = len(counts.word_counts), threads, team
        self._table_bytes = min(team.gather(table_bytes))
        count = min(settings.sample_size // team.size + 1, len(documents))
        random = np.random.default_rng([settings.seed, len(documents)])
        self._sample = np.sort(random.choice(len(documents), count, replace=False))

    def sample_usage(self, labels: Counts) -> WordUsage:
        """Puts each of this rank's sampled documents in one topic, and counts their words."""
        mixtures = self._documents.mixtures
        # A sample touches every page of a spilled array, so it is written a block at a time.
        for numbers in self._documents.chunks(self._sample):
            mixtures.topics[numbers, 0] = labels[np.searchsorted(self._sample, numbers)]
            mixtures.shares[numbers, 0] = 1
        return self.word_usage(self._sample)

    def word_usage(self, chosen: Counts | None = None) -> WordUsage:
        """Expected counts in all documents, or the `chosen`, by their mixtures."""
        documents, topics = self._documents, self._settings.topics

        def count(words: slice) -> Doubles:
            sums = np.zeros((words.stop - words.start, topics), np.int64)

            def add(numbers: Counts) -> None:
                spans, mixtures = documents.spans(numbers), documents.mixtures[numbers]
                add_topic_counts(spans, mixtures, words.start, COUNT_UNIT, sums)

            # A chunk of a sample spans a whole block, and only one block may be in memory.
            threads = self.threads if chosen is None else 1
            list(parallel_map(add, documents.large_chunks(chosen), threads))
            self.team.add_up(sums)
            table = sums / COUNT_UNIT
            if self._past is not None:
                self._past.add_usage(words, table)
            return table

        words_per_pass = max(self._table_bytes // (24 * topics), 1024)
        return WordUsage.from_tables(map(count, slices(self._size, words_per_pass)), topics)

    def cluster(self, rows: Floats, anchors: Anchors | None = None) -> TopicMap:
        """The topic map that k-means finds in the sample, given a vector for each word."""
        weights, centre, points = self._locate_sample(rows)
        settings = self._settings
        points = np.concatenate(self.team.gather(points))
        # Short documents weigh less, so that many stubs from one template do not get a topic.
        lengths = np.concatenate(self.team.gather(self._documents.spans(self._sample).lengths))
        point_weights = np.minimum(lengths, lengths.mean())
        centroids = spherical_kmeans(
            points, point_weights, settings.topics, settings.seed, self.threads, self.team, anchors
        )
        return TopicMap(weights, centre, centroids)

    def points(self, documents: Spans, rows: Floats) -> Floats:
        """A unit point for each of `documents`, measured from their mean."""
        weights = self._word_weights(rows)
        groups = group_by_length(documents.lengths, CHUNK_TOKENS, CHUNK_DOCUMENTS)
        points = parallel_map(
            lambda group: mean_directions(documents[group], rows, weights), groups, self.threads
        )
        directions = np.concatenate(list(points))
        directions -= directions.mean(axis=0)
        return unit_rows(directions)

    def shared_sample(self) -> SharedSample:
        """Long documents are cut short, so that it has no more tokens than one of passages."""
        sizes = self.team.gather(len(self._sample))
        longest = PASSAGE_TOKENS * max(SAMPLE_DOCUMENTS // sum(sizes), 1)

        def openings(numbers: Counts) -> tuple[AnyArray, Counts]:
            spans = self._documents.spans(numbers)
            owners, indices = number_members(lengths := np.minimum(spans.lengths, longest))
            return spans.ids[spans.starts[owners] + indices], lengths

        pieces = itertools.chain(*self.team.gather(self._map_sample(openings)))
        documents = Spans.end_to_end(*map(np.concatenate, zip(*pieces, strict=True)))
        first = sum(sizes[: self.team.rank])
        texts = np.concatenate(self.team.gather(self._documents.stretches(self._sample)))
        _, text_numbers, passages = np.unique(texts, return_inverse=True, return_counts=True)
        own = slice(first, first + len(self._sample))
        return SharedSample(documents, passages[text_numbers], own, self._sample)

    def describe_topics(self, rows: Floats) -> tuple[TopicMap, list[list[Candidate]]]:
        """The map of the sample's means under its mixtures, and each topic's typical documents."""
        topic_map, points, topics, shares = self._locate_mixtures(rows)
        typical = []
        for topic, centroid in enumerate(topic_map.centroids):
            members, columns = np.nonzero((topics == topic) & (shares > 0))
            scores = shares[members, columns] * (1 + points[members] @ centroid)
            best = top_k(scores, CANDIDATES)
            ranked = map(self._candidate, scores[best].tolist(), self._sample[members[best]])
            typical.append(distinct_documents(ranked))
            self._documents.release()
        return topic_map, [
            distinct_documents(heapq.merge(*lists, key=lambda candidate: -candidate.score))
            for lists in zip(*self.team.gather(typical), strict=True)
        ]

    def cooccurrences(self, usage: WordUsage, document_frequencies: Counts) -> Cooccurrences:
        """Of each topic's most relevant words, in the sample."""
        words = np.full((self._settings.topics, COOCCURRING_WORDS), -1)
        for row, entries in zip(
            words, relevant_entries(usage, document_frequencies, COOCCURRING_WORDS), strict=True
        ):
            row[: len(entries)] = usage.pairs.words[entries]
        # A row of bits for each distinct word, with one for each sampled document.
        distinct, rows = np.unique(words, return_inverse=True)
        row_of = np.full(self._size, -1)
        row_of[distinct[distinct >= 0]] = np.flatnonzero(distinct >= 0)
        shape, rows = (*words.shape, COOCCURRING_WORDS), rows.reshape(words.shape)

        def count(numbers: Counts) -> Counts:
            bags, counts = (
                self._documents.spans(numbers).bags(self._size),
                np.zeros(shape, np.int64),
            )
            wanted = np.flatnonzero(row_of[bags.words] >= 0)
            bits = np.zeros((len(distinct), -(-len(numbers) // 8)), np.uint8)
            octets, shifts = np.divmod(bags.owners[wanted], 8)
            np.add.at(bits, (row_of[bags.words[wanted]], octets), (1 << shifts).astype(np.uint8))
            for part in slices(len(words), TOPICS_AT_ONCE):
                present = np.unpackbits(bits[rows[part]], axis=2).astype(np.float32)
                counts[part] = present @ present.transpose(0, 2, 1)
            return counts

        chunks = self._documents.chunks(self._sample)
        counts = sum(parallel_map(count, chunks, self.threads), np.zeros(shape, np.int64))
        self.team.add_up(counts)
        return Cooccurrences(words, counts, sum(self.team.gather(len(self._sample))))

    def bigram_usage(self) -> BigramUsage:
        """From the sample, thinned to a bounded number of tokens."""
        capacity = min(BIGRAM_SAMPLE_TOKENS, BIGRAM_TOKENS_PER_TOPIC * self._settings.topics)
        documents, capacity = self._documents, capacity // self.team.size
        step = documents.tokens * len(self._sample) // len(documents) // capacity + 1
        keys, size = np.empty(min(capacity, documents.tokens), np.uint64), 0
        for numbers in documents.chunks(self._sample[::step]):
            spans, mixtures = documents.spans(numbers), documents.mixtures[numbers]
            size += fill_bigram_keys(
                spans, documents.gaps, mixtures, WORD_BITS, TOPIC_BITS, keys[size:]
            )
        parts = self.team.gather(keys[:size])
        joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
        bigrams = BigramUsage.from_keys(joined, self.threads)
        return bigrams if self._past is None else self._past.with_bigrams(bigrams)

    def _candidate(self, score: float, number: int) -> Candidate:
        documents = self._documents
        spans = documents.spans(np.array([number]))
        opening = spans.ids[spans.starts[0] : spans.ends[0]][:COMPARED_TOKENS].copy()
        return Candidate(score, documents.name(number), documents.place(number), opening)

    def _locate_mixtures(self, rows: Floats) -> tuple[TopicMap, Floats, AnyArray, Floats]:
        """The map, and the sample's points, topics and shares."""
        weights, centre, points = self._locate_sample(rows)
        mixtures = self._map_sample(self._documents.mixtures.__getitem__)
        topics = np.concatenate([part.topics for part in mixtures])
        shares = np.concatenate([part.shares for part in mixtures])
        sums = np.zeros((self._settings.topics, rows.shape[1]), np.float32)
        for column in range(topics.shape[1]):
            sum_rows(sums, topics[:, column], points, np.arange(len(points)), shares[:, column])
        self.team.add_up(sums)
        centroids = unit_rows(sums)
        if self._past is not None:
            sampled = np.bincount(topics.ravel(), shares.ravel(), self._settings.topics)
            tokens = np.asarray(sampled * (self._documents.tokens / len(points)), np.float64)
            self.team.add_up(tokens)
            centroids = self._past.with_centroids(centroids, tokens)
        return TopicMap(weights, centre, centroids), points, topics, shares

    def _locate_sample(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """A topic map's word weights and centre, and a unit point for each sampled document."""
        weights = self._word_weights(rows)

        def locate(numbers: Counts) -> Floats:
            return mean_directions(self._documents.spans(numbers), rows, weights)

        points = np.concatenate(self._map_sample(locate))
        sums, counts = zip(*self.team.gather((points.sum(0, np.float64), len(points))), strict=True)
        centre = (np.sum(sums, axis=0) / sum(counts)).astype(np.float32)
        if self._past is not None:  # the earlier centroids are measured from its centre
            centre = self._past.centre
        points -= centre
        return weights, centre, unit_rows(points)

    def _word_weights(self, rows: Floats) -> Floats:
        lengths = np.sqrt(np.einsum("wi,wi->w", rows, rows))
        return np.asarray(self.counts.idf / np.maximum(lengths, 1e-12))

    def _map_sample(self, work: Callable[[Counts], Result]) -> list[Result]:
        return list(parallel_map(work, self._documents.chunks(self._sample), self.threads))
