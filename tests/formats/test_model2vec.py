import numpy as np
import pytest
from model2vec import StaticModel

import jetools
from jetools.corpus.tokens.phrase_list import PhraseList
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.wemap.model import WemapModel
from tests.wemap.synthetic import write_wemap

TEXTS = [
    "The bank of  england isn’t in new york",
    "ΟΔΟΣ café: 1,500 U.S. stop-gaps",
    "a renew yorker of l'état, #tag c++ https://a.org/b",
]
FOLDER = jetools.ExportSettings("model2vec")


def trained(path, rules):
    tokenizer = Tokenizer(rules, PhraseList(["new york", "bank of england"]))
    words = list(dict.fromkeys(token for text in TEXTS for token in tokenizer.tokens(text)))
    vocabulary = Vocabulary(words, np.arange(len(words), 0, -1) ** 2, tokenizer)
    generator = np.random.default_rng(0)
    rows = generator.normal(size=(2, len(words), 6)).astype(np.float32)
    columns = generator.random((3, len(words)), np.float32)
    write_wemap(path, WemapModel(vocabulary, {"dim": 6}, [0.5], *rows, *columns))
    return jetools.load(path)


def unit_means(model, texts):
    means = np.array([model.vectors[model.token_ids(text)].mean(axis=0) for text in texts])
    return means / np.linalg.norm(means, axis=1, keepdims=True)


@pytest.mark.parametrize("rules", ["whitespace", "words", "unicode"])
def test_model2vec_cuts_text_as_we_do_and_averages_our_vectors(tmp_path, rules):
    model = trained(tmp_path / "model", rules)
    jetools.export(model, tmp_path / "out", settings=FOLDER)
    theirs = StaticModel.from_pretrained(tmp_path / "out")
    assert theirs.tokenize(TEXTS) == [model.token_ids(text).tolist() for text in TEXTS]
    assert np.allclose(theirs.encode(TEXTS), unit_means(model, TEXTS), atol=1e-5)
    back = jetools.load(tmp_path / "out")
    assert (back.kind, len(back)) == ("model2vec", len(model))
    assert np.array_equal(back["new_york"], theirs.embedding[model.words.index("new_york")])


def test_the_top_words_in_half_precision(tmp_path):
    model = trained(tmp_path / "model", "words")
    settings = jetools.ExportSettings("model2vec", top=3, dtype="float16")
    jetools.export(model, tmp_path / "out", settings=settings)
    theirs = StaticModel.from_pretrained(tmp_path / "out")
    assert (theirs.embedding.dtype, len(theirs.embedding)) == (np.float16, 4)
    expected = unit_means(model, ["the isn't"])
    assert np.allclose(theirs.encode(["the isn't york"]), expected, atol=1e-2)


def test_a_failed_export_leaves_no_folder(tmp_path):
    (tmp_path / "bad").write_text("no vectors\n")
    with pytest.raises(JetoolsError):
        jetools.export(tmp_path / "bad", tmp_path / "out", settings=FOLDER)
    assert not (tmp_path / "out").exists()
    with pytest.raises(UsageError, match="writes a folder"):
        jetools.export(tmp_path / "bad", "-", settings=FOLDER)


def test_a_word_with_spaces_is_one_token_and_meets_no_phrase(tmp_path):
    words = ["Red Mug", "Red", "Mug", "Red  Mug", "new york", "new_york"]
    tokenizer = Tokenizer("whitespace", PhraseList(["new york"]))
    rows, ones = np.eye(6, dtype=np.float32), np.ones((3, 6), np.float32)
    trained = WemapModel(Vocabulary(words, np.full(6, 9), tokenizer), {}, [], rows, rows, *ones)
    jetools.export(jetools.Model(trained, "wemap"), tmp_path / "out", settings=FOLDER)
    theirs = StaticModel.from_pretrained(tmp_path / "out")
    assert theirs.tokenize(["Mug Red Mug Red _Mug new york new_york"]) == [[2, 0, 3, 4, 5]]
