import math

import numpy as np
import pytest

from jetools.vectors.top_k import top_k


def by_sorting(row, count):
    keys = [(1, 0) if math.isnan(score) else (0, -score) for score in row.tolist()]
    return sorted(range(len(row)), key=keys.__getitem__)[:count]


@pytest.mark.parametrize("width", [0, 1, 7, 119, 120, 121, 1000])
@pytest.mark.parametrize("count", [0, 1, 5, 40])
def test_top_k_is_the_start_of_a_stable_sort(width, count):
    rng = np.random.default_rng(width)
    scores = rng.normal(size=(6, width)).astype(np.float32)
    scores[1] = scores[1].round()
    scores[2] = 0
    scores[3, rng.random(width) < 0.99] = -np.inf
    scores[4, rng.random(width) < 0.3] = np.nan
    scores[5, rng.random(width) < 0.99] = np.nan
    expected = [by_sorting(row, count) for row in scores]
    assert top_k(scores, count).tolist() == expected
    assert [top_k(row, count).tolist() for row in scores] == expected


def test_no_rows_give_no_rows():
    assert top_k(np.empty((0, 500), np.float32), 3).shape == (0, 3)
