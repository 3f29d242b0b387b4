import gzip
import os
import subprocess

import numpy as np
import pytest
from gensim.models.fasttext import FastText, load_facebook_model, save_facebook_model

import jetools
from jetools.runtime.errors import JetoolsError

UNSEEN = ["walker", "çafés", "語学", "x", "talkings"]


def as_fasttext(source, path, **settings):
    jetools.export(source, path, settings=jetools.ExportSettings("fasttext", **settings))
    return str(path)


@pytest.fixture
def theirs(tmp_path):
    text = [["walk", "walking", "café", "日本語", "a", "talked"]] * 3
    model = FastText(text, vector_size=5, min_count=1, bucket=97, min_n=1, max_n=4, epochs=1)
    save_facebook_model(model, str(tmp_path / "theirs.bin"))
    return tmp_path / "theirs.bin", model.wv


@pytest.fixture
def spelt(table_model):
    """A model in which a word's vector follows from its stem and its ending."""
    generator = np.random.default_rng(0)
    stems = ["".join(generator.choice(list("abcdefghiklmnoprstué"), 6)) for _ in range(80)]
    endings = ["", "ing", "ed", "s", "ers"]
    rows = {part: generator.normal(size=12) for part in stems + endings}
    words = {stem + end: rows[stem] + 0.3 * rows[end] for stem in stems for end in endings}
    return table_model(words), [stem + "ings" for stem in stems]


def test_known_and_unseen_words_get_the_vectors_that_gensim_gives(theirs, tmp_path):
    path, keyed = theirs
    (tmp_path / "z").write_bytes(gzip.compress(path.read_bytes()))
    for model in map(jetools.load, (path, tmp_path / "z", as_fasttext(path, tmp_path / "again"))):
        assert (model.kind, model.words) == ("fasttext", keyed.index_to_key)
        assert np.allclose(model.vectors, keyed.vectors, atol=1e-6)
        assert np.allclose([model.vector(word) for word in UNSEEN], keyed[UNSEEN], atol=1e-6)


def test_no_cut_goes_unnoticed(theirs):
    path, _ = theirs
    whole = path.read_bytes()
    for size in range(4, len(whole), 29):
        path.write_bytes(whole[:size])
        with pytest.raises(JetoolsError, match="cut short"):
            jetools.load(path)


@pytest.mark.parametrize("value", [3e38, -3e38])
def test_ngrams_whose_sum_would_overflow_are_refused(theirs, value):
    path, keyed = theirs
    rows = keyed.vectors_ngrams
    path.write_bytes(path.read_bytes().replace(rows.tobytes(), np.full_like(rows, value).tobytes()))
    with pytest.raises(JetoolsError, match="is corrupt"):
        jetools.load(path)


def test_gensim_gives_our_vectors_and_nearly_our_guesses(spelt, tmp_path):
    model, unseen = spelt
    keyed = load_facebook_model(as_fasttext(model, tmp_path / "ours.bin", top=300)).wv
    assert keyed.index_to_key == model.words[:300]
    assert np.allclose(keyed.vectors, model.vectors[:300], atol=1e-4)
    cosines = [keyed.cosine_similarities(model.vector(word), [keyed[word]]) for word in unseen]
    assert np.mean(cosines) > 0.9


@pytest.mark.skipif(
    "FASTTEXT_DIR" not in os.environ, reason="needs fastText, built in FASTTEXT_DIR"
)
def test_fasttext_itself_gives_our_vectors(spelt, tmp_path):
    model, unseen = spelt
    path = as_fasttext(model, tmp_path / "ours.bin")
    printed = subprocess.run(
        [os.path.join(os.environ["FASTTEXT_DIR"], "fasttext"), "print-word-vectors", path],
        input="\n".join(model.words + unseen),
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    rows = np.array([line.split()[1:] for line in printed.splitlines()], np.float32)
    expected = [*model.vectors, *map(jetools.load(path).vector, unseen)]
    assert np.allclose(rows, expected, atol=1e-3)


def test_florets_variant_is_named_and_not_called_corrupt(theirs):
    data = theirs[0].read_bytes()
    theirs[0].write_bytes(data[:52] + bytes([2, 0, 0, 0, 2, 0, 0, 0]) + data[52:])
    with pytest.raises(JetoolsError, match=r"floret.*\.vec"):
        jetools.load(theirs[0])
