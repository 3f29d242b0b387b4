import os
import subprocess
import sys
from pathlib import Path

import pytest

# The tests run in parallel processes; a BLAS pool in each would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from jetools.runtime.simd import runnable_builds

COMMAND = str(Path(sys.executable).with_name("jetools"))


@pytest.fixture(params=runnable_builds(), ids=lambda build: build.label)
def build(request, monkeypatch):
    """Each kernel build that this CPU can run, made the active one."""
    monkeypatch.setenv("JETOOLS_SIMD", request.param.label)
    return request.param


@pytest.fixture
def jetools(tmp_path):
    """Runs the installed command in `tmp_path`, and checks its exit status.

    The result's `stdout` is bytes and its `stderr` is text.
    """

    def run(*arguments, status=0, input=b"", **options):
        result = subprocess.run(
            [COMMAND, *map(str, arguments)],
            input=input,
            capture_output=True,
            **{"cwd": tmp_path, "timeout": 300, **options},
        )
        result.stderr = result.stderr.decode()
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run
