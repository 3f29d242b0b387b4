import numpy as np
import pytest

from jetools.wemap.settings import VARIANTS
from jetools.wemap.training.parameters import BIAS, PRECISION
from tests.wemap import twin
from tests.wemap.rig import Rig
from tests.wemap.synthetic import zipf_counts


def lopsided_counts(words):
    """Not symmetric, so that mixing up words and contexts shows."""
    return 16 * zipf_counts(words) * (np.random.default_rng(2).random((words, words)) < 0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"variant": "weighted-pmi", "dim": 100, "sample": 0.01, "negative": 3.0},
        {"variant": "glove", "dim": 300},
        {"variant": "weighted-pmi", "dim": 50, "pulls": 30},
        {"variant": "wemap", "dim": 3, "optimizer": "sgd"},
        {"variant": "wemap1", "dim": 32},
        {"variant": "wemap2", "dim": 137},
    ],
    ids=lambda options: options["variant"],
)
def test_each_build_matches_the_twin(build, options):
    counts, rate = lopsided_counts(75), 0.003
    rig = Rig(counts, 2, **options)
    before, expected = rig.state(), rig.state()
    for shift in range(2):
        sums = twin.train_round(expected, rig.runs(shift), counts, rig.settings, 2, rate)
        assert rig.train_round(shift, rate) == pytest.approx(sums, rel=1e-4)
    for name, values in rig.state().items():
        change = expected[name] - before[name]
        np.testing.assert_allclose(values - before[name], change, rtol=1e-3, atol=5e-6)
    assert not rig.parameters.word.rows[:, :, options["dim"] :].any()


def test_a_prior_of_no_strength_changes_nothing(build):
    plain, idle = (Rig(lopsided_counts(40), 2, pulls, dim=20) for pulls in (None, 0))
    for shift in range(2):
        assert plain.train_round(shift, 0.1) == idle.train_round(shift, 0.1)
    for name, values in plain.state().items():
        np.testing.assert_array_equal(idle.state()[name], values)


def test_a_very_strong_prior_pins_the_rows_to_its_means(build):
    counts = lopsided_counts(40)
    rig = Rig(counts, 2, pulls=1e20, dim=20)
    expected = rig.state()
    twin.train_round(expected, rig.runs(0), counts, rig.settings, 2, 0.1)
    rig.train_round(0, 0.1)
    for side in ("word", "context"):
        for state in (expected, rig.state()):
            np.testing.assert_allclose(state[f"{side}.rows"], state[f"{side}.means"], rtol=1e-12)


def test_every_width_of_row_matches_the_twin(build):
    counts = lopsided_counts(9)
    for dim in range(16, 192, 16):
        rig = Rig(counts, 1, variant="glove", dim=dim)
        expected = rig.state()
        twin.train_round(expected, rig.runs(0), counts, rig.settings, 1, 0.1)
        rig.train_round(0, 0.1)
        for name, values in rig.state().items():
            np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_step_follows_the_gradient_by_finite_differences(variant):
    # One context with one batch of pairs, so the whole round is a single step.
    counts, rate, nudge = np.zeros((12, 12)), 0.01, 1e-5
    counts[[0, 1, 4, 7], 3] = 250, 30, 2, 0.25
    rig = Rig(counts, 1, variant=variant, dim=4, optimizer="sgd", weight_decay=0, sample=0)
    targets, weights = twin.targets_and_weights(counts, rig.settings.resolved())
    state, [(context, words, _)] = rig.state(), rig.runs(0)

    def loss():
        misfit = weights[words, context] @ twin.residuals(state, targets, context, words) ** 2
        return state["context.states"][context, PRECISION] * misfit / 2

    rig.train_round(0, rate)
    for name, after in rig.state().items():
        columns = range(4) if name.endswith("rows") else [BIAS]
        for index in [(row, column) for row in range(12) for column in columns]:
            value = state[name][index]
            state[name][index] = value + nudge
            higher = loss()
            state[name][index] = value - nudge
            slope = (higher - loss()) / (2 * nudge)
            state[name][index] = value
            assert (value - after[index]) / rate == pytest.approx(slope, rel=1e-3, abs=1e-4)
