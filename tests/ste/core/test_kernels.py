import numpy as np
import pytest

from jetools.ste.core._kernels import Kernel
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import TopicVectors, WordTopics, sum_rows
from jetools.ste.core.prior import Prior
from jetools.ste.core.sampling import Sampling
from jetools.ste.core.spans import Spans
from jetools.ste.settings import SteSettings
from tests.ste.twin import SplitMix, Twin

WORDS, SEED, STREAM = 30, 7, 3
TOPICS, SHARES = np.array([69, 2, 40]), np.array([0.5, 0.3, 0.2])
CASES = {
    "same": {},
    "default dimensions": {"dim": 100},
    "diff": {"variant": "diff", "dim": 100},
    "between": {"same_topic": 0.7, "negative": 6, "dim": 50},
    "paper": {
        "published": True,
        "tied": False,
        "shared_negatives": False,
        "dynamic_window": False,
        "inner_iterations": 3,
        "negative": 8,
        "sample": 0,
        "dim": 70,
    },
}


class Case:
    def __init__(self, build, length=25, **options):
        random = np.random.default_rng(1)
        self.settings = SteSettings(
            **{"topics": 70, "dim": 9, "window": 3, "sample": 0.02, **options}
        )
        dim, topics = self.settings.dim, self.settings.topics
        stored = random.random((WORDS, topics)) < (0.6 if self.settings.tied else 1)
        index = WordTopics.of(*np.nonzero(stored), WORDS, topics)
        self.vectors = TopicVectors.zeros(WORDS, dim, topics).with_offsets(index)
        for side in (self.vectors.input, self.vectors.output):
            for rows in (side.shared, side.offsets):
                rows[:, :dim] = random.normal(0, 0.7 * dim**-0.25, (len(rows), dim))
        self.sampling = Sampling.from_counts(1000 // np.arange(1, WORDS + 1), self.settings.sample)
        self.kernel = Kernel(build, self.vectors, self.sampling, self.settings)
        self.ids = random.integers(0, WORDS, length)
        self.spans = Spans.whole(self.ids)
        self.mixtures = Mixtures(TOPICS[None].astype(np.uint16), SHARES[None].astype(np.float32))

    def twin(self):
        return Twin(self.vectors, self.sampling, self.settings)

    def train(self, rate):
        return self.kernel.train(self.spans, self.mixtures, np.array([STREAM]), SEED, rate)[0]


@pytest.mark.parametrize("name", CASES)
def test_training_matches_the_twin(build, name):
    case = Case(build, **CASES[name])
    before, twin = case.twin(), case.twin()
    shares, losses = twin.train(case.ids, TOPICS, SHARES, 0.05, SplitMix(SEED, STREAM))
    reported = case.train(0.05)
    after = case.twin()
    assert np.abs(after.offsets - before.offsets).max() > 0.01
    np.testing.assert_allclose(after.shared, twin.shared, atol=1e-4)
    np.testing.assert_allclose(after.offsets, twin.offsets, atol=1e-4)
    np.testing.assert_allclose(case.mixtures.shares[0], shares, atol=1e-4)
    np.testing.assert_allclose(reported, losses[losses[:, 0] % 8 == 0, 1:].sum(axis=0), rtol=1e-4)


def anchored(build, strength, **options):
    """A case with a prior whose means are where its vectors start, and its twin."""
    case, means = Case(build, **options), Case(build, **options).vectors
    pulls = strength * np.random.default_rng(2).uniform(0.5, 2, WORDS).astype(np.float32)
    prior = Prior(means, pulls, (0.7, 1.3))
    case.kernel = Kernel(build, case.vectors, case.sampling, case.settings, prior)
    return case, Twin(case.vectors, case.sampling, case.settings, prior)


@pytest.mark.parametrize("name", ["default dimensions", "diff", "paper"])
def test_a_prior_matches_the_twin(build, name):
    (case, twin), free = anchored(build, 5, **CASES[name]), Case(build, **CASES[name])
    twin.train(case.ids, TOPICS, SHARES, 0.05, SplitMix(SEED, STREAM))
    case.train(0.05), free.train(0.05)
    assert np.abs(free.twin().offsets - twin.offsets).max() > 0.01
    np.testing.assert_allclose(case.twin().shared, twin.shared, atol=1e-4)
    np.testing.assert_allclose(case.twin().offsets, twin.offsets, atol=1e-4)


def test_a_prior_of_no_strength_changes_nothing_and_a_very_strong_one_pins(build):
    (weak, start), (strong, _), free = anchored(build, 0), anchored(build, 1e12), Case(build)
    for case in weak, strong, free:
        case.train(0.05)
    for part in "shared", "offsets":
        assert np.array_equal(getattr(weak.twin(), part), getattr(free.twin(), part))
        np.testing.assert_allclose(getattr(strong.twin(), part), getattr(start, part), atol=1e-6)


@pytest.mark.parametrize("dim", [1, 17, 64, 100, 300])
def test_plain_skip_gram_matches_the_twin(build, dim):
    case = Case(build, dim=dim, window=10, length=40 if dim != 17 else 250)
    case.vectors = case.vectors.with_offsets(WordTopics.empty(WORDS, 70))
    case.kernel = Kernel(build, case.vectors, case.sampling, case.settings)
    case.mixtures = Mixtures.from_dense(np.ones((1, 1)), 1)
    twin = case.twin()
    twin.train(case.ids, [0], np.ones(1), 0.02, SplitMix(SEED, STREAM))
    case.train(0.02)
    np.testing.assert_allclose(case.twin().shared, twin.shared, atol=1e-4)
    assert not case.vectors.input.shared[:, dim:].any()


@pytest.mark.parametrize("name", ["same", "diff", "between"])
def test_a_step_is_the_gradient_of_the_mixed_likelihood(build, name):
    """An untied step over a small rate, against finite differences of the twin's loss."""
    case, rate, nudge = Case(build, **CASES[name], tied=False, length=10), 2e-4, 1e-5
    before = case.twin()
    case.train(rate)
    gradient = (case.twin().offsets - before.offsets) / rate

    def loss(direction):
        before.offsets += direction
        total = before.train(case.ids, TOPICS, SHARES, 0, SplitMix(SEED, STREAM))[1][:, 1].sum()
        before.offsets -= direction
        return total

    random = np.random.default_rng(0)
    for direction in (gradient, gradient * random.random(gradient.shape) ** 4):
        slope = (loss(-nudge * direction) - loss(nudge * direction)) / (2 * nudge)
        assert (gradient * direction).sum() == pytest.approx(slope, rel=0.01)


@pytest.mark.parametrize("name", CASES)
def test_rate_zero_scores_every_pair_and_changes_nothing(build, name):
    case = Case(build, **CASES[name])
    before = case.twin()
    losses = case.twin().train(case.ids, TOPICS, SHARES, 0, SplitMix(SEED, STREAM))[1]
    np.testing.assert_allclose(case.train(0), losses[:, 1:].sum(axis=0), rtol=1e-4)
    assert np.array_equal(case.twin().offsets, before.offsets)
    assert np.array_equal(case.mixtures.shares[0], SHARES.astype(np.float32))


@pytest.mark.parametrize("name", CASES)
def test_fold_in_matches_the_twin(build, name):
    case = Case(build, **CASES[name])
    expected = case.twin().fit(case.ids, TOPICS, SHARES, 11, 4, SplitMix(SEED, 0))
    case.kernel.fit(case.spans, case.mixtures, np.array([11]), 4, SEED)
    assert np.abs(expected - SHARES).max() > 0.01
    np.testing.assert_allclose(case.mixtures.shares[0], expected, atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_token_posteriors_match_the_twin_wherever_the_document_is_cut(build, name):
    case = Case(build, **CASES[name])
    padded = Mixtures(np.uint16([[*TOPICS, 0]] * 3), np.float32([[*SHARES, 0]] * 3))
    rows, cuts = np.empty((25, 4), np.float32), np.array([0, 1, 14, 25])
    case.kernel.posteriors(case.spans[np.zeros(3, int)], padded, cuts[:-1], cuts[1:], SEED, rows)
    expected = case.twin().token_posteriors(case.ids, TOPICS, SHARES, SEED)
    np.testing.assert_allclose(rows, np.pad(expected, [(0, 0), (0, 1)]), atol=2e-4)


def test_sum_rows(build):
    random = np.random.default_rng(0)
    table, sums = random.random((5, 32), np.float32), np.zeros((2, 32), np.float32)
    sum_rows(sums, np.array([1, 1, 0, 0]), table, np.array([4, 0, -1, 2]), np.array([2, 3, 9, -1]))
    np.testing.assert_allclose(sums, [-table[2], 2 * table[4] + 3 * table[0]], rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_alias_table_gives_counts_to_the_power_three_quarters(seed):
    counts = np.random.default_rng(seed).zipf(1.3, 1 + 400 * seed).clip(max=2**40)
    thresholds, aliases = Sampling.from_counts(counts, 0).noise.T
    own = thresholds / 2**32
    chances = (own + np.bincount(aliases, 1 - own, len(counts))) / len(counts)
    np.testing.assert_allclose(chances, counts**0.75 / (counts**0.75).sum(), rtol=1e-6, atol=1e-11)
