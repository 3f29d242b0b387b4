"""Fits a document's mixture to the counts of each word in each topic, which a model stores."""

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.runtime.simd import active_build
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import WordUsage
from jetools.ste.inference._fold_in import LONGEST_PASSAGE, FoldKernel

ITERATIONS = 6
# Each word gets so many more uses, spread as the corpus is, so that a rare word rules out no topic.
SMOOTHING = 2.0
# The prior mixture is the softmax of SHARPNESS times the passage's TF-IDF cosine with each topic
# plus TEMPERING times its log-likelihood there, and counts as PRIOR_WORDS words. So a keyword
# places a short text, and EM divides a long one.
SHARPNESS, TEMPERING = 20.0, 0.25
PRIOR_WORDS = 4.0
# Keeps the lifts of a topic without text finite, and gives a word that tells nothing some weight.
SMALLEST_SHARE, SMALLEST_INFORMATION = 1e-9, 1e-4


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
        shares = np.maximum(usage.topic_totals / usage.topic_totals.sum(), SMALLEST_SHARE)
        inverse_counts = 1 / (usage.word_totals + SMOOTHING)
        squares = np.square(usage.counts * idf[pairs.words], dtype=np.float64)
        lengths = np.sqrt(np.bincount(pairs.topics, squares, pairs.topic_count))
        weights = np.sqrt(_information(usage, shares.astype(np.float32)))
        self.passage_tokens = min(passage_tokens or LONGEST_PASSAGE, LONGEST_PASSAGE)
        self._kernel = FoldKernel(
            active_build(),
            usage,
            np.column_stack([inverse_counts, weights, idf]).astype(np.float32),
            shares.astype(np.float32),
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


def _information(usage: WordUsage, shares: Floats) -> Floats:
    """For each word, the divergence of its smoothed p(z|w) from the corpus's `shares`."""
    words, size = usage.pairs.words, len(usage.word_totals)
    spread = SMOOTHING * shares[usage.pairs.topics]
    # A topic that never uses the word has the lift `floor`, so only the excess over it is summed.
    floor = SMOOTHING / (usage.word_totals + SMOOTHING)
    excess = np.bincount(words, (usage.counts + spread) * np.log1p(usage.counts / spread), size)
    divergences = np.log(floor) + excess * floor / SMOOTHING
    return np.asarray(np.maximum(divergences, SMALLEST_INFORMATION), np.float32)
