"""The measurements so far, saved after every run so that a stopped benchmark can resume."""

import dataclasses
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.jobs import Job
from benchmarks.measure import Usage
from jetools.runtime.io.outputs import open_output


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
    def load(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text())
        return cls(**{field.name: saved[field.name] for field in dataclasses.fields(cls)})

    def save(self, path: Path, comparisons: list[dict[str, Any]]) -> None:
        content = {**dataclasses.asdict(self), "comparisons": comparisons}
        with open_output(path, binary=False) as output:
            output.write(f"{json.dumps(content, indent=1)}\n".encode())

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
