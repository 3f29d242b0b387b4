import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

# The tests run in parallel processes; a BLAS pool in each would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model
from jetools.runtime.simd import runnable_builds
from jetools.vectors.table import WordVectors
from jetools.wemap.model import WemapModel
from tests.wemap.synthetic import write_wemap

COMMAND = str(Path(sys.executable).with_name("jetools"))


def glove_program(name):
    """GLOVE_DIR may be Stanford GloVe's top folder or the one with its programs."""
    built = Path(os.environ["GLOVE_DIR"], "build", name)
    return built if built.exists() else Path(os.environ["GLOVE_DIR"], name)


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


@pytest.fixture
def table_model():
    """Makes a model of a dict from words to vectors, as if another tool had trained it."""

    def make(rows):
        return Model(WordVectors(list(rows), np.array(list(rows.values()), np.float32)), "glove")

    return make


@pytest.fixture
def small_wemap(tmp_path):
    """The path of a WeMAP model with random weights, and the model."""
    words = ["the", "Paris", "paris", "café", '"', "語", "0.5"]
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(2, len(words), 3)).astype(np.float32)
    columns = generator.random((3, len(words)), np.float32)
    vocabulary = Vocabulary(words, np.arange(len(words), 0, -1))
    model = WemapModel(vocabulary, {"dim": 3}, [0.5, 0.25], *rows, *columns)
    write_wemap(tmp_path / "wemap.bin", model)
    return tmp_path / "wemap.bin", model


@pytest.fixture
def start(tmp_path):
    """Starts a command in `tmp_path`, and returns once a checkpoint has appeared there."""
    started = []

    def run(*command, checkpoint="state.bin"):
        process = subprocess.Popen(
            list(map(os.fspath, command)), cwd=tmp_path, stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        while not (tmp_path / checkpoint).exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        return process

    yield run
    for process in started:
        process.terminate()
        process.wait()
        process.stderr.close()
