import shutil

import pytest

from tests.faults.files import make_files
from tests.faults.jobs import Job, import_everything


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    import_everything()
    return make_files(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    """The working folder, with a small file of every kind in it."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def start(folder):
    """Starts a Job in the folder, and ends it with the test."""
    jobs = []

    def run(line, **options):
        jobs.append(Job(line, **options))
        return jobs[-1]

    yield run
    for job in jobs:
        job.close()
