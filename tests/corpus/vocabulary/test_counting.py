import collections
import itertools
import random

import numpy as np
import pytest

from jetools.api.vocab import vocab
from jetools.corpus.batches import read_token_batches
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.corpus.vocabulary.merging import merge_vocabularies
from jetools.corpus.vocabulary.tally import Tally
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import write_container
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.outputs import open_output
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.resources import Resources

RESOURCES = Resources(threads=2)


def zipf_lines(seed, count=300):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abéя", k=rng.randint(1, 22))) for _ in range(3000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, 3001)))
    return [rng.choices(words, cum_weights=weights, k=rng.randrange(60)) for _ in range(count)]


def as_text(lines):
    return "".join(" ".join(line) + "\n" for line in lines)


def ranked(counts):
    def signed(word):
        return np.frombuffer(word.encode() + b"\0", np.int8).tolist()

    return sorted(counts.items(), key=lambda item: (-item[1], signed(item[0])))


def pairs(vocabulary):
    return list(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


def merge(paths, output, **settings):
    with open_output(output) as stream:
        merge_vocabularies(paths, stream, VocabSettings(**settings), RESOURCES)


@pytest.mark.parametrize("seed", range(6))
def test_any_chunking_threads_and_budget_give_the_same_bytes(
    seed, write, tmp_path, chunking, monkeypatch
):
    rng, lines = random.Random(seed), zipf_lines(seed)
    corpus = write("corpus", as_text(lines))
    settings = VocabSettings(
        1 + seed % 3, rng.choice([None, 200]), ["whitespace", "words"][seed % 2]
    )
    vocab(lines, tmp_path / "plain", settings=settings, resources=Resources(threads=1))
    counts = collections.Counter(itertools.chain(*lines))
    expected = [pair for pair in ranked(counts) if pair[1] >= settings.min_count]
    assert pairs(load_vocabulary(tmp_path / "plain")) == expected[: settings.max_vocab]

    chunking(rng.randint(20, 900), rng.randint(100, 9000))
    budget = rng.choice([50_000, 200_000])
    monkeypatch.setattr(
        "jetools.corpus.vocabulary.counting.Tally", lambda _, *rest: Tally(budget, *rest)
    )
    vocab(corpus, tmp_path / "odd", settings=settings, resources=Resources(rng.randint(2, 5)))
    assert (tmp_path / "odd").read_bytes() == (tmp_path / "plain").read_bytes()


def test_parts_that_outgrow_a_table_are_dealt_again(tmp_path, monkeypatch):
    spills = []
    write = SpillFile.write
    monkeypatch.setattr(SpillFile, "write", lambda *given: spills.append(1) or write(*given))
    tokens = [f"w{n % 12_000}" for n in range(20_000)] + ["x" * 100_000]
    with Tally(100_000, 1, Resources(temp_dir=tmp_path)) as tally:
        tally.counter().count(" ".join(tokens).encode())
        words = tally.ranked(1, 10**9, WordCounts.of(["w7"], np.zeros(1, np.int64)))
        whole = WordCounts.joined(list(words))
    expected = ranked(collections.Counter(token for token in tokens if token != "w7"))
    assert list(zip(whole.words(), whole.counts, strict=True)) == expected
    assert words.distinct == 12_001 and spills and not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(4))
def test_batches_hold_each_shards_documents(seed, write, chunking):
    rng, lines = random.Random(seed), zipf_lines(seed, 60)
    chunking(rng.randint(3, 300), rng.randint(10, 900))
    corpus = [write("a", as_text(lines[:25])), write("b", as_text(lines[25:]))]
    names = [f"a:{n + 1}" for n in range(25)] + [f"b:{n + 1}" for n in range(35)]
    vocab(lines, path := write("vocab", b""), settings=VocabSettings(min_count=2))
    vocabulary = load_vocabulary(path)
    keep_unknown, shards, unknown = seed % 2 == 1, seed + 1, len(vocabulary)
    ids = [[vocabulary.ids.get(token, unknown) for token in line] for line in lines]
    ids = [[i for i in line if keep_unknown or i != unknown] for line in ids]
    for shard in range(shards):
        found, found_names = [[]], []
        text = TextOptions(shard=(shard, shards))
        for batch in read_token_batches(corpus, vocabulary, text, RESOURCES, True, keep_unknown):
            first, *rest = (part.tolist() for part in np.split(batch.ids, batch.ends))
            found[-1:] = [found[-1] + first, *rest]
            found_names += batch.names
        assert (found, found_names) == ([*ids[shard::shards], []], names[shard::shards])


def test_stopwords_are_tokenized_like_the_text(write):
    def words(stopwords):
        settings = VocabSettings(1, tokenizer="words", stopwords=stopwords)
        vocab(
            [["The", "cat", "isn’t", "the", "Dog"]], path := write("vocab", b""), settings=settings
        )
        return load_vocabulary(path).words

    assert words("english") == ["cat", "dog"]
    assert words(write("stop", "# a cat\r\nTHE\r\ndog\r\n".encode("utf-16"))) == ["cat", "isn't"]


@pytest.fixture
def shard(write, tmp_path):
    corpus, numbers = write("corpus", as_text(zipf_lines(0, 40))), itertools.count()

    def count(index, shards, source=corpus, **settings):
        path = tmp_path / f"part{next(numbers)}"
        text = TextOptions(shard=(index, shards) if shards else None)
        vocab(source, path, settings=VocabSettings(**settings), text=text)
        return path

    return count


def test_merged_shards_are_the_bytes_of_a_single_pass(shard, tmp_path):
    settings = {"min_count": 2, "max_vocab": 50}
    merge(
        [shard(i, 3, stopwords="english", **settings) for i in (2, 0, 1)],
        tmp_path / "sum",
        **settings,
    )
    whole = shard(0, None, stopwords="english", **settings)
    assert (tmp_path / "sum").read_bytes() == whole.read_bytes()


def test_a_shard_may_be_empty(shard, write, tmp_path):
    merge([shard(i, 2, write("one", "a a")) for i in range(2)], tmp_path / "sum", min_count=1)
    assert pairs(load_vocabulary(tmp_path / "sum")) == [("a", 2)]


def test_merge_refuses_what_would_give_wrong_sums(shard, write, tmp_path):
    first = shard(0, 2)
    for others, message in [
        ([], "missing"),
        ([shard(0, 2), shard(1, 2)], "twice"),
        ([shard(1, 3)], "shard 1/3"),
        ([shard(1, 2, tokenizer="words")], "--tokenizer"),
        ([shard(1, 2, stopwords="english")], "--stopwords"),
        ([shard(1, 2, write("other", "a\nb"))], "other text"),
        ([shard(0, None)], "rare words were left out"),
    ]:
        with pytest.raises(JetoolsError, match=message):
            merge([first, *others], tmp_path / "sum")
    with pytest.raises(JetoolsError, match="jetools merge"):
        load_vocabulary(first)


def test_counts_go_past_32_bits(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path, words in zip(paths, (["x", "y"], ["y", "z"]), strict=True):
        options = {"stopwords": [], "tokens": 2**33, "min_count": 1}
        part = Vocabulary(words, np.array([2**32 + 1, 2**32 - 1]), options=options)
        with open_output(path) as stream:
            write_container(stream, "vocabulary", part.header(), part.arrays())
    for file_format in ("jetools", "glove"):
        merge(paths, tmp_path / "sum", min_count=2**32, format=file_format)
        assert pairs(load_vocabulary(tmp_path / "sum")) == [("y", 2**33), ("x", 2**32 + 1)]


def test_gloves_vocabulary_keeps_its_order_and_takes_a_tokenizer(write, shard):
    vocabulary = load_vocabulary(write("v", "b\u00a0c 1\r\na 7\r\n\r\n"), "words")
    assert (pairs(vocabulary), vocabulary.tokenizer) == ([("b\u00a0c", 1), ("a", 7)], "words")
    for content, message in [("", "empty"), ("a 1\nb c", "line 2"), ("a 2\na 1", "repeats")]:
        with pytest.raises(JetoolsError, match=message):
            load_vocabulary(write("v", content))
    with pytest.raises(UsageError, match="counted with --tokenizer unicode"):
        load_vocabulary(shard(0, None), "words")
