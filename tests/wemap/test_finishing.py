import dataclasses

import numpy as np
import pytest

import jetools
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.tokens.phrase_list import PhraseList
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.formats.container import load_container
from jetools.runtime.io.outputs import open_output
from jetools.vectors.subwords.prior import fit_prior
from jetools.vectors.table import WordVectors
from tests.wemap.synthetic import (
    family_name,
    load,
    records_of,
    vocabulary_of,
    write_records,
    zipf_counts,
)

DIM = 24


def train(records, path, **settings):
    settings = jetools.WemapSettings(dim=DIM, epochs=2, deterministic=True, **settings)
    jetools.train_wemap(records, path, settings=settings)
    return load(path)


@pytest.fixture
def records(tmp_path):
    return write_records(tmp_path / "r", records_of(zipf_counts(400)), 400, name=family_name)


def test_the_default_file_has_subwords_and_one_of_its_tied_sides(records, tmp_path):
    default, plain = train(records, tmp_path / "a"), train(records, tmp_path / "b", subwords=False)
    assert (default.steps, plain.steps) == (("whitening", "subwords"), ("whitening",))
    assert "context.rows" not in load_container(tmp_path / "a").arrays
    assert [jetools.info(tmp_path / name)["version"] for name in "ab"] == [2, 1]
    np.testing.assert_allclose(default.context_rows, plain.context_rows, atol=1e-5)
    expected = fit_prior(plain.vocabulary, plain.word_vectors().__getitem__, DIM, 1)
    np.testing.assert_array_equal(default.word_vectors(), expected.vectors)


def test_sides_that_are_not_fully_tied_are_both_kept(records, tmp_path):
    model = train(records, tmp_path / "a", tying=0.2)
    assert model.subwords is not None
    assert not np.allclose(model.word_rows, model.context_rows, atol=1e-3)


@pytest.mark.parametrize("side", [None, "word"])
def test_guesses_belong_to_the_side_that_is_used(records, tmp_path, side):
    train(records, tmp_path / "a")
    model = jetools.load(tmp_path / "a", side=side)
    assert (model.table.subword_weights is None) == (side is not None)
    refitted = WordVectors(model.words, model.vectors, counts=model.vocabulary.counts)
    np.testing.assert_array_equal(model.vector("aaaaaaj"), refitted.guess(["aaaaaaj"])[0])


@pytest.mark.parametrize("asked", [None, True])
def test_a_step_that_stands_down_is_not_recorded(tmp_path, asked):
    records = write_records(tmp_path / "r", records_of(zipf_counts(400)), 400)
    model = train(records, tmp_path / "a", subwords=asked)
    assert (model.steps, model.options["subwords"]) == (("whitening",), False)


def test_the_words_of_phrases_are_blended_on_each_side(tmp_path):
    vocabulary = vocabulary_of(100)
    vocabulary.words[60], vocabulary.words[90] = "w3_w40", "w3_w50"
    joining = dataclasses.replace(
        vocabulary, tokenization=Tokenizer("words", PhraseList(("w3 w40", "w3 w50")))
    )
    models = []
    for one in vocabulary, joining:
        with open_output(tmp_path / "r") as output:
            writer = RecordWriter(output, RecordsHeader(one), "jetools")
            writer.write(records_of(zipf_counts(100)))
            writer.finish()
        models.append(train(tmp_path / "r", tmp_path / f"m{len(models)}", variant="wemap"))
    for side in "word", "context":
        plain, blended = (np.array(model.word_vectors(side)) for model in models)
        assert not np.allclose(plain[40], blended[40])
        joining.blend_phrases(plain)
        np.testing.assert_array_equal(blended, plain)
