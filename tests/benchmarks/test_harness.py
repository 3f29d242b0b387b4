import itertools
import json
import math
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.comparisons import ROWS, Comparison, comparisons
from benchmarks.grow import copies_of
from benchmarks.harness import SEED, Job, Results
from benchmarks.jobs import Settings
from benchmarks.measure import ROOT, Failed, measure, prepare_text
from benchmarks.replay import Pool, RunAhead, Simulation
from benchmarks.report import markdown, summarize, verdict
from benchmarks.schedule import Schedule, with_needs

SETTINGS = Settings(2, 512, 10, 100, {100: 15, 300: 5}, 15, "", 5, 5, 10, None, None)
SETUP = {"version": "v", "machine": "m", "tokens": 1, "threads": 2, "dim": 100}


def job(name, *needs, script="true", **options):
    command = ("sh", "-c", f"echo {name} >> order; touch {name}.out; {script}")
    return Job(name, command, f"{name}.out", needs, **options)


def run(folder, pairs, repeats=2, results=None, deadline=math.inf):
    results = results or Results(SETUP)
    chosen = [Comparison("counting", "x", (ours,), (theirs,)) for ours, theirs in pairs]
    schedule = Schedule(SETTINGS, folder, results, lambda: results.save(folder / "saved", []))
    schedule.deadline = deadline
    schedule.run(chosen, repeats, 1)
    return results, "".join((folder / "order").read_text().split())


def test_runs_are_interleaved_shared_and_resumed(tmp_path):
    ours, peer, slow = job("a", job("p")), job("b"), job("s", slow=True)
    assert run(tmp_path, [(ours, peer), (ours, slow)])[1] == "pabsab"
    saved = Results.load(tmp_path / "saved")
    results, order = run(tmp_path, [(ours, job("b", script=":"))], 3, saved)
    # The changed command starts again; the other only adds its third run.
    assert order == "pabsab" + "bbab"
    assert [len(results.runs[name]) for name in "pabs"] == [1, 3, 3, 1]


def test_a_missing_or_failing_peer_is_named_and_the_rest_goes_on(tmp_path):
    absent, broken = job("m", missing="peer: not here"), job("f", script="echo why >&2; exit 3")
    results, order = run(tmp_path, [(job("a"), job("n", absent)), (job("a"), job("g", broken))])
    assert order == "afa"
    assert results.skipped[0] == "peer: not here"
    assert "status 3: why" in results.skipped[1]
    assert "Skipped peer: not here" in markdown([], results)


def test_no_run_starts_after_the_deadline(tmp_path):
    (tmp_path / "order").touch()
    assert run(tmp_path, [(job("a"), job("b"))], deadline=0)[1] == ""


def test_ratios_add_up_the_medians_of_a_pipeline():
    walls = {"a": [1, 2, 9], "b": [3], "peer": [40, 60]}
    runs = {name: [{"wall": w, "cpu": w, "memory": w} for w in walls[name]] for name in walls}
    quality = {
        "b": {"similarity": 0.5, "analogy": 0.3},
        "peer": {"similarity": 0.4, "analogy": 0.4},
    }
    comparison = Comparison("skip-gram", "x", (job("a"), job("b")), (job("peer"),), goal=10)
    (row,) = summarize([comparison], Results(SETUP, runs=runs, quality=quality))
    assert (row["ratio"], row["ours"]["memory"]) == (50 / (2 + 3), 9)
    assert verdict(row) == "no: lower analogy"
    row["ours"]["quality"]["analogy"] = 0.4
    assert (verdict(row), verdict(row | {"goal": 11})) == ("yes", "no: too slow")
    row["ours"]["quality"].clear()
    assert verdict(row).startswith("unknown")


def test_each_repeat_has_its_own_seed(tmp_path):
    seeded = Job("a", ("sh", "-c", "echo $0 >> order; touch a.out", SEED), "a.out")
    assert run(tmp_path, [(seeded, seeded)], repeats=3)[1] == "123"


class Work:
    """Stands in for the CPU's clocks."""

    cpu = held = 0.0

    def do(self, seconds, under_gil=0.0):
        self.cpu, self.held = self.cpu + seconds, self.held + under_gil


@pytest.mark.parametrize(
    ("tasks", "threads", "under_gil", "expected"),
    [(64, 16, 0, 2 + 4), (65, 16, 0, 2 + 5), (3, 64, 0, 2 + 1), (64, 64, 0.5, 2 + 32)],
)
def test_the_replay_is_bound_by_cores_tasks_and_the_gil(tasks, threads, under_gil, expected):
    work = Work()
    simulation = Simulation(lambda: (work.cpu, work.held))
    work.do(2, 2)
    with Pool(simulation, threads) as pool:
        for _ in range(tasks):
            pool.submit(work.do, 1, under_gil)
    assert simulation.advance() == expected


def test_the_replay_overlaps_a_stream_with_its_reader():
    work = Work()
    simulation = Simulation(lambda: (work.cpu, work.held))
    for _ in RunAhead(simulation, (work.do(1) for _ in range(10)), depth=2):
        work.do(3)
    assert simulation.advance() == 1 + 10 * 3


def test_copies_of_a_text_keep_bringing_new_words_and_pairs(tmp_path):
    ids = np.random.default_rng(0).zipf(1.3, (50, 200))
    (tmp_path / "text").write_text("".join(" ".join(f"w{n}" for n in row) + "\n" for row in ids))
    lines = [line.split() for line in copies_of(tmp_path / "text", 4)]
    assert [len(line) for line in lines] == [200] * 200
    for items in set, itertools.pairwise:
        sizes = [
            len({item for line in lines[:end] for item in items(line)}) for end in (50, 150, 200)
        ]
        assert sizes[2] - sizes[1] > 0.2 * sizes[0]


def test_a_name_stands_for_one_command_and_one_output():
    sides = [job for c in comparisons(SETTINGS, ROWS, 256) for job in (*c.ours, *c.theirs)]
    jobs = [step for side in sides for step in with_needs([side])]
    described = {(job.name, job.command, job.output) for job in jobs}
    assert len(described) == len({job.name for job in jobs}) == len({job.output for job in jobs})


def test_peak_memory_and_failures_are_seen(tmp_path):
    assert measure([sys.executable, "-c", "b'x' * (600 << 20)"], tmp_path).memory > 600 << 20
    with pytest.raises(Failed, match="status 1"):
        measure(["false"], tmp_path)


def test_the_text_keeps_every_token_on_lines_that_gensim_reads_whole(tmp_path):
    (tmp_path / "raw.txt").write_text("One, two. " * 6000 + "\nThree!\n")
    assert prepare_text([str(tmp_path / "raw.txt")], tmp_path, "text.txt") == 12_001
    lines = (tmp_path / "text.txt").read_text().splitlines()
    assert [len(line.split()) for line in lines] == [9999, 2001, 1]


@pytest.mark.full
def test_the_benchmark_runs(tmp_path, monkeypatch):
    monkeypatch.delenv("DATA_DIR", raising=False)  # its English sets cover none of these words
    words = np.random.default_rng(0).zipf(1.3, (200, 100)) % 300
    (tmp_path / "raw.txt").write_text("\n".join(" ".join(f"w{n}" for n in row) for row in words))
    common = [tmp_path / "raw.txt", "--folder", tmp_path, "--repeats", "1", "--dim", "8"]
    rows = ["--rows", "skip-gram,threads,replay", "--only", "text to|vocab"]
    subprocess.run([sys.executable, "-m", "benchmarks", *common, *rows], cwd=ROOT, check=True)
    rows = json.loads((tmp_path / "results.json").read_text())["comparisons"]
    assert [row["goal"] for row in rows] == [100, 20, 7, 0.9, None, 16]


def test_quality_is_the_mean_over_the_runs():
    results = Results(SETUP, runs={"job": []})
    for value in (0.5, 0.7, 0.9):
        results.runs["job"].append({"wall": 1.0})
        results.add_quality("job", {"similarity": value})
    assert results.quality == {"job": {"similarity": pytest.approx(0.7)}}
