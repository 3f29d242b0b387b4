"""Every command, against the faults that its output can meet."""

import os
import signal
import sys

import pytest

from jetools.cli.main import COMMANDS
from tests.faults.files import TRAIN

# Each line ends where the name of its output goes.
WRITERS = {
    "phrases": "phrases text.txt --min-count 1 --top 5 -o",
    "embed": "embed wemap.bin text.txt -o",
    "index": "index text.txt --model wemap.bin -o",
    "infer-table": "infer ste.bin text.txt --format csv -o",
    "vocab": "vocab text.txt --min-count 1 -o",
    "cooccur": "cooccur text.txt --vocab vocab.bin -o",
    "shuffle": "shuffle records.bin -o",
    "merge-vocabularies": "merge vocab-0.bin vocab-1.bin -o",
    "merge-records": "merge records.bin shuffled.bin -o",
    "train-wemap": f"{TRAIN['wemap']} -o",
    "train-ste": f"{TRAIN['ste']} -o",
    "infer": "infer ste.bin text.txt --vectors",
    "export": "export wemap.bin -o",
    "export-senses": "export ste.bin --per-topic --format npz -o",
    "export-records": "export glove-records.bin --vocab glove-vocab.txt --format tsv -o",
    "report": "report ste.bin --corpus text.txt -o",
}
PRINTERS = {
    **{name: f"{line} -" for name, line in WRITERS.items() if line.endswith("-o")},
    "topics": "topics ste.bin",
    "infer": "infer ste.bin text.txt --tokens --json",
    "neighbors": "neighbors ste.bin bank",
    "search": "search wemap.bin text.txt --query boat",
    "trends": "trends ste.bin dated.csv --by year",
    "scan-topics": "scan-topics text.txt --vocab vocab.bin --topics 2 --dim 4 --epochs 2",
    "eval": "eval similarity wemap.bin pairs.txt --resamples 0",
    "info": "info ste.checkpoint",
}
each_writer = pytest.mark.parametrize("line", WRITERS.values(), ids=WRITERS)
each_printer = pytest.mark.parametrize("line", PRINTERS.values(), ids=PRINTERS)


@pytest.fixture(autouse=True)
def without_tsne(monkeypatch):
    """The report then draws its map by PCA, which spares every job a second of imports."""
    monkeypatch.setitem(sys.modules, "sklearn", None)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_no_command_is_left_out():
    assert {line.split()[0] for line in PRINTERS.values()} | {"pipeline"} == {
        name for names in COMMANDS.values() for name in names
    }


@each_writer
def test_a_size_limit_leaves_the_earlier_output_and_nothing_else(start, folder, line):
    start(f"{line} out").finish()
    size = (folder / "out").stat().st_size
    (folder / "out").write_text("earlier")
    before = contents(folder)
    for limit in (0, size // 2, size - 1):
        error = start(f"{line} out", largest_file=limit).error()
        assert "out: cannot write it" in error or "(--temp-dir)" in error
        assert "ulimit -f" in error
        assert contents(folder) == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")
@each_printer
def test_a_full_disk_behind_standard_output(start, line):
    with open("/dev/full", "wb") as full:
        error = start(line, stdout=full.fileno()).error()
    assert "standard output: cannot write it: No space left" in error


@each_printer
def test_a_reader_that_has_left_ends_the_command_quietly(start, line):
    reading, writing = os.pipe()
    os.close(reading)
    job = start(f"{line} --quiet", stdout=writing)
    os.close(writing)
    assert "error" not in job.finish(128 + signal.SIGPIPE)


@each_writer
def test_no_input_can_be_the_output(start, folder, line):
    before = contents(folder)
    inputs = set(line.split()) & before.keys()
    assert inputs
    for name in inputs:
        assert "would replace an input" in start(f"{line} ./{name}").error(2)
    assert contents(folder) == before


@each_writer
def test_an_output_in_a_missing_folder(start, line):
    assert "absent/out: cannot write it" in start(f"{line} absent/out").error()


@each_writer
def test_few_file_handles_suffice_and_fewer_are_a_clear_error(start, folder, line):
    start(f"{line} out --threads 64", spare_handles=12).finish()
    (folder / "out").write_text("earlier")
    assert "ulimit -n" in start(f"{line} out", spare_handles=1).error()
    assert (folder / "out").read_text() == "earlier"


@each_writer
def test_jobs_in_one_folder_never_meet(start, folder, line):
    start(f"{line} alone").finish()
    before = contents(folder)
    for job in [start(f"{line} {name}") for name in ("shared", "shared", "own")]:
        job.finish()
    assert contents(folder) == before | dict.fromkeys(["shared", "own"], before["alone"])


@each_writer
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGUSR1], ids=str)
def test_a_signal_just_before_the_output_is_complete(start, folder, line, number):
    def signal_at_fsync():
        os.fsync = lambda _descriptor: signal.raise_signal(number)

    (folder / "out").write_text("earlier")
    before = contents(folder)
    status = {signal.SIGTERM: 143, signal.SIGKILL: -9, signal.SIGUSR1: 0}[number]
    start(f"{line} out", prepare=signal_at_fsync).finish(status)
    assert ((folder / "out").read_bytes() == b"earlier") == (status != 0)
    if number != signal.SIGKILL or sys.platform == "linux":
        assert contents(folder).keys() == before.keys()


@each_printer
def test_a_misspelt_option_gets_a_suggestion(start, line):
    log = start(f"{line} --quite").finish(2)
    assert "--quiet" in log
