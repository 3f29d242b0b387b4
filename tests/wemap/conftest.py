import os
import subprocess
import time

import pytest

from tests.wemap.synthetic import records_of, write_records, zipf_counts


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """A file of records for 500 words in four groups."""
    path = tmp_path_factory.mktemp("wemap") / "records.bin"
    return write_records(path, records_of(zipf_counts(500)), 500)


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
