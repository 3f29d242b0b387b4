"""Either toolchain can take over from the other. Set GLOVE_DIR to Stanford GloVe, built."""

import os
import subprocess

import numpy as np
import pytest

from tests.conftest import glove_program

THEIRS = np.dtype("<i4,<i4,<f8")
pytestmark = pytest.mark.skipif("GLOVE_DIR" not in os.environ, reason="GLOVE_DIR is not set")


@pytest.fixture
def glove(tmp_path, write_corpus):
    def run(program, *arguments, input=b""):
        command = [glove_program(program), "-verbose", "0", *map(str, arguments)]
        return subprocess.run(
            command, input=input, capture_output=True, cwd=tmp_path, check=True
        ).stdout

    text, vocab = write_corpus(20_000, 1500)
    vocab.write_bytes(run("vocab_count", "-min-count", 3, input=text.read_bytes()))
    return run


def their_counts(glove, folder, *options):
    # Unless some pairs overflow its dense table, GloVe counts its first record twice.
    fixed = ["-vocab-file", "vocab", "-memory", 0.1, "-max-product", 1000]
    return glove("cooccur", *fixed, *options, input=(folder / "text").read_bytes())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([], ["-window-size", 10]),
        (["--window", 30, "--asymmetric"], ["-window-size", 30, "-symmetric", 0]),
        (["--window", 2, "--no-distance-weighting"], ["-window-size", 2, "-distance-weighting", 0]),
    ],
)
def test_the_counts_agree(jetools, glove, tmp_path, ours, theirs):
    expected = np.frombuffer(their_counts(glove, tmp_path, *theirs), THEIRS)
    result = jetools("cooccur", "text", "--vocab", "vocab", "--format", "glove", *ours)
    counts = np.frombuffer(result.stdout, THEIRS)
    assert np.array_equal(counts[["f0", "f1"]], expected[["f0", "f1"]])
    np.testing.assert_allclose(counts["f2"], expected["f2"], rtol=2e-7)


def test_glove_trains_on_its_records_shuffled_by_us(jetools, glove, tmp_path):
    counts = their_counts(glove, tmp_path)
    jetools("shuffle", "--format", "glove", "-o", "shuffled", input=counts)
    before = np.frombuffer(counts, THEIRS)
    after = np.sort(np.fromfile(tmp_path / "shuffled", THEIRS))
    assert np.array_equal(after[["f0", "f1"]], before[["f0", "f1"]])
    np.testing.assert_allclose(after["f2"], before["f2"], rtol=1e-7)

    files = ["-input-file", "shuffled", "-vocab-file", "vocab", "-save-file", "vectors"]
    glove("glove", *files, "-vector-size", 4, "-iter", 1, "-threads", 1)
    rows = [line.split() for line in (tmp_path / "vectors.txt").read_text().splitlines()]
    assert [row[0] for row in rows[:-1]] == (tmp_path / "vocab").read_text().split()[::2]
    assert np.isfinite(np.array([row[1:] for row in rows], float)).all()


def test_our_records_pass_through_gloves_shuffle_and_back(jetools, glove, tmp_path, read_records):
    jetools("cooccur", "text", "--vocab", "vocab", "-o", "ours")
    exported = jetools("merge", "ours", "--format", "glove").stdout
    shuffled = glove("shuffle", "-memory", 0.01, input=exported)
    jetools("merge", "-", "--vocab", "vocab", "-o", "back", input=shuffled)
    ours, back = read_records(tmp_path / "ours"), read_records(tmp_path / "back")
    assert np.array_equal(back[["word", "context"]], ours[["word", "context"]])
    np.testing.assert_allclose(back["value"], ours["value"], rtol=2e-7)
