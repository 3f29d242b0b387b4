"""What the Slurm scripts make of Slurm's variables and exit statuses, with stand-ins for all."""

import os
import subprocess
from pathlib import Path

import pytest

BIN = Path(__file__).parents[1] / "bin"


@pytest.fixture
def run(tmp_path):
    def run(script, *arguments, task="true", **variables):
        bodies = {
            "srun": 'shift 2; exec "$@"',
            "scontrol": "touch requeued",
            "jetools": f'echo "$@"; {task}',
        }
        for name, body in bodies.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        variables |= {"PATH": f"{tmp_path}:{os.defpath}", "SLURM_JOB_ID": "7"}
        return subprocess.run(
            [BIN / script, *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    return run


def test_tasks_are_counted_from_the_nodes_and_slurm_keeps_some_memory(run):
    line = run(
        "slurm-train", "train-ste", SLURM_JOB_NUM_NODES="2", SLURM_MEM_PER_NODE="4096"
    ).stdout
    assert line.split()[-3:] == ["--mpi", "--memory", "3840M"]
    assert run("slurm-train", "train-ste", SLURM_MEM_PER_NODE="0").stdout.split()[-1] == "--resume"


@pytest.mark.parametrize("memory", ["4096", "4g", "4096MB"])
def test_memory_is_read_as_slurm_reads_it(run, memory):
    line = run("slurm-count", "--step=merge-records", "1", "out", "text", MEMORY=memory).stdout
    assert line.split()[-2:] == ["--memory", "3840M"]


@pytest.mark.parametrize(
    ("cause", "requeued"), [("stopped by SIGTERM", True), ("No space left", False)]
)
def test_an_aborted_step_is_requeued_only_if_it_did_not_fail(run, tmp_path, cause, requeued):
    message = f"jetools train-ste: error: rank 0: {cause}"
    task = f"touch jetools-7.checkpoint; echo '{message}' >&2; exit 137"
    result = run("slurm-train", "train-ste", task=task)
    assert (result.returncode, cause in result.stderr) == (137, True)
    assert (tmp_path / "requeued").exists() == requeued
