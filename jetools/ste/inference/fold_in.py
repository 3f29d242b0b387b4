"""Fits p(z|d) with the vectors fixed (the paper's section 3.4)."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.simd import active_build
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.sampling import Sampling
from jetools.ste.core.spans import Spans
from jetools.ste.core.topic_map import TopicMap
from jetools.ste.settings import SteSettings

# Fold-in scores only so many of the nearest topics, so that its time does not grow with K.
FOLD_IN_TOPICS = 24
# STE-Diff scores every pair of topics, so it goes on with fewer.
FOLD_IN_PAIRED_TOPICS = 5
# Eq. 8 is repeated so many times, and more often from even shares than from the topic map's guess.
FOLD_IN_ITERATIONS = 10
FOLD_IN_ITERATIONS_WITHOUT_MAP = 50

# Every document gets the same random numbers, so its result depends only on its words.
SEED = 0


class FoldIn:
    """Starts from the topic map, and repeats Eq. 8 as STE-Same, then as Diff for such a model."""

    def __init__(
        self,
        vectors: TopicVectors,
        sampling: Sampling,
        settings: SteSettings,
        topic_map: TopicMap,
    ) -> None:
        self._rows, self._topic_map = vectors.input.shared, topic_map
        same = dataclasses.replace(settings, same_topic=1.0)
        self._same = Kernel(active_build(), vectors, sampling, same)
        self._paired = None
        if settings.same_topic_chance < 1:
            self._paired = Kernel(active_build(), vectors, sampling, settings)
        self._candidates, self._iterations = FOLD_IN_TOPICS, FOLD_IN_ITERATIONS
        # Untied vectors from a random start have no shared rows, so their map is all zeros.
        if not topic_map.centroids.any():
            self._candidates = settings.topics
            self._iterations = FOLD_IN_ITERATIONS_WITHOUT_MAP

    def guess(self, spans: Spans) -> Floats:
        return self._topic_map.guess(spans, self._rows)

    def fit(self, spans: Spans, windows: Counts, guess: Floats | None = None) -> Mixtures:
        """`windows` says how many to sample from each document."""
        guess = self.guess(spans) if guess is None else guess
        mixtures = Mixtures.from_dense(guess, self._candidates)
        iterations = self._iterations // (2 if self._paired else 1)
        self._same.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        if self._paired:
            mixtures = mixtures.pruned(FOLD_IN_PAIRED_TOPICS)
            self._paired.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        return mixtures.pruned(self._candidates)
