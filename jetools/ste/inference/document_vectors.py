"""A vector for each document: the paper's Eq. 17, or a sum for each topic."""

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Bags, Spans
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.inferencer import Fit, Inferencer
from jetools.ste.inference.topic_sums import TopicSums


class DocumentVectors:
    """`kind` is one of VECTOR_KINDS, and a vector has `width` floats. Threads may share this."""

    def __init__(self, inferencer: Inferencer, kind: str = "mean") -> None:
        self._inferencer, model = inferencer, inferencer.model
        self._idf = inverse_frequencies(model.document_frequencies, model.document_count)
        self._topic_sums = TopicSums(model) if kind == "per-topic" else None
        self.width = model.settings.dim * (model.topic_count if self._topic_sums else 1)

    def __call__(self, spans: Spans, fit: Fit | None = None) -> Floats:
        """A row for each document. Give their `fit`, if known, to save fitting them again."""
        bags = spans.bags(len(self._idf))
        if self._topic_sums:
            return self._topic_sums(bags, bags.tf_idf(self._idf), len(spans))
        return self._means(spans, bags, fit or self._inferencer.fit(spans))

    def _means(self, spans: Spans, bags: Bags, fit: Fit) -> Floats:
        """Eq. 17: the shared rows are added once for each word, and the offsets for each token."""
        vectors, size = self._inferencer.model.vectors, len(self._idf)
        weights = bags.tf_idf(self._idf)
        weights /= np.bincount(bags.owners, weights)[bags.owners]
        sums = np.zeros((len(spans), vectors.input.shared.shape[1]), np.float32)
        sum_rows(sums, bags.owners, vectors.input.shared, bags.words, weights)
        if len(vectors.index):
            keys = bags.owners * size + bags.words
            order = np.argsort(keys)
            keys, per_token = keys[order], (weights / bags.counts)[order]
            for run in self._inferencer.tag(fit):
                token_weights = per_token[np.searchsorted(keys, run.owners * size + run.words)]
                tokens, columns = np.nonzero(run.posteriors.shares)
                rows = vectors.index.find(run.words[tokens], run.posteriors.topics[tokens, columns])
                shares = token_weights[tokens] * run.posteriors.shares[tokens, columns]
                sum_rows(sums, run.owners[tokens], vectors.input.offsets, rows, shares)
        return sums[:, : vectors.dim]
