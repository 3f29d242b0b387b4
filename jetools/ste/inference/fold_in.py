"""Fits p(z|d) with the vectors fixed (the paper's section 3.4)."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.simd import active_build
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.constants import InferenceConstants
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.sampling import ExpectedNoise, Sampling
from jetools.ste.core.spans import Spans
from jetools.ste.core.topic_map import TopicMap
from jetools.ste.settings import SteSettings

# Every document gets the same random numbers, so its result depends only on its words.
SEED = 0


class FoldIn:
    """Guesses from the topic map, then repeats Eq. 8 as STE-Same and, if the model is, as Diff."""

    def __init__(
        self,
        vectors: TopicVectors,
        sampling: Sampling,
        settings: SteSettings,
        topic_map: TopicMap,
        constants: InferenceConstants,
        noise: ExpectedNoise | None = None,
    ) -> None:
        """With `noise`, STE-Same takes expected pairs in place of sampled windows."""
        self._noise = noise
        self._rows, self._topic_map, self._constants = vectors.input.shared, topic_map, constants
        same = dataclasses.replace(settings, same_topic=1.0)
        self._same = Kernel(active_build(), vectors, sampling, same)
        self._paired = None
        if settings.same_topic_chance < 1:
            self._paired = Kernel(active_build(), vectors, sampling, settings)
        self._candidates, self._iterations = constants.fold_in_topics, constants.fold_in_iterations
        # Untied vectors from a random start have no shared rows, so their map is all zeros.
        if not topic_map.centroids.any():
            self._candidates = settings.topics
            self._iterations = constants.fold_in_iterations_without_map

    def guess(self, spans: Spans) -> Floats:
        return self._topic_map.guess(spans, self._rows, self._constants.map_sharpness)

    def fit(self, spans: Spans, windows: Counts, guess: Floats | None = None) -> Mixtures:
        """`windows` says how many to sample from each document."""
        guess = self.guess(spans) if guess is None else guess
        mixtures = Mixtures.from_dense(guess, self._candidates)
        iterations = self._iterations // (2 if self._paired else 1)
        if self._noise:
            tokens = self._constants.most_windows
            self._same.fit_pairs(spans, mixtures, self._noise, tokens, iterations)
        else:
            self._same.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        if self._paired:
            mixtures = mixtures.pruned(self._constants.fold_in_paired_topics)
            self._paired.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        return mixtures.pruned(self._candidates)
