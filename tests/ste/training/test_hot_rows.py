import contextlib

import numpy as np
import pytest

from jetools.ste.training import hot_rows
from jetools.ste.training.hot_rows import HotRows
from tests.ste.core.test_kernels import SEED, STREAM, WORDS, Case, anchored

COUNTS = 1000 // np.arange(1, WORDS + 1)


def hot_rows_of(case, threads, tokens=10**9):
    return HotRows(case.vectors, COUNTS, case.sampling.keep, case.settings, tokens, threads)


def test_more_threads_keep_more_rows_apart_unless_the_run_is_short(build):
    case = Case(build)
    one, two, many = (hot_rows_of(case, threads).words for threads in (1, 2, 64))
    assert 0 == one < two < many == WORDS
    assert hot_rows_of(case, 64, tokens=1000).words == 0


@pytest.mark.parametrize("offset_bytes", [0, 1 << 20])
@pytest.mark.parametrize("has_prior", [False, True])
def test_threads_that_agree_move_a_hot_row_as_one_would(
    build, monkeypatch, offset_bytes, has_prior
):
    monkeypatch.setattr(hot_rows, "MOST_OFFSET_BYTES", offset_bytes)
    alone, case = (anchored(build, 5)[0] if has_prior else Case(build) for _ in range(2))
    hot, output = hot_rows_of(case, 2), case.vectors.output
    before = output.shared.copy()
    alone.train(0.05)
    with contextlib.ExitStack() as threads:
        first, second = (threads.enter_context(hot.apart()) for _ in range(2))
        case.kernel.train(case.spans, case.mixtures, np.array([STREAM]), SEED, 0.05, first)
        assert np.array_equal(output.shared[: hot.words], before[: hot.words])
        second.shared[:], second.offsets[:] = first.shared, first.offsets
    assert np.abs(output.shared - before)[: hot.words].max() > 0.01
    np.testing.assert_allclose(output.shared, alone.vectors.output.shared, atol=1e-5)
    np.testing.assert_allclose(output.offsets, alone.vectors.output.offsets, atol=1e-5)
