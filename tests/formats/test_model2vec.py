import functools
import pickle
import shutil

import numpy as np
import pytest
import tokenizers
from model2vec import StaticModel

import jetools
from jetools.api.index import index
from jetools.corpus.tokens.phrase_list import PhraseList
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import unit_rows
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


PIECES = ["[UNK]", "the", "river", "bank", "money", "play", "##s", "##ing", "##er", "un", "?"]
WORDS = ["river", "banks", "playing", "players", "zzz"]


def static_model(folder, kind="plain"):
    """A folder that Model2Vec wrote, with a WordPiece tokenizer."""
    ids = {piece: number for number, piece in enumerate(PIECES)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = tokenizers.decoders.WordPiece()
    random = np.random.default_rng(0)
    rows = np.float32(random.normal(size=(len(ids), 8)) * random.uniform(0.2, 3, (len(ids), 1)))
    more = {}
    if kind in ("weighted", "clustered"):
        more["weights"] = np.float32(random.uniform(0.1, 2, len(ids)))
    if kind == "clustered":
        rows, more["token_mapping"] = rows[:7], np.arange(len(ids)) % 7
    StaticModel(rows, tokenizer, normalize=True, **more).save_pretrained(folder)
    if kind in ("int8", "float16"):
        StaticModel.from_pretrained(folder, quantize_to=kind).save_pretrained(folder)
    return StaticModel.from_pretrained(folder)


@pytest.mark.parametrize("kind", ["plain", "int8", "float16", "weighted", "clustered"])
def test_a_real_folder_gives_the_vectors_of_its_library(tmp_path, kind):
    theirs, ours = static_model(tmp_path / "m", kind), jetools.load(tmp_path / "m")
    assert {"river", "play"} < set(ours.words) and not {"[UNK]", "##s", "s"} & set(ours.words)
    texts = [*WORDS, "the river banks playing zzz"]
    np.testing.assert_allclose(ours.embed(texts), theirs.encode(texts), atol=2e-3)
    assert np.array_equal(pickle.loads(pickle.dumps(ours)).embed(texts), ours.embed(texts))


def test_our_own_folder_is_still_read_once_the_library_has_quantised_it(tmp_path):
    model = trained(tmp_path / "model", "words")
    jetools.export(model, tmp_path / "out", settings=FOLDER)
    StaticModel.from_pretrained(tmp_path / "out", quantize_to="int8").save_pretrained(
        tmp_path / "q"
    )
    back = jetools.load(tmp_path / "q")
    assert back.similarity("the", "yorker") == pytest.approx(
        model.similarity("the", "yorker"), abs=0.03
    )


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_cut_file_of_a_folder_is_refused(tmp_path, name):
    static_model(tmp_path / "m")
    (tmp_path / "m" / name).write_bytes((tmp_path / "m" / name).read_bytes()[:-20])
    with pytest.raises(JetoolsError, match="again"):
        jetools.load(tmp_path / "m")


@pytest.mark.parametrize(
    "train", [jetools.train_wemap, functools.partial(jetools.train_ste, topics=2)]
)
def test_a_model_and_its_index_keep_the_rows_that_it_started_from(tmp_path, train):
    theirs = static_model(tmp_path / "m", "int8")
    (text := tmp_path / "text").write_text("the river banks flood\nthe bank lends money\n" * 20)
    train(text, tmp_path / "first", init_from=tmp_path / "m", epochs=1)
    shutil.rmtree(tmp_path / "m")
    train(text, tmp_path / "second", init_from=tmp_path / "first", epochs=1)
    for model in map(jetools.load, (tmp_path / "first", tmp_path / "second")):
        assert sorted(model.words) == sorted(set(text.read_text().split()))
        texts = [*WORDS[:4], "the players money"]
        rows = model.embed(texts)
        assert rows.shape[1] == 8 + 8 + 200
        np.testing.assert_allclose(unit_rows(rows[:, :8]), theirs.encode(texts), atol=2e-3)
    made = index(text, tmp_path / "index", model=model)
    assert jetools.load(tmp_path / "index").search("rivers") == made.search("rivers")
    assert made.search("rivers")[0].text == "the river banks flood"


def test_an_index_keeps_a_folder_that_was_its_model(tmp_path):
    theirs = static_model(tmp_path / "m")
    (text := tmp_path / "text").write_text("the river banks\nthe money\n")
    index(text, tmp_path / "index", model=tmp_path / "m")
    shutil.rmtree(tmp_path / "m")
    [query] = jetools.load(tmp_path / "index").queries(["players"])
    np.testing.assert_allclose(unit_rows(query.vector[:8]), theirs.encode("players"), atol=1e-5)


@pytest.mark.parametrize("seeded", [False, True])
def test_topics_follow_the_prior_where_texts_share_no_word(tmp_path, seeded):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (240, 7))]
    classes = np.arange(120) % 3
    rows = random.normal(size=(3, 12))[classes.repeat(2)] + random.normal(0, 0.3, (240, 12))
    ids = {word: number for number, word in enumerate(["[UNK]", *words])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
    StaticModel(np.float32([np.zeros(12), *rows]), tokenizer).save_pretrained(tmp_path / "m")
    texts = [words[2 * n : 2 * n + 2] for n in range(120)]
    (tmp_path / "seeds").write_text(f"mine: {words[2]}, {words[8]}\n")
    seeds = tmp_path / "seeds" if seeded else None
    model = jetools.train_ste(
        texts, topics=3, init_from=tmp_path / "m", seed_topics=seeds, epochs=2
    )
    found = np.array([model.infer(text).argmax() for text in texts])
    assert len(set(zip(classes, found, strict=True))) == len(set(found)) == 3
    assert not seeded or found[1] == 0
