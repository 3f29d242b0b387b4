import bz2
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from click.testing import CliRunner

from benchmarks.measure import ROOT
from experiments import fetch, tables
from experiments.baselines import positive_pmi
from experiments.layouts import LAYOUTS, ROW_NAMES
from tests.evaluation.downstream_data import write_files


def make(folder, *arguments):
    variables = [f"PYTHON={sys.executable}", f"DATA_DIR={folder}", f"RESULTS={folder}", "THREADS=1"]
    command = ["make", "-f", "experiments/Makefile", *variables, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_every_published_row_fills_the_columns_that_it_is_shown_in():
    for layout in LAYOUTS:
        wanted = 2 if layout.task == "scws" else len(layout.columns or layout.metrics)
        for row, values in tables.read_published(layout.task).items():
            assert row in ROW_NAMES
            assert len(values) == wanted


def test_a_table_has_ours_beside_the_published(tmp_path):
    score = {"dataset": "20news-bydate", "metric": "f1", "covered": 9, "total": 10}
    rows = [
        score | {"value": 0.512, "low": 0.5, "high": 0.53},
        score | {"value": 0.86, "low": 0.85, "high": 0.87, "baseline": "tfidf"},
    ]
    files = {
        "scores/wemap2.classify.json": "\n".join(map(json.dumps, rows)),
        "settings.txt": "CORPUS=/data/a.xz ../b.xz\nDIM=5",
    }
    folder = write_files(tmp_path / "small", files)
    assert CliRunner().invoke(tables.main, [str(folder)]).exit_code == 0
    text = (tmp_path / "small.md").read_text()
    assert "CORPUS=a.xz b.xz\nDIM=5" in text
    for cells in "WeMAP2 | 51.2 (48.1) | (44.4)", "words | 86.0 (48.0)", "| 90% |", "| ±1.5 |":
        assert cells in text


def test_the_full_size_has_the_papers_sizes(tmp_path):
    plan = make(tmp_path, "--dry-run", "CORPUS=dump.xml.bz2")
    assert plan.returncode == 0, plan.stderr
    for command in (
        "benchmarks.text dump.xml.bz2",
        "--min-count 500",
        f"-o {tmp_path}/full.md",
        "--dim 300 --variant wemap2 --epochs 20 --optimizer adagrad",
        "--dim 400 --topics 20 --variant diff --published",
    ):
        assert command in plan.stdout


def test_a_run_resumes_but_not_with_other_settings(tmp_path):
    write_files(tmp_path, {"eval/none": "", "raw.txt": "one two three\n" * 20})
    arguments = ["SIZE=small", f"CORPUS={tmp_path / 'raw.txt'}", tmp_path / "small" / "vocab.bin"]
    assert "jetools vocab" in make(tmp_path, *arguments).stdout
    again = make(tmp_path, *arguments)
    assert again.returncode == 0 and "jetools vocab" not in again.stdout
    changed = make(tmp_path, *arguments, "DIM=7")
    assert changed.returncode and "made with other settings" in changed.stdout


def test_fetching_unpacks_what_is_asked_for_and_goes_on_past_a_dead_address(tmp_path):
    files = {"top/data/a/1.txt": "one", "top/other.txt": "two"}
    archive = shutil.make_archive(tmp_path / "all", "gztar", write_files(tmp_path / "in", files))
    rows = [
        "path\taddress\tmembers",
        f"dead\t{tmp_path}/absent",
        f"eval/set\t{archive}\t.*/data/(.*)",
        f"eval/file\t{tmp_path}/in/top/other.txt",
    ]
    write_files(tmp_path, {"sources": "\n".join(rows)})
    result = CliRunner().invoke(fetch.main, [str(tmp_path / "sources"), str(tmp_path / "out")])
    assert result.exit_code == 1 and f"Put a copy at {tmp_path}/out/dead" in result.output
    found = {p.name: p.read_text() for p in (tmp_path / "out").rglob("*") if p.is_file()}
    assert found == {"1.txt": "one", "file": "two"}


def test_a_wikipedia_dump_gives_the_words_of_its_articles(tmp_path):
    pages = [(0, "'''Rome''' is in [[Italy|a land]].{{cite}}"), (0, "#REDIRECT [[A]]"), (1, "talk")]
    page = "<page><title>T</title><ns>{}</ns><id>1</id><revision><text>{}</text></revision></page>"
    body = "".join(page.format(*fields) for fields in pages)
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{body}</mediawiki>'
    write_files(tmp_path, {"eval/none": "", "dump.xml.bz2": bz2.compress(dump.encode())})
    done = make(tmp_path, f"CORPUS={tmp_path}/dump.xml.bz2", tmp_path / "full" / "text.txt")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "full" / "text.txt").read_text() == "t rome is in a land\n"


def test_positive_pmi_of_a_case_worked_on_paper():
    # Rows and columns sum to 16 and 81, so the contexts' smoothed shares are 8/35 and 27/35.
    counts = scipy.sparse.coo_matrix(np.array([[10.0, 6], [6, 75]]))
    wanted = [[np.log(10 / (16 * 8 / 35)), 0], [0, np.log(75 / (81 * 27 / 35))]]
    assert positive_pmi(counts).toarray() == pytest.approx(np.array(wanted))
