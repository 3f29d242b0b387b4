import numpy as np
import pytest

from jetools.runtime.arrays import unit_rows
from jetools.vectors.nearest import nearest_rows


@pytest.mark.parametrize(
    ("queries", "size", "dim", "count"), [(1, 5, 1, 9), (70, 500, 37, 10), (300, 61, 16, 61)]
)
def test_the_nearest_owners_are_those_of_brute_force(build, queries, size, dim, count):
    random = np.random.default_rng(size)
    asked, rows = (random.normal(size=(n, dim)).astype(np.float32) for n in (queries, size))
    owners, skipped = np.sort(random.integers(0, size, size)), random.integers(0, size, queries)
    scales = np.where(random.random(size) < 0.1, np.nan, 1 / np.linalg.norm(rows, axis=1))
    best = np.full((size, queries), -np.inf)
    np.fmax.at(best, owners, rows @ unit_rows(asked).T * scales[:, None])
    best[skipped, np.arange(queries)] = -np.inf
    found, cosines = nearest_rows(
        asked, rows, count, scales=scales.astype(np.float32), owners=owners, skipped=skipped
    )
    np.testing.assert_allclose(cosines, -np.sort(-best.T)[:, :count], atol=1e-6)
    own = np.where(found < 0, -np.inf, np.take_along_axis(best.T, found, axis=1))
    np.testing.assert_allclose(cosines, own, atol=1e-6)


def test_of_equal_rows_the_earlier_come_first(build):
    rows = np.tile(np.eye(3, dtype=np.float32), (200, 1))
    assert nearest_rows(rows[1:2], rows, 4)[0].tolist() == [[1, 4, 7, 10]]


def test_an_answer_depends_on_neither_its_batch_nor_the_threads(build):
    rows = unit_rows(np.random.default_rng(0).normal(size=(400, 20)))
    together = nearest_rows(rows, rows, 5, threads=3)
    for query in 0, 77, 399:
        for alone, whole in zip(nearest_rows(rows[[query]], rows, 5), together, strict=True):
            assert alone.tobytes() == whole[query].tobytes()
