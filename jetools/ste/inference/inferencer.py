"""Topics of new documents and of their tokens, and document vectors."""

import dataclasses
import threading
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.simd import active_build
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.sampling import Sampling
from jetools.ste.core.spans import Spans, group_by_length, number_members
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.fold_in import SEED, FoldIn
from jetools.ste.inference.topic_sums import TopicSums
from jetools.ste.model import SteModel

# Windows drawn to fit a mixture: about one a token, within these bounds.
FEWEST_WINDOWS, MOST_WINDOWS = 48, 256
# Eq. 8 is as sure of three words as of three thousand, so short documents are flattened.
DOUBT_TOKENS = 8
# Eq. 14 looks at a document's likeliest topics, down to this part of the top one's share.
TOKEN_TOPICS, TOKEN_PRUNE = 8, 0.02
TOKENS_AT_ONCE = 1 << 15


@dataclasses.dataclass(frozen=True)
class TokenTopics:
    """A run of tokens: the document and word of each, and its row of Eq. 14."""

    owners: Counts
    words: Counts
    posteriors: Mixtures

    @property
    def likeliest(self) -> Counts:
        columns = self.posteriors.shares.argmax(axis=1)
        return np.asarray(self.posteriors.topics[np.arange(len(columns)), columns], np.int64)


class Inferencer:
    """A document's results depend on nothing but its words. Threads may share one of these."""

    def __init__(self, model: SteModel) -> None:
        self._model, settings = model, model.settings
        sampling = Sampling.from_counts(model.vocabulary.counts, settings.sample)
        self._kernel = Kernel(active_build(), model.vectors, sampling, settings)
        self._fold_in = FoldIn(model.vectors, sampling, settings, model.topic_map)
        self._idf = inverse_frequencies(model.document_frequencies, model.document_count)
        self._topic_sums: TopicSums | None = None
        self._building = threading.Lock()

    def mixture(self, ids: Iterable[int]) -> Floats:
        """p(z|d) of one document."""
        shares: Floats = self.mixtures(Spans.whole(ids))[0]
        return shares

    def token_posteriors(self, ids: Iterable[int]) -> Floats:
        """Eq. 14 for one document: a row of K for each token."""
        spans, topics = Spans.whole(ids), self._model.topic_count
        runs = self.token_topics(spans, self.mixtures(spans))
        return np.concatenate(
            [np.zeros((0, topics), np.float32), *(run.posteriors.dense(topics) for run in runs)]
        )

    def mixtures(self, spans: Spans) -> Floats:
        """A row of K shares for each document; the corpus's mixture for one with no words."""
        windows = np.clip(spans.lengths, FEWEST_WINDOWS, MOST_WINDOWS)
        shares = self._fold_in.fit(spans, windows).dense(self._model.topic_count)
        shares **= ((spans.lengths + 1) / (spans.lengths + DOUBT_TOKENS))[:, None]
        shares /= shares.sum(axis=1, keepdims=True)
        shares[spans.lengths == 0] = self._model.topic_shares
        return shares

    def token_topics(self, spans: Spans, mixtures: Floats) -> Iterator[TokenTopics]:
        """All tokens in order, a bounded number at a time."""
        live = Mixtures.from_dense(mixtures, TOKEN_TOPICS, TOKEN_PRUNE)
        owners, parts = number_members(-(-spans.lengths // TOKENS_AT_ONCE))
        firsts = parts * TOKENS_AT_ONCE
        lasts = np.minimum(firsts + TOKENS_AT_ONCE, spans.lengths[owners])
        for group in group_by_length(lasts - firsts, TOKENS_AT_ONCE, TOKENS_AT_ONCE):
            chosen, sizes = owners[group], lasts[group] - firsts[group]
            rows = np.empty((sizes.sum(), live.shares.shape[1]), np.float32)
            self._kernel.posteriors(
                spans[chosen], live[chosen], firsts[group], lasts[group], SEED, rows
            )
            runs, places = number_members(sizes)
            token_owners, starts = chosen[runs], spans.starts[chosen] + firsts[group]
            words = spans.ids[starts[runs] + places].astype(np.int64)
            yield TokenTopics(token_owners, words, Mixtures(live.topics[token_owners], rows))

    def vectors(self, spans: Spans, kind: str = "mean", mixtures: Floats | None = None) -> Floats:
        """A row per document: Eq. 17 ("mean"), or a sum for each topic side by side."""
        if kind == "per-topic":
            return self._per_topic_sums(spans)
        return self._means(spans, self.mixtures(spans) if mixtures is None else mixtures)

    def vector_width(self, kind: str) -> int:
        return self._model.settings.dim * (self._model.topic_count if kind == "per-topic" else 1)

    def log_likelihoods(self, spans: Spans, mixtures: Floats, numbers: Counts) -> Doubles:
        """For each document, the sum of Eq. 9 mixed over its topics, and the pairs in that sum."""
        live = Mixtures.from_dense(mixtures, TOKEN_TOPICS, TOKEN_PRUNE)
        return self._kernel.train(spans, live, numbers, SEED, 0.0) * [-1, 1]

    def _means(self, spans: Spans, mixtures: Floats) -> Floats:
        vectors, size = self._model.vectors, len(self._idf)
        bags = spans.bags(size)
        weights = bags.tf_idf(self._idf)
        weights /= np.bincount(bags.owners, weights)[bags.owners]
        sums = np.zeros((len(spans), vectors.input.shared.shape[1]), np.float32)
        sum_rows(sums, bags.owners, vectors.input.shared, bags.words, weights)
        if len(vectors.index):
            keys = bags.owners * size + bags.words
            order = np.argsort(keys)
            keys, per_token = keys[order], (weights / bags.counts)[order]
            for run in self.token_topics(spans, mixtures):
                token_weights = per_token[np.searchsorted(keys, run.owners * size + run.words)]
                tokens, columns = np.nonzero(run.posteriors.shares)
                rows = vectors.index.find(run.words[tokens], run.posteriors.topics[tokens, columns])
                shares = token_weights[tokens] * run.posteriors.shares[tokens, columns]
                sum_rows(sums, run.owners[tokens], vectors.input.offsets, rows, shares)
        return sums[:, : vectors.dim]

    def _per_topic_sums(self, spans: Spans) -> Floats:
        with self._building:
            self._topic_sums = self._topic_sums or TopicSums(self._model)
        bags = spans.bags(len(self._idf))
        return self._topic_sums(bags, bags.tf_idf(self._idf), len(spans))
