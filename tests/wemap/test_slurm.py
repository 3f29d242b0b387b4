"""bin/slurm-train, with stand-ins for Slurm's commands."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import jetools
from tests.fixtures.make import RELEASED

SCRIPT = Path(__file__).parents[2] / "bin" / "slurm-train"
STAND_INS = {"srun": 'echo $$ > task; shift 2; exec "$@"', "scontrol": 'echo "$@" >> requeued'}


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
@pytest.mark.parametrize("trainer", ["train-wemap", "train-ste"])
def test_a_stopped_job_is_requeued_and_finishes(start, records, tmp_path, monkeypatch, trainer):
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    for folder in (tmp_path, os.path.dirname(sys.executable)):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "512")
    text = [RELEASED / "text.txt", "--vocab", RELEASED / "vocab.bin"]
    data = [records] if trainer == "train-wemap" else text
    job = [SCRIPT, trainer, *data, "--dim", "4", "--epochs", "30", "-o", "my model"]

    first = start(*job, "--checkpoint-interval", "0", checkpoint="jetools-7.checkpoint")
    os.kill(int((tmp_path / "task").read_text()), signal.SIGTERM)
    assert first.wait() == 143
    second = subprocess.run(job, cwd=tmp_path, capture_output=True, check=True)
    assert b"resuming" in second.stderr
    assert (tmp_path / "requeued").read_text() == "requeue 7\n"
    assert len(jetools.load(tmp_path / "my model").trained.losses) == 30
    assert not (tmp_path / "jetools-7.checkpoint").exists()
