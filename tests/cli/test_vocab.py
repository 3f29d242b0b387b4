import gzip
import os
import random
import resource
import subprocess
import sys

import pytest

from jetools.formats.container import load_container
from tests.conftest import glove_program

# Reports the child's peak resident size. Run from pytest itself, a child would inherit pytest's.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def peak_bytes(*arguments, **options):
    command = [sys.executable, "-c", PEAK, sys.executable, "-m", "jetools", *map(str, arguments)]
    peak = int(subprocess.check_output(command, **options))
    return peak if sys.platform == "darwin" else peak * 1024


def test_a_pipe_in_and_out(jetools):
    text = gzip.compress(b"Yes, yes; no.\nNo: no, maybe!\n")
    result = jetools("vocab", "--tokenizer=words", "--min-count=2", "--format=glove", input=text)
    assert result.stdout == b"no 3\nyes 2\n"
    assert "read 2 documents" in result.stderr and "warning" not in result.stderr


def test_unsegmented_text_that_is_split_at_blanks_gets_a_warning(jetools):
    text = "我们今天去公园散步了\n".encode() * 9
    assert "Segment" in jetools("vocab", "--tokenizer=whitespace", input=text).stderr


@pytest.mark.parametrize(
    ("arguments", "text", "status", "message"),
    [
        ([], b"", 1, "empty"),
        ([], b"too few words", 1, "Lower --min-count"),
        (["--shard", "2/2"], b"a", 2, "count from 0"),
        (["corpus"], b"", 2, "would replace an input"),
    ],
)
def test_a_failure_leaves_the_earlier_output(arguments, text, status, message, jetools, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/out").write_text("earlier")
    result = jetools("vocab", *arguments, "-o", "corpus/out", input=text, status=status)
    assert message in result.stderr
    assert [path.read_text() for path in (tmp_path / "corpus").iterdir()] == ["earlier"]


def test_many_files_need_few_handles(jetools, tmp_path):
    for number in range(200):
        (tmp_path / f"{number}.gz").write_bytes(gzip.compress(b"a b"))

    def few_handles():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    result = jetools("vocab", ".", *os.listdir(tmp_path), "--format=glove", preexec_fn=few_handles)
    assert result.stdout == b"a 400\nb 400\n"


@pytest.mark.full
@pytest.mark.parametrize("words", [3_000_000, 12_000_000])
def test_distinct_words_may_outgrow_memory(words, tmp_path):
    tails = [f"{number:03}-and-a-longer-ending" for number in range(1000)]
    with open(tmp_path / "corpus", "w") as corpus:
        corpus.writelines(f" {head}".join(["", *tails]) for head in range(words // 1000))
        corpus.write(" 1007-and-a-longer-ending")
    limit = ["--memory", "128M", "--threads", 8]
    assert peak_bytes("vocab", "corpus", "--shard=0/1", "-o", "v", *limit, cwd=tmp_path) < 128 << 20
    arrays = load_container(tmp_path / "v").arrays
    assert arrays["vocabulary.words.bytes"][:5].tobytes() == b"1007-"
    assert arrays["vocabulary.counts"][0] == 2
    assert len(arrays["vocabulary.counts"]) == arrays["vocabulary.counts"].sum() - 1 == words


@pytest.mark.full
def test_a_gigabyte_on_one_line(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"one two " * (1 << 20)) * 128)
    options = ["--format=glove", "-o", "v", "--memory=128M"]
    assert peak_bytes("vocab", "a.gz", *options, cwd=tmp_path) < 128 << 20
    assert (tmp_path / "v").read_text() == f"one {1 << 27}\ntwo {1 << 27}\n"


@pytest.mark.skipif("GLOVE_DIR" not in os.environ, reason="needs Stanford GloVe in GLOVE_DIR")
def test_the_same_bytes_as_gloves_vocab_count(jetools):
    characters = random.Random(0).choices("abÉя\u00a0\x0c\r\t\n\n  ", k=50_000)
    text = "".join(characters).encode()
    theirs = [glove_program("vocab_count"), "-min-count", "2", "-verbose", "0"]
    ours = jetools("vocab", "--min-count=2", "--format=glove", input=text)
    assert ours.stdout == subprocess.check_output(theirs, input=text)
