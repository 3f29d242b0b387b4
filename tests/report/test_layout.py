import numpy as np
import pytest

from jetools.report import layout
from jetools.report._tsne import descend


def divergence(places, neighbors):
    """t-SNE's objective, up to a constant."""
    weights = np.zeros((len(places), len(places)))
    np.put_along_axis(weights, neighbors, 1 / neighbors.size, axis=1)
    q = 1 / (1 + np.square(places[:, None] - places).sum(axis=2))
    return -(weights * np.log(q / (q.sum() - len(q)))).sum()


@pytest.mark.parametrize("size", [5, 37])
def test_a_step_follows_the_gradient_by_finite_differences(build, size):
    random = np.random.default_rng(0)
    places = random.normal(size=(size, 2))
    neighbors = (np.arange(size)[:, None] + random.integers(1, 3, (size, 1)) + [0, 2]) % size
    arrays = np.zeros((4, 2, 48), np.float32)
    arrays[0, :, :size], arrays[0, :, size:], arrays[2] = places.T, layout.FAR_AWAY, 1
    descend(build, arrays, neighbors, 1, 1.0, 1.0, 0.5)
    nudges = 1e-6 * np.eye(2 * size).reshape(-1, size, 2)
    slopes = [divergence(places + n, neighbors) - divergence(places - n, neighbors) for n in nudges]
    # The kernel leaves out the gradient's factor of 4, and a first step has the gain 0.8.
    expected = -0.8 / 4 * np.reshape(slopes, (size, 2)) / 2e-6
    np.testing.assert_allclose(arrays[1, :, :size].T, expected, atol=1e-6)


@pytest.mark.parametrize("spread", [0.0, 0.3])
def test_clusters_stay_apart_even_if_their_rows_are_equal(spread):
    random, sources = np.random.default_rng(0), np.repeat(np.arange(5), [400, 100, 50, 30, 20])
    places = layout.lay_out(3 * np.eye(20)[sources] + spread * random.normal(size=(600, 20)))
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, :6]
    assert (sources[nearest] == sources[:, None]).mean() > 0.98
    assert len(np.unique(places // 100, axis=0)) > 200
