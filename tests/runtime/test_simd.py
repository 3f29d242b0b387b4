import numpy as np
import pytest

from jetools.runtime import _simd, simd
from jetools.runtime.errors import UsageError


def test_primitives_match_numpy(build):
    values = np.random.default_rng(0).uniform(-80, 80, 4096).astype(np.float32)
    exps, logs = np.empty_like(values), np.empty_like(values)
    square = _simd.probe(build, values, exps, logs)
    exact = values.astype(np.float64)
    np.testing.assert_allclose(exps, np.exp(exact), rtol=4e-6)
    np.testing.assert_allclose(logs, np.log(np.abs(exact)), atol=1e-6)
    assert square == pytest.approx(exact @ exact, rel=1e-5)


def test_the_environment_picks_the_build(build):
    assert simd.active_build() == build


def test_an_unknown_build_is_refused(monkeypatch):
    monkeypatch.setenv("JETOOLS_SIMD", "mmx")
    with pytest.raises(UsageError, match="portable"):
        simd.active_build()


def test_a_build_that_fails_its_self_check_is_passed_over(monkeypatch):
    monkeypatch.setattr(simd, "_probe", lambda build: np.float32([build]))
    assert simd._best_build.__wrapped__() == simd.Build.PORTABLE
