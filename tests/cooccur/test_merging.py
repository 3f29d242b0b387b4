import os
import subprocess
from collections import Counter

import numpy as np
import pytest

from jetools.api.cooccur import count_cooccurrences
from jetools.api.merge import merge
from jetools.api.shuffle import shuffle
from jetools.api.vocab import vocab
from jetools.cooccur import matrix
from jetools.cooccur.settings import CooccurSettings, MergeSettings
from jetools.cooccur.stream import open_records
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.resources import Resources

OPTIONS = {"window": 10, "symmetric": True, "distance_weighting": True}
ONE = [(0, 1, 1.0)]


@pytest.mark.parametrize("weighting", [True, False])
def test_merged_shards_equal_a_single_pass(tmp_path, write_corpus, read_records, weighting):
    text, words = write_corpus(30_000, 300)
    settings = CooccurSettings(distance_weighting=weighting)
    count_cooccurrences([text], tmp_path / "whole", vocab=words, settings=settings)
    shards = [tmp_path / f"shard{n}" for n in range(3)]
    for n, path in enumerate(shards):
        count_cooccurrences(
            [text], path, vocab=words, settings=settings, text=TextOptions(shard=(n, 3))
        )
    merge(shards[::-1], tmp_path / "merged")
    whole, merged = read_records(tmp_path / "whole"), read_records(tmp_path / "merged")
    assert np.array_equal(whole[["word", "context"]], merged[["word", "context"]])
    np.testing.assert_allclose(merged["value"], whole["value"], rtol=2**-22)
    small = whole["value"] < 3000
    assert np.array_equal(merged[small], whole[small])


def test_merged_vocabularies_equal_a_single_pass(jetools, tmp_path, write_corpus):
    text, _ = write_corpus(5000, 300)
    vocab([text], tmp_path / "whole", settings=VocabSettings(min_count=4, max_vocab=100))
    for n in range(2):
        vocab([text], tmp_path / f"shard{n}", text=TextOptions(shard=(n, 2)))
    first = (tmp_path / "shard0").read_bytes()
    merged = jetools("merge", "-", "shard1", "--min-count", 4, "--max-vocab", 100, input=first)
    assert merged.stdout == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("seed", range(6))
def test_records_in_any_order_are_summed_through_any_spills(
    tmp_path, monkeypatch, write_records, read_records, far_spills, seed
):
    random, expected, files = np.random.default_rng(seed), Counter(), []
    words = int(random.choice([2, 40, 3000]))
    for name in range(int(random.integers(1, 5))):
        pairs = random.integers(0, words, (int(random.integers(1, 900)), 2)).tolist()
        records = [(*pair, int(random.integers(1, 4000)) / 8) for pair in pairs]
        for word, context, value in records:
            expected[word, context] += value
        files.append(write_records(str(name), records, words, options=OPTIONS, shuffled=True))
    monkeypatch.setattr(matrix, "MAX_PART_ITEMS", int(random.integers(30, 300)))
    monkeypatch.setattr(matrix, "FAN_IN", 3)
    merge(files, tmp_path / "sum", resources=Resources(threads=1 + seed % 3))
    assert read_records(tmp_path / "sum").tolist() == [(*p, v) for p, v in sorted(expected.items())]
    with open_records(tmp_path / "sum") as reader:
        assert not reader.header.shuffled


def test_sums_pass_32_bits_and_never_wrap(tmp_path, monkeypatch, write_records, read_records):
    large = write_records("large", [(0, 1, 3e9)] * 3, options=OPTIONS)
    merge([large], tmp_path / "sum")
    assert read_records(tmp_path / "sum")["value"] == np.float32(9e9)
    for part_size in (10, 1):
        monkeypatch.setattr(matrix, "MAX_PART_ITEMS", part_size)
        for values in ([2e15] * 4, [3e38]):
            huge = write_records("huge", [(0, 1, v) for v in values], options=OPTIONS)
            with pytest.raises(JetoolsError, match=r"over 3\.7e\+15"):
                merge([huge], tmp_path / "sum")


def test_gloves_records_are_merged_with_their_vocabulary(tmp_path, write_records, read_records):
    (words := tmp_path / "vocab.txt").write_text("w0 1\nw1 1\nw2 1\n")
    a = write_records("a", [(2, 0, 1 / 15), (0, 1, 1)], format="glove")
    b = write_records("b", [(2, 0, 1 / 30)], format="glove")
    merge([a, b], tmp_path / "sum", vocab=words, settings=MergeSettings(format="glove"))
    summed = read_records(tmp_path / "sum", load_vocabulary(words))
    assert summed.tolist() == [(0, 1, 1), (2, 0, pytest.approx(0.1))]
    with pytest.raises(JetoolsError, match="do not say how they were counted"):
        merge([write_records("ours", ONE, options=OPTIONS), a], tmp_path / "sum", vocab=words)


def test_inputs_may_be_pipes(tmp_path, write_records, read_records):
    files = [write_records(name, ONE, options=OPTIONS) for name in "abc"]
    with subprocess.Popen(["gzip", "-c", files[1]], stdout=subprocess.PIPE) as gzip:
        merge([files[0], f"/dev/fd/{gzip.stdout.fileno()}", files[2]], tmp_path / "sum")
    assert read_records(tmp_path / "sum").tolist() == [(0, 1, 3)]


def test_an_empty_shard_is_a_shard(tmp_path, write_corpus, read_records):
    text, words = write_corpus(10, 5)
    text.write_text("w0 w1\n")
    shards = [tmp_path / f"shard{n}" for n in range(3)]
    for n, path in enumerate(shards):
        count_cooccurrences([text], path, vocab=words, text=TextOptions(shard=(n, 3)))
    merge(shards, tmp_path / "sum")
    assert read_records(tmp_path / "sum").tolist() == [(0, 1, 1), (1, 0, 1)]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"shard": (0, 2)}, "b: shard 0/2 is given twice, also as .*a"),
        ({"shard": (1, 3)}, "b: it is shard 1/3, but .*a is shard 0/2"),
        ({"shard": None}, "b: it is a whole corpus"),
        ({"words": ["w0", "w2", "w1"]}, "b: counted with another vocabulary"),
        ({"options": {**OPTIONS, "window": 5}}, "--window 5, but .*a with --window 10"),
        ({"options": {**OPTIONS, "symmetric": False}}, "--asymmetric, but .*a with --symmetric"),
    ],
)
def test_files_that_do_not_belong_together(tmp_path, write_records, second, message):
    a = write_records("a", ONE, options=OPTIONS, shard=(0, 2))
    b = write_records("b", ONE, **{"options": OPTIONS, "shard": (1, 2), **second})
    with pytest.raises(JetoolsError, match=message):
        merge([a, b], tmp_path / "sum")
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


def test_shards_of_different_texts_are_refused_even_after_a_shuffle(tmp_path, write_corpus):
    text, words = write_corpus(500, 20)
    a, b, shuffled = (tmp_path / name for name in ("a", "b", "shuffled"))
    count_cooccurrences(text, a, vocab=words, text=TextOptions(shard=(0, 2)))
    count_cooccurrences(text, b, vocab=words, text=TextOptions(shard=(1, 2)))
    shuffle(b, shuffled)
    merge([a, shuffled], tmp_path / "sum")
    count_cooccurrences([text, [["w0", "w1"]]], b, vocab=words, text=TextOptions(shard=(1, 2)))
    shuffle(b, shuffled)
    with pytest.raises(JetoolsError, match="shuffled: counted on other text"):
        merge([a, shuffled], tmp_path / "sum")


def test_missing_shards_are_named(tmp_path, write_records):
    with pytest.raises(JetoolsError, match="shard 0 of 2 is missing"):
        merge([write_records("a", ONE, shard=(1, 2))], tmp_path / "sum")
    with pytest.raises(JetoolsError, match=r"shards 0, 2, .* 8 and 91 more of 100 are missing"):
        merge([write_records("a", ONE, shard=(1, 100))], tmp_path / "sum")


def test_mistakes_in_the_arguments(tmp_path, write_records, write_corpus):
    a, out = write_records("a", ONE), tmp_path / "sum"
    (link := tmp_path / "link").symlink_to(a)
    vocab([write_corpus(500, 5)[0]], words := tmp_path / "words", settings=VocabSettings(1))
    with pytest.raises(JetoolsError, match="link: given twice"):
        merge([a, link], out)
    with pytest.raises(JetoolsError, match="words: it holds a vocabulary"):
        merge([a, words], out)
    with pytest.raises(JetoolsError, match="a: it holds co-occurrence records"):
        merge([words, a], out)
    with pytest.raises(UsageError, match="--min-count"):
        merge([a], out, settings=MergeSettings(min_count=2))
    with pytest.raises(UsageError, match="would replace an input"):
        merge([a], link)
