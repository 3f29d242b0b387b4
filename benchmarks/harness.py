"""Runs and times the jobs of benchmarks and studies, and keeps the results for a resumed run."""

from __future__ import annotations

import dataclasses
import json
import os
import shlex
import shutil
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from benchmarks.measure import Usage, measure
from jetools.runtime.io.outputs import open_output

# In a command, this stands for the number of the run, so that repeats have different seeds.
SEED = "{seed}"


@dataclasses.dataclass(frozen=True)
class Job:
    """One timed command.

    The jobs in `needs` must run first. `scored` says what to evaluate in `output`, if anything.
    `missing` says why the job cannot run here. A `slow` job has its own number of repeats.
    """

    name: str
    command: tuple[object, ...]
    output: str
    needs: tuple[Job, ...] = ()
    stdin: str | None = None
    to_stdout: bool = False
    scored: tuple[str, ...] = ()
    model_options: tuple[str, ...] = ()
    missing: str | None = None
    slow: bool = False

    @property
    def line(self) -> str:
        return shlex.join(map(str, self.command))


@dataclasses.dataclass
class Results:
    """Everything but `setup` and `skipped` is keyed by job name."""

    setup: dict[str, Any]
    commands: dict[str, str] = dataclasses.field(default_factory=dict)
    runs: dict[str, list[dict[str, float]]] = dataclasses.field(default_factory=dict)
    quality: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)
    records: dict[str, int] = dataclasses.field(default_factory=dict)
    skipped: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> Results:
        saved = json.loads(path.read_text())
        return cls(**{field.name: saved[field.name] for field in dataclasses.fields(cls)})

    def save(self, path: Path, comparisons: list[dict[str, Any]]) -> None:
        content = {**dataclasses.asdict(self), "comparisons": comparisons}
        with open_output(path, binary=False) as output:
            output.write(f"{json.dumps(content, indent=1)}\n".encode())

    def times_run(self, job: Job) -> int:
        """Runs of another command under the same name are forgotten, and do not count."""
        if self.commands.get(job.name, job.line) != job.line:
            self.forget([job.name])
        return len(self.runs.get(job.name, []))

    def run(self, job: Job, folder: Path, blas_threads: int = 1) -> None:
        """Times one more run of `job` in `folder`."""
        # Delete the previous output first, so that freeing its disk space is not timed.
        shutil.rmtree(folder / job.output, ignore_errors=True)
        (folder / job.output).unlink(missing_ok=True)
        seed = self.times_run(job) + 1
        command = [seed if part == SEED else part for part in job.command]
        pools = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), str(blas_threads))
        used = measure(command, folder, job.stdin, job.output if job.to_stdout else None, pools)
        # Flush to disk outside the timing, so that one tool's writes do not slow the next.
        os.sync()
        click.echo(f"{job.name}: {used.wall:.2f} s, {used.cpu:.2f} s of CPU", err=True)
        self.commands[job.name] = job.line
        self.runs.setdefault(job.name, []).append(dataclasses.asdict(used))

    def forget(self, names: Sequence[str]) -> None:
        for name in names:
            for table in (self.commands, self.runs, self.quality, self.records):
                table.pop(name, None)

    def add_quality(self, name: str, scores: dict[str, float]) -> None:
        """Add the latest run's scores to the job's mean; threaded runs differ in quality."""
        runs = self.runs[name]
        runs[-1] |= scores
        self.quality[name] = {
            key: statistics.mean(run[key] for run in runs if key in run) for key in scores
        }

    def usage(self, jobs: Sequence[Job]) -> Usage | None:
        """Median times added up, and the highest peak; None unless every job has run."""
        if not all(self.runs.get(job.name) for job in jobs):
            return None
        runs = [self.runs[job.name] for job in jobs]
        wall, cpu = (
            sum(statistics.median(run[clock] for run in repeats) for repeats in runs)
            for clock in ("wall", "cpu")
        )
        return Usage(wall, cpu, int(max(run["memory"] for repeats in runs for run in repeats)))
