"""Runs the jobs in rounds, so that a change in the machine's speed falls on all tools alike."""

import dataclasses
import json
import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from benchmarks.comparisons import Comparison
from benchmarks.harness import Job, Results
from benchmarks.jobs import NEWS, QUESTIONS, TEXT, Settings
from benchmarks.measure import JETOOLS, Failed, module, output_of

ANALOGY_WORDS = 30_000


def with_needs(jobs: Iterable[Job]) -> list[Job]:
    """The jobs and their prerequisites, each once, in an order in which they can run."""
    ordered: dict[str, Job] = {}
    for job in jobs:
        for step in [*with_needs(job.needs), job]:
            ordered.setdefault(step.name, step)
    return list(ordered.values())


@dataclasses.dataclass
class Schedule:
    settings: Settings
    folder: Path
    results: Results
    save: Callable[[], None]
    deadline: float = math.inf
    failed: set[str] = dataclasses.field(default_factory=set)

    def run(self, comparisons: list[Comparison], repeats: int, slow_repeats: int) -> None:
        timed = [job for c in comparisons for job in (*c.ours, *c.theirs)]
        jobs, compared = with_needs(timed), {job.name for job in timed}
        for done in range(max(repeats, slow_repeats)):
            for job in jobs:
                wanted = (slow_repeats if job.slow else repeats) if job.name in compared else 1
                is_due = self.results.times_run(job) <= done < wanted
                if is_due and self._can_run(job):
                    self._attempt(job)
        for job in jobs:
            # Score earlier outputs too: the data sets may have been missing before a --resume.
            if job.name in self.results.runs and not self.results.quality.get(job.name):
                self._score(job)

    def _can_run(self, job: Job) -> bool:
        steps = with_needs([job])
        reason = next((step.missing for step in steps if step.missing), None)
        if reason is None:
            if any(step.name in self.failed for step in steps):
                return False
            earlier = self.results.usage([job])
            in_time = time.monotonic() + (earlier.wall if earlier else 0) < self.deadline
            if in_time and all(step.name in self.results.runs for step in job.needs):
                return True
            reason = "some runs: the time was up"
        self._skip(reason)
        return False

    def _skip(self, reason: str) -> None:
        if reason not in self.results.skipped:
            self.results.skipped.append(reason)
            click.echo(f"skipped {reason}", err=True)

    def _attempt(self, job: Job) -> None:
        try:
            blas_threads = self.settings.threads if "printed" in job.scored else 1
            self.results.run(job, self.folder, blas_threads)
            if (
                "cooccur" in job.command
                and not job.to_stdout
                and job.name not in self.results.records
            ):
                facts = output_of([*JETOOLS, "info", job.output, "--json"], self.folder)
                self.results.records[job.name] = json.loads(facts)["records"]
        except (Failed, OSError) as error:
            self.failed.add(job.name)
            self._skip(f"{job.name}: {error}")
        else:
            self._score(job)
        self.save()

    def _score(self, job: Job) -> None:
        try:
            self.results.add_quality(job.name, self._quality(job))
        except Failed as error:
            self.failed.add(job.name)
            self._skip(f"the quality of {job.name}: {error}")
        self.save()

    def _quality(self, job: Job) -> dict[str, float]:
        def scores(task: str, *arguments: object) -> list[dict[str, float]]:
            command = [*JETOOLS, "eval", task, job.output, *arguments, *job.model_options]
            lines = output_of([*command, "--resamples", 0, "--json"], self.folder)
            return list(map(json.loads, lines.splitlines()))

        quality, data = {}, self.settings.data_dir
        if "printed" in job.scored:
            first_line = (self.folder / job.output).read_text().splitlines()[0]
            quality["accuracy"] = json.loads(first_line)["value"]
        if "gain" in job.scored:
            quality |= json.loads((self.folder / job.output).read_text())
        if "classes" in job.scored:
            command = [*module("inputs"), "nmi", job.output, Path(NEWS).with_suffix(".classes")]
            quality["nmi"] = float(output_of(command, self.folder))
        if "vectors" in job.scored and data:
            quality["similarity"] = scores("similarity", f"{data}/eval/similarity")[-1]["value"]
            rows = scores("analogy", f"{data}/{QUESTIONS}", "--restrict", ANALOGY_WORDS)
            quality["analogy"] = rows[0]["value"]
        elif "vectors" in job.scored:
            self._skip("the quality of vectors: DATA_DIR is not set")
        if "topics" in job.scored:
            rows = scores("coherence", TEXT, "--top", 10)
            quality["npmi"] = next(r["value"] for r in rows if str(r["metric"]) == "npmi")
        return quality
