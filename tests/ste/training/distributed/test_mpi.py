"""Real MPI jobs, with every rank on this machine."""

import os
import signal

import numpy as np
import pytest

from jetools.ste.training.distributed.balance import LARGEST_RATIO
from tests.conftest import COMMAND
from tests.ste import planted
from tests.ste.conftest import load_ste
from tests.ste.training.test_trainer import recovered
from tests.wemap.training.test_mpi import MPIEXEC, SAVING, launch


def command(folder, *options):
    small = ["--topics", 4, "--dim", 24, "--window", 4, "--sample", 1e-2, "--threads", 1]
    files = [folder / "train.txt", "--vocab", folder / "vocab.bin", "-o", "model.bin"]
    return [COMMAND, "train-ste", *map(str, [*files, *small, *options])]


def test_ranks_train_one_model_on_all_the_documents(folder, model, tmp_path):
    result = launch(tmp_path, "-n", 3, *command(folder, "--epochs", 8, "--mpi"))
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("last loss") == 1
    together = load_ste(tmp_path / "model.bin")
    assert recovered(tmp_path / "model.bin") == list("0123")
    assert together.document_count == 400
    assert np.array_equal(together.document_frequencies, model.document_frequencies)
    assert together.bigrams.table[:, 3].sum() == model.bigrams.table[:, 3].sum()
    assert abs(together.losses[-1] - model.losses[-1]) < 0.1
    weights, sides = together.vocabulary.counts**0.75, together.vectors
    common, opposite = (weights @ side.shared for side in (sides.input, sides.output))
    assert common @ common <= 1.01 * LARGEST_RATIO * abs(common @ opposite)


@pytest.mark.parametrize("options", [["--untied", "--init", "random"], ["--variant", "diff"]])
def test_other_models_reach_the_loss_of_one_process(jetools, folder, tmp_path, options):
    train = command(folder, "--epochs", 4, *options)
    jetools(*train[1:])
    alone = load_ste(tmp_path / "model.bin").losses[-1]
    assert launch(tmp_path, "-n", 4, *train, "--mpi").returncode == 0
    assert load_ste(tmp_path / "model.bin").losses[-1] < alone + 0.1


def test_a_stopped_or_killed_rank_ends_the_job_and_it_resumes(folder, start, tmp_path):
    train = command(folder, "--epochs", 8, "--mpi")
    # The shell becomes the rank, and so notes its process id.
    noted = ["sh", "-c", 'echo $$ > pid-$PMI_RANK; exec "$@"', "sh", *train, *SAVING]
    for number in (signal.SIGTERM, signal.SIGKILL):
        (tmp_path / "state.bin").unlink(missing_ok=True)
        job = start(MPIEXEC, "-n", "2", *noted)
        os.kill(int((tmp_path / "pid-1").read_text()), number)
        assert job.wait(100) != 0
        assert ("go on with --resume" in job.stderr.read()) == (number == signal.SIGTERM)
        assert not (tmp_path / "model.bin").exists()
    assert "number of ranks" in launch(tmp_path, "-n", 1, *train, *SAVING[:3]).stderr
    assert launch(tmp_path, "-n", 2, *train, *SAVING[:3]).stderr.count("resuming") == 1
    assert recovered(tmp_path / "model.bin") == list("0123")


def test_ranks_started_without_the_option_are_refused(folder, tmp_path):
    assert "Add --mpi" in launch(tmp_path, "-n", 2, *command(folder)).stderr
    assert not (tmp_path / "model.bin").exists()


@pytest.mark.parametrize("topics", [4, pytest.param(1, marks=pytest.mark.full)])
def test_ranks_share_a_corpus_of_one_line(folder, tmp_path, topics):
    line = planted.write(tmp_path / "line.txt", 40, 2, phrases=1000, separator=" ")
    train = command(folder, "--epochs", 3, "--topics", topics, "--mpi")
    result = launch(tmp_path, "-n", 2, *train[:2], line, *train[3:])
    assert result.returncode == 0, result.stderr
    model = load_ste(tmp_path / "model.bin")
    assert model.corpus_documents == 1
    assert model.usage.word_totals.sum() == pytest.approx(len(line.read_text().split()), rel=0.01)
    assert topics == 1 or recovered(tmp_path / "model.bin") == list("0123")
