"""Planted baskets: items that are bought together share a vector, and never their spelling."""

import numpy as np
import pytest

import jetools
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.fasttext import HashedNgrams
from jetools.runtime.arrays import unit_rows
from jetools.sklearn import TextEmbedder
from jetools.text_search.embedder import Embedder
from jetools.text_search.settings import EmbedSettings
from jetools.vectors.table import WordVectors
from tests.text_search.planted import DIM, WORDS, planted

ITEMS, GROUP = 600, 20
_random = np.random.default_rng(0)
NAMES = {
    "shuffled numbers": [f"SKU{n:05d}" for n in _random.permutation(ITEMS)],
    # Here the digits go with the groups, so only the look of the words shows that they are ids.
    "serial numbers": [f"SKU{n:05d}" for n in range(ITEMS)],
    # Here only the measurement shows it.
    "letters": list(map("".join, _random.choice(list("abcdefghijklmnop"), (ITEMS, 7)))),
}


def baskets(items, **more):
    generator = np.random.default_rng(1)
    centres = generator.normal(size=(ITEMS // GROUP, DIM)).repeat(GROUP, axis=0)
    vectors = np.float32(centres + generator.normal(0, 0.3, centres.shape))
    return jetools.Model(WordVectors(items, vectors, **more), "word2vec")


@pytest.mark.parametrize("items", NAMES.values(), ids=NAMES)
def test_ids_are_ranked_by_use_alone(items, tmp_path):
    model = baskets(items)
    (tmp_path / "items.txt").write_text("\n".join(items))
    matches = jetools.search(model, tmp_path / "items.txt", items[::GROUP], top=GROUP)
    groups = [items.index(match.text) // GROUP for match in matches]
    assert np.mean(groups == np.arange(ITEMS) // GROUP) > 0.99
    assert model.embed(items).shape == (ITEMS, DIM)
    assert TextEmbedder(model).fit_transform(items).shape == (ITEMS, DIM)


@pytest.mark.parametrize("items", NAMES.values(), ids=NAMES)
def test_an_unseen_id_gets_no_guess_here_or_in_fasttext(items, tmp_path):
    model, unseen = baskets(items), [items[0] + "a"]
    assert not model.vectors_for(unseen, guess=True).found.any()
    assert not model.embed(unseen).any()
    jetools.export(model, tmp_path / "out", settings=jetools.ExportSettings("fasttext"))
    back = jetools.load(tmp_path / "out")
    assert not back.vectors_for(unseen, guess=True).found.any()
    assert back.embed(items).shape == (ITEMS, DIM)


def test_the_ngrams_of_fasttext_are_not_used_for_ids():
    ngrams = HashedNgrams(np.ones((50, DIM), np.float32), 3, 6)
    model = baskets(NAMES["shuffled numbers"], guesser=ngrams)
    assert ngrams.guess(["SKU99999"]).any() and not model.embed("SKU99999").any()


def test_words_keep_their_spelling_without_the_subword_step():
    model = planted()
    assert model.trained.subwords is None and model.embed(WORDS).shape[1] == DIM + 200


def test_columns_that_were_asked_for_are_given_to_ids_too():
    items = NAMES["letters"]
    assert jetools.embed(baskets(items), [items], settings=EmbedSettings(8)).shape == (1, DIM + 8)


def test_chance_seldom_passes_for_spelling_in_a_small_catalogue():
    generators = map(np.random.default_rng, range(30))
    letters = list("abcdefghijkl")
    catalogues = (list(map("".join, g.choice(letters, (ITEMS, 7)))) for g in generators)
    assert sum(baskets(items).table.spelling_informs for items in catalogues) <= 1


def test_an_item_of_a_list_is_one_token():
    items = ["Red Mug", "Red_Mug", "Red", "Mug", 17]
    words, vectors = list(map(str, items)), np.eye(5, dtype=np.float32)
    vocabulary = Vocabulary(words, np.full(5, 9), Tokenizer("whitespace", spaced=True))
    embedder = Embedder(WordVectors(words, vectors), vocabulary, EmbedSettings(0))
    rows = embedder.texts([[item] for item in items])
    np.testing.assert_allclose(rows, unit_rows(embedder.word_rows(words)), atol=1e-6)
