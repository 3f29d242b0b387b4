"""Topics of new documents and of their tokens."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans as slices
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.sampling import Sampling
from jetools.ste.core.spans import Spans, group_by_length, number_members
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.plain_fold_in import SEED, PlainFoldIn
from jetools.ste.inference.table_fold_in import TableFoldIn
from jetools.ste.model import SteModel

# Eq. 14 costs time for each topic, so it takes only a document's likeliest ones: at most so
# many, each with at least this part of the top one's share. The published model takes all.
TOKEN_TOPICS = 8
TOKEN_PRUNE = 0.02

# Bounds the memory for Eq. 14 in a long document. It changes no posterior.
TOKENS_AT_ONCE = 1 << 15
# Bounds the dense shares of the passages that are fitted together. It changes no mixture.
SHARES_AT_ONCE = 1 << 18


@dataclasses.dataclass(frozen=True)
class Fit:
    """The passages of some documents, with the document and the likeliest topics of each."""

    passages: Spans
    owners: Counts
    likeliest: Mixtures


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
        self.model = model
        self._fold_in: PlainFoldIn | TableFoldIn
        if model.settings.published:
            self._fold_in = PlainFoldIn(self._kernel, model.topic_shares)
        else:
            idf = inverse_frequencies(model.document_frequencies, model.document_count)
            self._fold_in = TableFoldIn(model.usage, idf, model.constants.passage_tokens)

    def mixture(self, ids: Iterable[int]) -> Floats:
        """p(z|d) of one document."""
        shares: Floats = self.mixtures(Spans.whole(ids))[0]
        return shares

    def token_posteriors(self, ids: Iterable[int]) -> Floats:
        """Eq. 14 for one document: a row of K for each token."""
        spans, topics = Spans.whole(ids), self.model.topic_count
        runs = self.tag(self.fit(spans))
        return np.concatenate(
            [np.zeros((0, topics), np.float32), *(run.posteriors.dense(topics) for run in runs)]
        )

    def mixtures(self, spans: Spans) -> Floats:
        """A row of K shares for each document; the corpus's mixture for one with no words.

        It is the mean of the mixtures of the document's passages, weighted by their lengths.
        """
        return self._fold_in.mixtures(spans)

    def explained(self, spans: Spans) -> Floats:
        """As `mixtures`, but text that no topic explains is left out, so a row may sum to less."""
        return self._fold_in.explained(spans)

    def fit(self, spans: Spans) -> Fit:
        """What `tag` needs to know of these documents."""
        passages, owners = spans.passages(self._fold_in.passage_tokens)
        parts = slices(max(len(passages), 1), SHARES_AT_ONCE // self.model.topic_count)
        live = [self._likeliest_topics(self.mixtures(passages[part])) for part in parts]
        likeliest = Mixtures(
            np.concatenate([part.topics for part in live]),
            np.concatenate([part.shares for part in live]),
        )
        return Fit(passages, owners, likeliest)

    def tag(self, fit: Fit) -> Iterator[TokenTopics]:
        """Eq. 14 for all tokens in order, each under the mixture of its own passage."""
        for run in self._posteriors(fit.passages, fit.likeliest):
            yield TokenTopics(fit.owners[run.owners], run.words, run.posteriors)

    def token_topics(self, spans: Spans, mixtures: Floats) -> Iterator[TokenTopics]:
        """Eq. 14 for all tokens of `spans` in order, under their document's row of `mixtures`."""
        return self._posteriors(spans, self._likeliest_topics(mixtures))

    def log_likelihoods(self, spans: Spans, mixtures: Floats, numbers: Counts) -> Doubles:
        """For each document, the sum of Eq. 9 mixed over its topics, and the pairs in that sum."""
        live = self._likeliest_topics(mixtures)
        return self._kernel.train(spans, live, numbers, SEED, 0.0) * [-1, 1]

    def completions(self, spans: Spans, first: int) -> Doubles:
        """`log_likelihoods` of each document's second half, given the mixture of its first half.

        `first` is the number of the first document in its corpus.
        """
        middles = (spans.starts + spans.ends) // 2
        mixtures = self.mixtures(Spans(spans.ids, spans.starts, middles))
        numbers = first + np.arange(len(spans))
        return self.log_likelihoods(Spans(spans.ids, middles, spans.ends), mixtures, numbers)

    @functools.cached_property
    def _kernel(self) -> Kernel:
        model = self.model
        sampling = Sampling.from_counts(model.vocabulary.token_counts, model.settings.sample)
        return Kernel(active_build(), model.vectors, sampling, model.settings)

    def _posteriors(self, spans: Spans, live: Mixtures) -> Iterator[TokenTopics]:
        owners, parts = number_members(-(-spans.lengths // TOKENS_AT_ONCE))
        firsts = parts * TOKENS_AT_ONCE
        lasts = np.minimum(firsts + TOKENS_AT_ONCE, spans.lengths[owners])
        for group in group_by_length(lasts - firsts, TOKENS_AT_ONCE, TOKENS_AT_ONCE):
            chosen, sizes = owners[group], lasts[group] - firsts[group]
            rows = np.empty((sizes.sum(), live.shares.shape[1]), np.float32)
            self._kernel.posteriors(
                spans[chosen], live[chosen], firsts[group], lasts[group], SEED, rows
            )
            runs, positions = number_members(sizes)
            token_owners, starts = chosen[runs], spans.starts[chosen] + firsts[group]
            words = spans.ids[starts[runs] + positions].astype(np.int64)
            yield TokenTopics(token_owners, words, Mixtures(live.topics[token_owners], rows))

    def _likeliest_topics(self, mixtures: Floats) -> Mixtures:
        if self.model.settings.published:
            return Mixtures.from_dense(mixtures, self.model.topic_count)
        return Mixtures.from_dense(mixtures, TOKEN_TOPICS, TOKEN_PRUNE)
