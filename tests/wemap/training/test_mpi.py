"""Real MPI jobs, with every rank on this machine."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import COMMAND
from tests.wemap.synthetic import family_name, load, records_of, write_records, zipf_counts

MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))
TRAIN = [COMMAND, "train-wemap", "--dim", "8", "--deterministic", "--threads", "2"]
SAVING = ["--checkpoint", "state.bin", "--resume", "--checkpoint-interval", "0"]
OPTIMIZERS = pytest.mark.parametrize("counting", [{}, {"symmetric": True}], ids=["adagrad", "als"])


def launch(folder, *arguments):
    result = subprocess.run(
        [MPIEXEC, *map(str, arguments)], cwd=folder, capture_output=True, text=True, timeout=200
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


@OPTIMIZERS
def test_ranks_write_the_model_of_one_process(jetools, tmp_path, counting):
    records = tmp_path / "records.bin"
    write_records(records, records_of(zipf_counts(500)), 500, name=family_name, counting=counting)
    jetools(*TRAIN[1:], records, "--epochs", 3, "-o", "alone.bin")
    result = launch(tmp_path, "-n", 3, *TRAIN, records, "--epochs", 3, "--mpi", "-o", "ranks.bin")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("trained 500 words") == 1
    assert (tmp_path / "ranks.bin").read_bytes() == (tmp_path / "alone.bin").read_bytes()
    assert load(tmp_path / "ranks.bin").vectors is not None


@OPTIMIZERS
def test_ranks_update_with_a_lexicon_as_one_process_does(jetools, tmp_path, counting):
    write_records(tmp_path / "old", records_of(zipf_counts(400)), 400, name=family_name)
    new = records_of(zipf_counts(500, seed=1))
    write_records(tmp_path / "new", new, 500, name=family_name, counting=counting)
    for name, gap in ("related", 7), ("opposite", 4):
        pairs = (f"{family_name(n)} {family_name(n + gap)}\n" for n in range(0, 490, 3))
        (tmp_path / name).write_text("".join(pairs))
    jetools(*TRAIN[1:], "old", "--epochs", 3, "-o", "old.bin")
    update = [
        "new",
        "--epochs",
        "3",
        "--init-from",
        "old.bin",
        "--lexicon",
        "related",
        "--antonyms",
        "opposite",
    ]
    jetools(*TRAIN[1:], *update, "-o", "alone.bin")
    result = launch(tmp_path, "-n", 3, *TRAIN, *update, "--mpi", "-o", "ranks.bin")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("mean cosine") == 1
    assert (tmp_path / "ranks.bin").read_bytes() == (tmp_path / "alone.bin").read_bytes()


@OPTIMIZERS
def test_a_stopped_or_killed_rank_ends_the_job_and_any_ranks_resume_it(
    jetools, start, tmp_path, counting
):
    records = write_records(
        tmp_path / "records", records_of(zipf_counts(500)), 500, counting=counting
    )
    train = [*TRAIN, records, "--epochs", "40", "-o", "model.bin"]
    jetools(*train[1:])
    expected = (tmp_path / "model.bin").rename(tmp_path / "unbroken.bin").read_bytes()
    # The shell becomes the rank, and so notes its process id.
    noted = ["sh", "-c", 'echo $$ > pid-$PMI_RANK; exec "$@"', "sh", *train, *SAVING, "--mpi"]
    for number in (signal.SIGTERM, signal.SIGKILL):
        (tmp_path / "state.bin").unlink(missing_ok=True)
        job = start(MPIEXEC, "-n", "2", *noted)
        os.kill(int((tmp_path / "pid-1").read_text()), number)
        assert job.wait(100) != 0
        assert ("go on with --resume" in job.stderr.read()) == (number == signal.SIGTERM)
        assert not (tmp_path / "model.bin").exists()
    result = launch(tmp_path, "-n", 3, *train, *SAVING[:3], "--mpi")
    assert result.stderr.count("resuming") == 1
    assert (tmp_path / "model.bin").read_bytes() == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent.bin", "rank 1: absent.bin: cannot read it"), ("other.bin", "different records")],
)
def test_one_ranks_fault_ends_the_job_with_its_message(records, tmp_path, name, message):
    write_records(tmp_path / "other.bin", records_of(zipf_counts(500, seed=1)), 500)
    rank = ["-n", 1, *TRAIN, "--mpi", "-o", "model.bin"]
    result = launch(tmp_path, *rank, records, ":", *rank, name)
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "model.bin").exists()


@pytest.mark.parametrize(
    ("options", "message"), [([], "Add --mpi"), (["--mpi", "--blocks", 1], "raise --blocks")]
)
def test_a_job_that_cannot_work_is_refused(records, tmp_path, options, message):
    result = launch(tmp_path, "-n", 2, *TRAIN, records, *options, "-o", "model.bin")
    assert result.returncode == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="one CPU")
def test_a_rank_that_open_mpi_has_bound_to_one_core_is_warned(jetools, symmetric_records):
    def bind():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    train = ["train-wemap", symmetric_records, "--dim", 2, "--epochs", 1, "--mpi"]
    as_open_mpi = {**os.environ, "OMPI_COMM_WORLD_LOCAL_SIZE": "1"}
    assert "--bind-to none" in jetools(*train, env=as_open_mpi, preexec_fn=bind).stderr
    assert "--bind-to none" not in jetools(*train, env=as_open_mpi).stderr
