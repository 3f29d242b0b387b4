import filecmp
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest

from jetools.formats.records import RECORD
from tests.conftest import COMMAND
from tests.cooccur.test_commands import limited, peaks_side_by_side
from tests.wemap.synthetic import load, write_records

# A checkpoint after every sweep makes the run long enough to interrupt, at little cost in CPU.
LONG_RUN = ["--dim", "8", "--epochs", "30", "--deterministic", "-o", "model.bin"]
SAVING = ["--checkpoint", "state.bin", "--resume", "--checkpoint-interval"]


def test_options_reach_the_model_through_a_pipe(jetools, records, tmp_path):
    options = "--variant wemap1 --dim 5 --epochs 2 --x-max 7 --no-learn-variances --quiet"
    result = jetools("train-wemap", *options.split(), input=records.read_bytes())
    assert result.stderr == ""
    (tmp_path / "model.bin").write_bytes(result.stdout)
    expected = {"dim": 5, "x_max": 7, "alpha": 0.75, "learn_variances": False, "tying": 0}
    assert load(tmp_path / "model.bin").options.items() >= expected.items()


def test_signals_and_a_kill_lose_nothing(jetools, start, records, tmp_path):
    jetools("train-wemap", records, *LONG_RUN)
    expected = (tmp_path / "model.bin").rename(tmp_path / "unbroken.bin").read_bytes()
    for number, status in (signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9):
        (tmp_path / "state.bin").unlink(missing_ok=True)
        process = start(COMMAND, "train-wemap", records, *LONG_RUN, *SAVING, "0")
        process.send_signal(number)
        assert process.wait() == status
        assert ("go on with --resume" in process.stderr.read()) == (status > 0)
        assert not (tmp_path / "model.bin").exists()
    result = jetools("train-wemap", records, *LONG_RUN, *SAVING, 600, "--threads", 3)
    assert "resuming" in result.stderr
    assert (tmp_path / "model.bin").read_bytes() == expected


def test_sigusr1_saves_and_training_goes_on(start, symmetric_records, tmp_path):
    records = symmetric_records
    endless = [COMMAND, "train-wemap", records, "--dim", "8", "--epochs", "100000", "-o", "m"]
    first = start(*endless, *SAVING, "0")
    first.terminate()
    first.wait()
    process = start(*endless, *SAVING, "600")
    assert "resuming" in process.stderr.readline()
    before = (tmp_path / "state.bin").stat().st_ino
    while (tmp_path / "state.bin").stat().st_ino == before:
        process.send_signal(signal.SIGUSR1)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.05)
    assert "saved a checkpoint" in process.stderr.readline()


def test_faults_leave_an_earlier_model_untouched(jetools, records, tmp_path):
    (tmp_path / "model.bin").write_bytes(b"earlier")
    write_records(tmp_path / "none.bin", np.empty(0, RECORD), 3)
    write_records(tmp_path / "wide.bin", np.ones(1, RECORD), 20_000)
    full_disk = {"preexec_fn": limited(resource.RLIMIT_FSIZE, 4096)}
    for arguments, options, message in [
        ([], {"input": records.read_bytes()[:-100]}, "cut short"),
        (["none.bin"], {}, "no records"),
        (["wide.bin", "--dim", 2000, "--memory", "256M"], {}, "20,000 words and --dim 2000 needs"),
        ([records, "--epochs", 1], full_disk, "model.bin: cannot write it"),
    ]:
        result = jetools("train-wemap", *arguments, "-o", "model.bin", status=1, **options)
        assert message in result.stderr
        assert (tmp_path / "model.bin").read_bytes() == b"earlier"


@pytest.mark.skipif(sys.platform != "linux", reason="sizes differ elsewhere")
@pytest.mark.parametrize(
    ("millions", "words", "memory", "options"),
    [
        (8, 5000, 128, ["--optimizer", "als"]),
        pytest.param(6, 5000, 128, ["--optimizer", "adagrad"], marks=pytest.mark.full),
        pytest.param(40, 100_000, 330, ["--no-subwords"], marks=pytest.mark.full),
        pytest.param(40, 100_000, 330, ["--no-subwords", "--blocks", 32], marks=pytest.mark.full),
    ],
)
def test_more_records_than_memory_are_streamed(jetools, tmp_path, millions, words, memory, options):
    ids = np.random.default_rng(0).integers(words, size=(millions * 10**6, 3), dtype=np.uint32)
    records = ids.reshape(-1).view(RECORD)
    records["value"] = 1.5
    write_records(tmp_path / "records.bin", records, words, counting={"symmetric": True})
    train = ["train-wemap", "records.bin", "--deterministic", "--epochs", 1, "--dim", words // 1000]
    train += options
    tight = [*train, "--memory", f"{memory}M"]
    full_disk = limited(resource.RLIMIT_FSIZE, 1 << 20)
    assert "(--temp-dir)" in jetools(*tight, status=1, preexec_fn=full_disk).stderr
    bounded, roomy = peaks_side_by_side(
        tmp_path,
        [*tight, "--threads", 64, "--checkpoint", "state", "--checkpoint-interval", 0, "-o", "a"],
        [*train, "--threads", 1, "--memory", "4G", "-o", "b"],
    )
    assert bounded <= memory < roomy
    assert filecmp.cmp(tmp_path / "a", tmp_path / "b", shallow=False)


@pytest.mark.skipif(sys.platform != "linux", reason="sizes differ elsewhere")
def test_default_subwords_that_do_not_fit_are_refused(jetools, tmp_path):
    records = np.zeros(1000, RECORD)
    records["word"], records["context"], records["value"] = np.arange(1000), 7, 1.5
    write_records(tmp_path / "records.bin", records, 100_000)
    train = ["train-wemap", "records.bin", "--epochs", 1, "--memory", "330M", "-o", "model.bin"]
    assert "a model of 100,000 words" in jetools(*train, status=1).stderr
    jetools(*train, "--no-subwords")
    assert load(tmp_path / "model.bin").options["subwords"] is False
