import logging

import numpy as np
import pytest

import jetools
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import unit_rows
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.wemap.links import Links
from jetools.wemap.training.lexicon import read_links
from jetools.wemap.training.settling import settle
from tests.wemap.synthetic import load

WORDS = ["big", "large", "new_york", "city", "12", "dozen", "c", "café"]


@pytest.fixture
def read(tmp_path):
    """The pairs of a lexicon's text, each once, with their weights."""

    def pairs(text, encoding="utf-8"):
        (tmp_path / "lexicon").write_bytes(text.encode(encoding))
        vocabulary = Vocabulary(WORDS, np.ones(len(WORDS), int), Tokenizer("words"))
        links = read_links(tmp_path / "lexicon", vocabulary, jetools.Resources())
        owners = np.repeat(range(len(WORDS)), links.degrees)
        every = zip(owners, links.others, links.weights.tolist(), strict=True)
        return {f"{WORDS[a]} {WORDS[b]}": weight for a, b, weight in every if a < b}

    return pairs


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("big large\nnew_york town city 0.5\n", "utf-8"),
        ("# a comment\r\nlarge\tBig\t1\r\n\r\nNew York\tcity\t.5", "utf-16"),
        (
            'word,related,weight\nbig,large,\n"new york", city,0.5\nbig,big,3\nC++,city,1',
            "utf-8-sig",
        ),
        ('Weight,Word,Related,Remarks\n1,big,large,city\n0.5,city,"x, New York",12', "utf-8"),
        ("big\tlarge\nnew_york city 0.5", "utf-8"),
        ("big;large;1\nlarge;big;0,25\nnew york;city;0,5\nbig;city;0", "cp1252"),
    ],
)
def test_every_layout_gives_the_same_links(read, text, encoding):
    assert read(text, encoding) == {"big large": 1, "new_york city": 0.5}


def test_a_number_is_a_word_in_a_file_without_weights(read, caplog):
    caplog.set_level(logging.INFO)
    found = read("big large huge\ndozen twelve 12\ncity town village\nbig city 0.5\nc d e")
    assert found == {"big large": 1, "12 dozen": 1, "big city": 0.5}
    assert "3 of its 9 pairs matched" in caplog.text


def test_an_entry_matches_however_its_accents_are_stored(read):
    assert read("Cafe\u0301,city") == {"city café": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "none of its 0 pairs"),
        ("en_big en_c\n", "none of its 1 pair.* lacks 'en_big'"),
        ("big,large,0.5,checked", "Add a header"),
        ("\nbig c -1", "line 2.*--anto"),
    ],
)
def test_a_useless_lexicon_is_refused(read, text, message):
    with pytest.raises(JetoolsError, match=message):
        read(text)


def test_linked_means_match_a_dense_product(monkeypatch):
    monkeypatch.setattr("jetools.wemap.links.PIECE_FLOATS", 7 * 5)
    generator = np.random.default_rng(0)
    dense = np.triu(generator.random((30, 30)) * (generator.random((30, 30)) < 0.1), 1)
    links = Links.of_pairs(30, *dense.nonzero(), dense[dense > 0].astype(np.float32))
    vectors, ids = generator.normal(size=(30, 5)).astype(np.float32), generator.permutation(30)
    totals, means = links.means(vectors, ids)
    dense = (dense + dense.T)[ids]
    np.testing.assert_allclose(totals, dense.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(means * totals[:, None], dense @ unit_rows(vectors), atol=1e-5)


@pytest.fixture(params=["adagrad", "als"])
def train(symmetric_records, tmp_path, request):
    """Word n is related to n + 1, of another group, and opposed to n + 4, of its own."""
    for name, gap in ("lexicon", 1), ("antonyms", 4):
        (tmp_path / name).write_text("".join(f"w{n} w{n + gap}\n" for n in range(0, 200, 10)))

    def run(*sources, **options):
        options = {"optimizer": request.param, **options}
        settings = jetools.WemapSettings(dim=12, deterministic=True, subwords=False, **options)
        files = {name: tmp_path / name for name in sources}
        jetools.train_wemap(symmetric_records, tmp_path / "model.bin", settings=settings, **files)
        return unit_rows(load(tmp_path / "model.bin").word_vectors())

    return run


def test_related_words_come_together_and_opposites_part_while_the_rest_keep_their_groups(train):
    plain, informed = train(), train("lexicon", "antonyms")
    gain = informed @ informed.T - plain @ plain.T
    firsts = np.arange(0, 200, 10)
    assert gain[firsts, firsts + 1].mean() > 0.2 and gain[firsts, firsts + 4].mean() < -0.2
    nearest = (informed[200:] @ informed[200:].T - np.eye(300)).argmax(axis=1)
    assert (nearest % 4 == np.arange(300) % 4).mean() > 0.95
    idle = train("lexicon", "antonyms", lexicon_strength=0, antonym_strength=0)
    np.testing.assert_array_equal(idle, plain)


def test_settling_moves_the_forms_of_a_word_together():
    """Only the stems are in the lexicon, so their plurals move only by being their forms."""
    random, stems = np.random.default_rng(0), [f"{a}{b}lot" for a in "bcdfg" for b in "aeiou"]
    vocabulary = Vocabulary([*stems, *(stem + "s" for stem in stems)], np.full(50, 10))
    meanings, plural = unit_rows(random.normal(size=(25, 64))), unit_rows(random.normal(size=64))
    vectors = np.concatenate([meanings, meanings + 0.4 * plural])
    links = Links.of_pairs(50, np.array([0, 2]), np.array([1, 3]), np.ones(2, np.float32))
    before = vectors.copy()
    settle(vectors, vocabulary, [(links, 1.0)], 1)
    gain = unit_rows(vectors) @ unit_rows(vectors).T - unit_rows(before) @ unit_rows(before).T
    assert gain[0, 1] > 0.5 and gain[25, 26] > 0.4
    np.testing.assert_allclose(vectors[4:25], before[4:25], atol=1e-6)
    np.testing.assert_allclose(*(np.linalg.norm(v, axis=1) for v in (vectors, before)), 1e-5)


def test_a_very_strong_lexicon_makes_related_words_one(train):
    vectors, firsts = train("lexicon", lexicon_strength=1e4), np.arange(0, 200, 10)
    assert (vectors[firsts] * vectors[firsts + 1]).sum(axis=1).min() > 0.95


def test_options_that_would_do_nothing_are_refused(train):
    with pytest.raises(UsageError, match="--epochs 2"):
        train("lexicon", epochs=1, optimizer="adagrad")
    with pytest.raises(UsageError, match="needs --antonyms"):
        train("lexicon", antonym_strength=2)
