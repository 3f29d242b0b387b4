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

# Of all K topics, so many of the nearest are scored by Eq. 9, and so many in pairs for Diff.
CANDIDATES = 24
PAIRED_CANDIDATES = 5
ITERATIONS = 10
BLIND_ITERATIONS = 50
SEED = 0


class FoldIn:
    def __init__(
        self, vectors: TopicVectors, sampling: Sampling, settings: SteSettings, places: TopicMap
    ) -> None:
        self._rows, self._places = vectors.input.shared, places
        same = dataclasses.replace(settings, same_topic=1.0)
        self._same = Kernel(active_build(), vectors, sampling, same)
        self._paired = None
        if settings.same_topic_chance < 1:
            self._paired = Kernel(active_build(), vectors, sampling, settings)
        # Untied vectors from a random start share no space, so there is no map to guess from.
        blind = not places.centroids.any()
        self._candidates = settings.topics if blind else CANDIDATES
        self._iterations = BLIND_ITERATIONS if blind else ITERATIONS

    def fit(self, spans: Spans, windows: Counts) -> Mixtures:
        """From so many sampled windows of each document."""
        guess: Floats = self._places.guess(spans, self._rows)
        mixtures = Mixtures.from_dense(guess, self._candidates)
        iterations = self._iterations // (2 if self._paired else 1)
        self._same.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        if self._paired:
            mixtures = mixtures.pruned(PAIRED_CANDIDATES)
            self._paired.fit(spans, mixtures, np.ascontiguousarray(windows), iterations, SEED)
        return mixtures.pruned(self._candidates)
