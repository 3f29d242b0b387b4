"""Fits a document's mixture to the counts of each word in each topic, which a model stores."""

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.runtime.simd import active_build
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import SMOOTHING, WordUsage
from jetools.ste.inference._fold_in import LONGEST_PASSAGE, FoldKernel

ITERATIONS = 6
# The prior mixture is the softmax of SHARPNESS times the passage's TF-IDF cosine with each topic
# plus TEMPERING times its log-likelihood there, and counts as PRIOR_WORDS words. So a keyword
# places a short text, and EM divides a long one.
SHARPNESS, TEMPERING = 20.0, 0.25
PRIOR_WORDS = 4.0


class TableFoldIn:
    """EM on p(w|z) for each passage of a document. Threads may share one of these.

    A word weighs the root of what it tells of the topic, in nats, so function words count little.

    Args:
        usage: The expected count of each word in each topic.
        idf: Each word's inverse document frequency.
        passage_tokens: The most words in a passage, or 0 for as many as the kernel takes.
    """

    def __init__(self, usage: WordUsage, idf: Floats, passage_tokens: int = 0) -> None:
        pairs, idf = usage.pairs, np.maximum(idf, 1e-6)
        inverse_counts = 1 / (usage.word_totals + SMOOTHING)
        squares = np.square(usage.counts * idf[pairs.words], dtype=np.float64)
        lengths = np.sqrt(np.bincount(pairs.topics, squares, pairs.topic_count))
        weights = np.sqrt(usage.information)
        self.passage_tokens = min(passage_tokens or LONGEST_PASSAGE, LONGEST_PASSAGE)
        self._kernel = FoldKernel(
            active_build(),
            usage,
            np.column_stack([inverse_counts, weights, idf]).astype(np.float32),
            usage.topic_shares,
            (1 / np.maximum(lengths, 1e-12)).astype(np.float32),
            self.passage_tokens,
            ITERATIONS,
            SMOOTHING,
            SHARPNESS,
            TEMPERING,
            PRIOR_WORDS,
        )

    def mixtures(self, spans: Spans) -> Floats:
        """p(z|d), a row for each document. One without words gets the corpus's mixture."""
        return self._kernel.shares(spans, False)

    def explained(self, spans: Spans) -> Floats:
        """Each topic's share of each document. What a row lacks of 1, no topic explains."""
        return self._kernel.shares(spans, True)
