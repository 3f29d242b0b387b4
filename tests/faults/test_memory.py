"""--memory bounds the STE commands and the loading of a vocabulary, on the installed command."""

import re
import subprocess
import sys

import numpy as np
import pytest

import jetools
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import write_container
from jetools.runtime.io.outputs import open_output
from tests.conftest import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sizes differ elsewhere")

# A child's peak starts from its parent's, so a small process has to stand in between.
# It also asks a trainer for one checkpoint.
MEASURED = """
import os, resource, signal, subprocess, sys, time
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
while "--checkpoint" in sys.argv and not os.path.exists("state") and child.poll() is None:
    child.send_signal(signal.SIGUSR1)
    time.sleep(0.2)
print(child.wait(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
QUICK = "--vocab vocab --window 1 --negative 1 --epochs 1 --threads 64 -o model"


@pytest.fixture
def within(tmp_path):
    """Runs a line under a limit in MiB, checks its peak, and returns any size that it asks for."""

    def run(memory, line):
        command = [sys.executable, "-c", MEASURED, COMMAND, *line.split(), f"--memory={memory}M"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        status, peak = map(int, result.stdout.split())
        print(f"{peak >> 10}M of {memory}M, status {status}: {line}", flush=True)
        assert peak <= memory << 10, result.stderr
        asked = re.search(r"needs (\d+)M of memory", result.stderr)
        assert status == bool(asked), result.stderr
        return asked and int(asked[1])

    return run


def write_corpus(folder, documents, length, words, copies=1):
    """Text of three-letter words in ten topics, and its vocabulary."""
    random = np.random.default_rng(0)
    ids = ((words + 1) ** random.random((documents, length))).astype(np.int64) - 1
    ids = (ids + np.arange(documents)[:, None] % 10 * (ids > 20) * 997) % words
    letters = np.full((documents, length, 4), ord(" "), np.uint8)
    for place in range(3):
        letters[..., place] = ord("?") + ids // 60**place % 60
    letters[:, -1, 3] = ord("\n")
    with open(folder / "text", "wb") as text:
        text.writelines([letters.data] * copies)
    jetools.vocab(
        folder / "text",
        folder / "vocab",
        settings=jetools.VocabSettings(min_count=1, tokenizer="whitespace"),
    )


@pytest.mark.full
def test_each_use_of_a_model_fits_in_the_size_that_its_refusal_names(within, tmp_path):
    write_corpus(tmp_path, 500, 400, 6000)
    for line in [
        f"train-ste text {QUICK} --dim 512 --min-sense-count 0.5",
        "infer model text --threads 64 --tokens --vector-kind per-topic --vectors rows",
        "neighbors model ??? --threads 64",
        "export model --per-topic --format word2vec-binary -o senses --threads 64",
    ]:
        assert not within(within(128, line), line)


@pytest.mark.full
def test_a_named_size_allows_for_the_text_that_a_larger_limit_keeps(within, tmp_path):
    write_corpus(tmp_path, 3000, 1000, 20_000)
    line = "train-ste text --tokenizer whitespace --window 1 --epochs 1 --dim 200 -o model"
    assert not within(within(128, line), line)


@pytest.mark.full
def test_a_document_too_long_to_tag_is_refused_with_a_size_that_suffices(within, tmp_path):
    write_corpus(tmp_path, 1, 600_000, 100)
    assert not within(128, f"train-ste text {QUICK} --dim 4 --topics 2")
    assert not within(128, "infer model text")
    for line in ("infer model text --tokens", "infer model text --tokens --json"):
        assert not within(within(128, line), line)


@pytest.mark.parametrize("format", ["jetools", "glove"])
def test_a_vocabulary_is_refused_before_it_outgrows_the_limit(within, tmp_path, format):
    words = [f"word{number}" for number in range(1_400_000)]
    if format == "glove":
        (tmp_path / "vocab").write_text(" 1\n".join([*words, ""]))
    else:
        vocabulary = Vocabulary(words, np.ones(len(words), np.int64))
        with open_output(tmp_path / "vocab") as output:
            write_container(output, "vocabulary", vocabulary.header(), vocabulary.arrays())
    (tmp_path / "text").write_text("word1 word2\n")
    assert within(128, "cooccur text --vocab vocab -o records")


@pytest.mark.full
@pytest.mark.parametrize(("documents", "length"), [(2000, 2000), (500_000, 6)])
def test_a_corpus_larger_than_the_limit(within, tmp_path, documents, length):
    write_corpus(tmp_path, documents, length, 20_000, copies=17)
    saving = "--checkpoint state --resume"
    for resumes in (False, True):
        assert (tmp_path / "state").exists() == resumes
        assert not within(256, f"train-ste text {QUICK} --dim 16 {saving}")
    write_corpus(tmp_path, documents // 2, length, 20_000)
    assert not within(256, "infer model text --threads 64 --tokens --json --vectors rows")


def test_the_names_of_empty_documents_do_not_outgrow_the_limit(within, tmp_path):
    name = "a-long-name-" * 10 + ".txt"
    (tmp_path / name).write_text(("river bank\n" + "\n" * 99) * 6000)
    jetools.vocab(tmp_path / name, tmp_path / "vocab")
    assert not within(128, f"train-ste {name} {QUICK} --topics 2 --dim 4")


@pytest.mark.full
def test_the_first_refusal_covers_all_steps_with_fasttext_models(within, tmp_path):
    random = np.random.default_rng(0)
    words = np.unique(random.integers(ord("a"), ord("o"), (50_000, 8), np.uint8).view("S8"))
    # Sorted words share their first letters with their neighbours, so spelling tells their use.
    lines = (b" ".join(random.permutation(group)) for group in np.array_split(words, 4000) * 5)
    (tmp_path / "text").write_bytes(b"\n".join(lines))
    jetools.train_wemap(tmp_path / "text", tmp_path / "model", dim=32, epochs=2)
    for line in "export model --format fasttext -o theirs", "embed theirs text -o rows.npy":
        assert not within(within(128, line), line)
