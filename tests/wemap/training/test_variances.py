import numpy as np
import pytest
from scipy import optimize, special

from jetools.api.training import train_wemap
from jetools.runtime.resources import Resources
from jetools.wemap.settings import WemapSettings
from jetools.wemap.training import variances
from tests.wemap.synthetic import load, records_of, write_records


def test_the_prior_maximises_the_evidence():
    generator = np.random.default_rng(0)
    n = generator.uniform(1, 200, 1500)
    squared_errors = 3 / generator.gamma(5, size=len(n)) * generator.chisquare(n)

    def cost(logs):
        a, b = np.exp(logs)
        prior = a * np.log(b) - special.gammaln(a)
        return -np.sum(
            prior + special.gammaln(a + n / 2) - (a + n / 2) * np.log(b + squared_errors / 2)
        )

    a, b = np.exp(optimize.minimize(cost, [0, 0], method="Nelder-Mead").x)
    assert variances.fit_prior(n, squared_errors) == pytest.approx((a, b), rel=2e-3)
    assert (a, b) == pytest.approx((5, 3), rel=0.15)
    expected = (b + squared_errors / 2) / (a + 1 + n / 2)
    np.testing.assert_allclose(variances.estimate_variances(n, squared_errors), expected, rtol=2e-3)


def test_equal_variances_stop_at_the_cap():
    n = np.full(100, 50.0)
    shape, scale = variances.fit_prior(n, 0.3 * n)
    assert (shape, scale / shape) == pytest.approx((variances.SHAPE_RANGE[1], 0.3), rel=0.01)


@pytest.mark.parametrize("weights", [[0, 0, 0], [0, 4, 9]])
def test_unseen_words_and_perfect_fits_get_usable_variances(weights):
    weights = np.array(weights, float)
    estimates = variances.estimate_variances(weights, np.zeros(3))
    precisions = variances.scaled_precisions(estimates, weights)
    assert (estimates > 0).all() and np.isfinite(precisions).all()
    assert precisions @ weights == pytest.approx(weights.sum())


def test_planted_variances_are_recovered_and_improve_the_vectors(tmp_path):
    generator, size, dim = np.random.default_rng(0), 240, 4
    words, contexts = generator.normal(size=(2, size, dim)) * 0.7
    planted = np.exp(generator.uniform(np.log(0.05), np.log(4), size))
    logs = words @ contexts.T + np.sqrt(planted) * generator.normal(size=(size, size))
    write_records(tmp_path / "records.bin", records_of(np.exp(logs)), size)

    def train(learn):
        settings = WemapSettings(
            "wemap", dim, learning_rate=0.3, final_rate=0, learn_variances=learn
        )
        paths = tmp_path / "records.bin", tmp_path / "model.bin"
        train_wemap(*paths, settings=settings, resources=Resources(1))
        model = load(paths[1])
        # The vectors are defined only up to an affine map.
        learned = np.c_[model.word_rows, np.ones(size)]
        return model.variances.copy(), np.linalg.lstsq(learned, words, rcond=None)[1].sum()

    (learned, error), (fixed, fixed_error) = train(True), train(False)
    assert np.corrcoef(np.log(learned), np.log(planted))[0, 1] > 0.99
    assert np.median(learned / planted) == pytest.approx(1, abs=0.08)
    assert (fixed == 1).all()
    assert error < 0.4 * fixed_error


def test_bounded_precisions_keep_their_mean_and_the_ratios_of_the_rest():
    # The first is cut at once, and the second once the others have been scaled up.
    spreads, weights = np.array([0.001, 0.05, 1, 2]), np.array([1.0, 1, 4, 4])
    precisions = variances.scaled_precisions(spreads, weights, 3)
    assert precisions == pytest.approx([3, 3, 2 / 3, 1 / 3])
