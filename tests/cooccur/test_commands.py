"""The installed commands, with real faults."""

import filecmp
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jetools.api.cooccur import count_cooccurrences
from jetools.cooccur.stream import open_records
from jetools.formats.records import RECORD

COMMAND = str(Path(sys.executable).with_name("jetools"))
COUNT = ["cooccur", "text", "--vocab", "vocab"]
STAGES = pytest.mark.parametrize(
    "stage", [COUNT, ["shuffle", "records"], ["merge", "records"]], ids=lambda stage: stage[0]
)
# A child's peak starts from its parent's, so a small process has to stand in between.
MEASURED = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture
def counted(tmp_path, write_corpus):
    """`text`, `vocab`, and `records` that are larger than a pipe."""
    text, vocab = write_corpus(40_000, 2000)
    count_cooccurrences([text], tmp_path / "records", vocab=vocab)


def start(folder, *arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([COMMAND, *arguments], cwd=folder, **{**streams, **options})


def limited(limit, value):
    return lambda: resource.setrlimit(limit, (value, value))


def test_a_pipe_shuffles_what_a_file_holds(tmp_path, counted, read_records):
    with start(tmp_path, *COUNT, "--threads", "3") as first:
        second = start(tmp_path, "shuffle", "--seed", "7", "-o", "out", "-q", stdin=first.stdout)
        assert second.communicate() == (b"", b"")
    assert (first.returncode, second.returncode) == (0, 0)
    records, result = read_records(tmp_path / "records"), read_records(tmp_path / "out")
    assert np.array_equal(result[np.lexsort([result["context"], result["word"]])], records)
    assert (result == records).mean() < 0.001
    with open_records(tmp_path / "out") as reader:
        assert (reader.header.shuffled, reader.header.seed) == (True, 7)
        assert reader.header.options["window"] == 10


def test_a_failure_upstream_fails_the_rest_of_the_pipe(tmp_path, write_corpus):
    write_corpus(100, 10)
    (tmp_path / "out").write_text("earlier")
    with start(tmp_path, "cooccur", "text", "absent", "--vocab", "vocab") as first:
        second = start(tmp_path, "shuffle", "-o", "out", stdin=first.stdout)
        _, error = second.communicate()
    assert (first.returncode, second.returncode) == (1, 1)
    assert error.startswith(b"jetools shuffle: error: standard input: it is")
    assert (tmp_path / "out").read_text() == "earlier"


def test_records_cut_off_in_a_pipe_give_no_output(jetools, tmp_path, counted):
    cut = (tmp_path / "records").read_bytes()[:-64]
    assert "cut short" in jetools("shuffle", "-o", "out", input=cut, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_nothing_to_count_is_an_error(jetools, tmp_path, write_corpus):
    write_corpus(100, 10)[0].write_text("w0\nw1 unknown\n")
    assert "nothing to count" in jetools(*COUNT, "-o", "out", status=1).stderr
    assert not (tmp_path / "out").exists()


@STAGES
def test_a_size_limit_leaves_the_earlier_output(jetools, tmp_path, counted, stage):
    (tmp_path / "out").write_text("earlier")
    limit = limited(resource.RLIMIT_FSIZE, 1 << 20)
    assert "out: cannot write it" in jetools(*stage, "-o", "out", status=1, preexec_fn=limit).stderr
    assert (tmp_path / "out").read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["out", "records", "text", "vocab"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_a_full_disk_is_an_error(jetools, counted):
    result = jetools(*COUNT, "--format", "glove", "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@STAGES
def test_a_reader_that_leaves_early_ends_the_command_quietly(tmp_path, counted, stage):
    with start(tmp_path, *stage, "-q") as process:
        process.stdout.read(100_000)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 128 + signal.SIGPIPE


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_leaves_nothing_behind(tmp_path, counted, sent, status):
    with start(tmp_path, "shuffle", "-o", "out", stdin=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "records").read_bytes()[:-64])
        process.send_signal(sent)
        assert process.wait() == status
        process.communicate()
    assert not (tmp_path / "out").exists()
    if sent != signal.SIGKILL or sys.platform == "linux":
        assert sorted(os.listdir(tmp_path)) == ["records", "text", "vocab"]


def test_bad_usage(jetools, counted):
    assert "--window" in jetools(*COUNT, "--windw", 5, status=2).stderr.partition("Did you")[2]
    assert "--window must be from 1" in jetools(*COUNT, "--window", 0, status=2).stderr
    assert "would replace an input" in jetools(*COUNT, "-o", "vocab", status=2).stderr


def test_more_files_than_file_handles(jetools, tmp_path, write_records, read_records):
    names = [write_records(str(n), [(0, 1, 1)], shard=(n, 100)).name for n in range(100)]
    jetools("merge", *names, "-o", "sum", preexec_fn=limited(resource.RLIMIT_NOFILE, 16))
    assert read_records(tmp_path / "sum").tolist() == [(0, 1, 100)]


def peaks_side_by_side(folder, *commands):
    """Run commands at once in one folder, under `ulimit -n 64`; their peak sizes in MiB."""
    jobs = [
        subprocess.Popen(
            [sys.executable, "-Sc", MEASURED, COMMAND, *map(str, command)],
            cwd=folder,
            stdout=subprocess.PIPE,
        )
        for command in commands
    ]
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return [int(job.communicate()[0]) / unit for job in jobs]


def check_spilling(jetools, folder, stage, memory):
    before = os.listdir(folder)
    tight = [*stage, "--memory", f"{memory}M"]
    full_disk = limited(resource.RLIMIT_FSIZE, 1 << 16)
    assert "(--temp-dir)" in jetools(*tight, status=1, preexec_fn=full_disk).stderr
    *bounded, roomy = peaks_side_by_side(
        folder,
        [*tight, "--threads", 1, "-o", "a"],
        [*tight, "--threads", 64, "-o", "b"],
        [*stage, "--memory", "4G", "-o", "c"],
    )
    assert max(bounded) <= memory < roomy
    assert all(filecmp.cmp(folder / name, folder / "c", shallow=False) for name in "ab")
    assert sorted(os.listdir(folder)) == sorted([*before, *"abc"])


SIZES = pytest.mark.parametrize(
    ("scale", "memory"), [(1, 128), pytest.param(6, 256, marks=pytest.mark.full)]
)


@SIZES
def test_counting_jobs_spill_in_one_folder_under_their_memory(
    jetools, tmp_path, write_corpus, scale, memory
):
    text, _ = write_corpus(1_000_000, 2000 * scale**2)
    text.write_bytes(text.read_bytes() * 14 * scale)
    check_spilling(jetools, tmp_path, [*COUNT, "--window", scale], memory)


@SIZES
@pytest.mark.parametrize("stage", ["shuffle", "merge"])
def test_jobs_on_records_spill_in_one_folder_under_their_memory(
    jetools, tmp_path, write_records, stage, scale, memory
):
    records = np.empty(8_500_000 * scale, RECORD)
    ids = np.random.default_rng(0).integers(0, 300, (2, len(records)), np.uint16)
    records["word"], records["context"], records["value"] = np.sort(ids[0]), ids[1], 1
    write_records("records", records, 300)
    check_spilling(jetools, tmp_path, [stage, "records"], memory)


@pytest.mark.full
def test_a_large_vocabulary_fits_in_the_memory_that_its_refusal_names(
    jetools, tmp_path, write_corpus
):
    write_corpus(12_000_000, 700_000)
    stages = [[*COUNT, "--window", 3], ["merge", "0", "copy"], ["shuffle", "0"]]
    for number, stage in enumerate(stages):
        command = [*stage, "--threads", 64, "-o", number, "--memory"]
        refusal = jetools(*command, "128M", status=1).stderr
        memory = int(re.search(r"needs (\d+)M of memory", refusal)[1])
        assert peaks_side_by_side(tmp_path, [*command, f"{memory}M"]) <= [memory]
        shutil.copy(tmp_path / "0", tmp_path / "copy")
