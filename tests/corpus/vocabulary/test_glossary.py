import collections
import pickle
import random

import numpy as np
import pytest

from jetools.api.merge import merge
from jetools.api.vocab import vocab
from jetools.cooccur.settings import MergeSettings
from jetools.corpus.batches import read_token_batches
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

PHRASES = {("a", "a"), ("a", "b"), ("b", "c", "d"), ("a", "b", "c", "a"), ("d", "long" * 5)}


def joined(tokens):
    """From the left, the longest phrase at each place."""
    out, at = [], 0
    while at < len(tokens):
        size = max((len(p) for p in PHRASES if tuple(tokens[at : at + len(p)]) == p), default=1)
        out.append("_".join(tokens[at : at + size]))
        at += size
    return out


@pytest.mark.parametrize("seed", range(4))
def test_any_blocks_threads_and_shards_join_the_same(seed, count, write, chunking, tmp_path):
    rng = random.Random(seed)
    alphabet = [*"aaabbccd", "long" * 5, *"," * (seed % 2)]
    lines = [rng.choices(alphabet, k=rng.choice([0, 3, 900])) for _ in range(12)] + [["a"] * 301]
    text = "".join(rng.choice([" ", "  "]).join(line) + "\n" for line in lines)
    glossary = write("terms", "\n".join(" ".join(phrase) for phrase in PHRASES))
    expected = [joined(line) for line in lines]
    whole = count(text, phrases=glossary)
    whole_bytes = count.path.read_bytes()
    tokens = collections.Counter(token for line in expected for token in line if token != ",")
    assert +collections.Counter(dict(zip(whole.words, whole.token_counts, strict=True))) == tokens
    assert whole.counts[whole.ids["a"]] == sum(line.count("a") for line in lines)

    chunking(rng.randint(3, 30), rng.randint(3, 60))
    count(text, threads=3, phrases=glossary)
    assert count.path.read_bytes() == whole_bytes
    found, spelt = [[]], np.array([*whole.words, ","])
    for batch in read_token_batches(
        tmp_path / "corpus", whole, TextOptions(), Resources(3), keep_unknown=True, mark_breaks=True
    ):
        first, *rest = (part.tolist() for part in np.split(spelt[batch.ids], batch.ends))
        found[-1:] = [found[-1] + first, *rest]
    assert found == [*expected, []]
    assert spelt[whole.encoder().document(lines[-1])].tolist() == expected[-1]

    shards, settings = (
        [tmp_path / "0", tmp_path / "1"],
        VocabSettings(1, None, "words", phrases=glossary),
    )
    for index, path in enumerate(shards):
        vocab(tmp_path / "corpus", path, settings=settings, text=TextOptions(shard=(index, 2)))
    merge(shards, tmp_path / "sum", settings=MergeSettings(min_count=1))
    assert (tmp_path / "sum").read_bytes() == whole_bytes


def test_a_glossary_is_cut_up_like_the_text(count, write, messages):
    terms = "# terms\nNew York\t12\t3.5\nice_cream\nCOVID-19\nsolo\nParis, Texas\nrare term\n"
    text = "New York. new-york new, york ice cream ice_cream covid-19 covid 19 rare term new\nyork"
    vocabulary = count(text, min_count=2, phrases=write("terms", terms))
    assert {w: c for w, c in zip(vocabulary.words, vocabulary.counts, strict=True) if "_" in w} == {
        "new_york": 2,
        "ice_cream": 2,
        "covid_19": 2,
    }
    assert vocabulary.tokenization.tokens("a rare term; New York") == [
        "a",
        "rare",
        "term",
        "new_york",
    ]
    assert "'Paris, Texas'" in messages.text and "kept 3 of 4 phrases" in messages.text
    assert vocabulary.header()["vocabulary"]["requires"] == ["phrases"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("t", "new york,12,3.5"), ("t", "new york;12;3,5"), ("t.csv", '"New York",a large city')],
)
def test_a_list_may_have_been_through_a_spreadsheet(name, content, count, write):
    assert list(count("new york", phrases=write(name, content)).tokenization.phrases) == [
        "new york"
    ]


def test_words_take_their_phrases_vectors_by_count(count, write):
    vocabulary = count("new york new york new york new cat", phrases=write("terms", "new york"))
    assert vocabulary.words == ["new", "new_york", "york", "cat"]
    rows = np.eye(4, dtype=np.float32)
    vocabulary.blend_phrases(rows)
    assert rows.tolist() == [[0.25, 0.75, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]


def test_a_vocabulary_pickles_and_outlives_its_file(count, write):
    vocabulary = count("new york new york", phrases=write("terms", "new york"))
    count.path.write_bytes(bytes(count.path.stat().st_size))
    copy = pickle.loads(pickle.dumps(vocabulary))
    assert copy.counts.tolist() == [2, 2, 2] and copy.tokenization == vocabulary.tokenization
    assert copy.encoder().document("New York").tolist() == [copy.ids["new_york"]]


def test_merge_refuses_other_phrases(count, write, tmp_path):
    count("a b", phrases=write("terms", "a b"))
    first = count.path
    count("a b", phrases=write("terms", "b a"))
    with pytest.raises(JetoolsError, match="other --phrases"):
        merge([first, count.path], tmp_path / "sum")
