import dataclasses

import numpy as np
import pytest

from jetools.runtime.simd import active_build
from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.sampling import ExpectedNoise, Sampling
from jetools.ste.core.spans import Spans


def fit(model, ids, noise, tokens=256):
    sampling = Sampling.from_counts(model.vocabulary.counts, model.settings.sample)
    mixtures = Mixtures.from_dense(np.ones((1, model.topic_count)), model.topic_count)
    kernel = Kernel(active_build(), model.vectors, sampling, model.settings)
    kernel.fit_pairs(Spans.whole(ids), mixtures, noise, tokens, 3)
    return mixtures.dense(model.topic_count)[0]


def twin(model, ids, noise):
    """Three steps of Eq. 8 on all pairs of a short document."""
    settings, vectors = model.settings, model.vectors
    keep = Sampling.from_counts(model.vocabulary.counts, settings.sample).keep[ids]
    weights = np.zeros((len(ids), len(ids)))
    for first, second in zip(*np.triu_indices(len(ids), 1), strict=True):
        room = max(settings.window - keep[first + 1 : second].sum(), 0)
        reach = room / settings.window if settings.dynamic_window else min(room, 1)
        weights[first, second] = weights[second, first] = keep[first] * keep[second] * reach
    logs = []
    for topic in range(model.topic_count):
        every = np.arange(len(model.vocabulary))
        inputs, outputs = (
            vectors.rows(side, every, np.full_like(every, topic)).astype(float)
            for side in (vectors.input, vectors.output)
        )
        scores = inputs[ids] @ outputs.T
        negatives = np.take_along_axis(scores, noise.words[ids % len(noise.words)].astype(int), 1)
        logs.append(
            -np.logaddexp(0, -scores[:, ids]) - 5 * np.logaddexp(0, negatives).mean(1)[:, None]
        )
    shares = np.ones(model.topic_count)
    for _ in range(3):
        joint = np.exp(logs) * shares[:, None, None]
        shares = (joint / joint.sum(axis=0) * weights).sum(axis=(1, 2)) / weights.sum()
    return shares


@pytest.mark.parametrize(("length", "dynamic"), [(2, True), (7, False), (13, True), (32, False)])
def test_each_build_matches_the_twin(build, model, length, dynamic):
    settings = dataclasses.replace(model.settings, window=3, sample=2e-3, dynamic_window=dynamic)
    model = dataclasses.replace(model, settings=settings)
    noise = ExpectedNoise.from_counts(model.vocabulary.counts, 8, model.topic_count)
    ids = np.random.default_rng(length).integers(len(model.vocabulary), size=length)
    np.testing.assert_allclose(fit(model, ids, noise), twin(model, ids, noise), atol=2e-4)


def test_the_cache_changes_no_result(model):
    roomy = ExpectedNoise.from_counts(model.vocabulary.counts, 8, model.topic_count)
    cramped = dataclasses.replace(roomy, cache=np.zeros(4, np.uint64))
    ids = np.random.default_rng(0).integers(len(model.vocabulary), size=5000)
    first = fit(model, ids, roomy)
    for noise in roomy, cramped:
        np.testing.assert_array_equal(fit(model, ids, noise), first)


def test_a_long_document_is_sampled_from_end_to_end(model):
    model = dataclasses.replace(model, settings=dataclasses.replace(model.settings, sample=0))
    noise = ExpectedNoise.from_counts(model.vocabulary.counts, 8, model.topic_count)
    runs = np.random.default_rng(0).integers(len(model.vocabulary), size=(6, 32))
    sampled = fit(model, runs.ravel(), noise, tokens=64)
    np.testing.assert_array_equal(sampled, fit(model, runs[[1, 4]].ravel(), noise))
