import collections
import math
import pickle

import numpy as np
import pytest
import scipy.stats

import jetools
from jetools.runtime.errors import UsageError
from jetools.text_search import embedder as module
from jetools.text_search.embedder import Embedder
from jetools.text_search.settings import EmbedSettings
from tests.ste import planted as topical
from tests.text_search.planted import DIM, WORDS, planted, texts


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def ngrams(word):
    """Those that start the word come twice."""
    padded = f" {word} "
    found = [padded[k : k + n] for n in NGRAM_LENGTHS for k in range(len(padded) - n + 1)]
    return found + [ngram for ngram in found if ngram[0] == " "]


NGRAM_LENGTHS = (2, 3, 4)


def mix(bits):
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def spelling(word):
    row = np.zeros(200)
    for ngram in ngrams(word):
        bits = 0
        for character in ngram:
            bits = mix(bits ^ ord(character))
        for part in (bits >> shift & 0xFFFF for shift in (0, 16, 32, 48)):
            row[part % 2**15 * 200 // 2**15] += 1 if part >= 2**15 else -1
    return unit(row)


def weight(chance):
    return math.log1p(1 / chance) * 0.05 / (0.05 + chance)


def twin(model, documents):
    """The manual's formula. Its constants are written out, as stored vectors depend on them."""
    counts, units = model.vocabulary.counts, unit(model.vectors.astype(float))
    mean = np.average(units, axis=0, weights=counts)
    spreads, axes = np.linalg.eigh(np.cov(units.T, aweights=counts))
    whitening = axes @ np.diag(np.maximum(spreads / spreads.mean(), 0.01) ** -0.25) @ axes.T
    rows = np.zeros((len(documents), DIM + 200))
    for row, document in zip(rows, documents, strict=True):
        tokens = collections.Counter(model.vocabulary.tokenization.tokens(document))
        is_short = len(set(WORDS[: module.CACHED_WORDS]) & set(tokens)) < 100
        for word, times in tokens.items():
            vector = model.vectors_for([word], guess=is_short).vectors[0]
            meaning = unit((unit(vector) - mean) @ whitening) * vector.any()
            count = counts[WORDS.index(word)] if word in WORDS else counts.min()
            own = weight(count / counts.sum()) / weight(counts.min() / counts.sum())
            spelt = 1.3 if any(map(str.isdigit, word)) else own
            parts = 0.35**0.5 * own * meaning, 0.65**0.5 * spelt * spelling(word)
            row += (1 + math.log(times)) * np.concatenate(parts)
    return unit(rows)


@pytest.mark.parametrize("cached", [10, 1000])
def test_rows_are_those_of_the_formula(build, monkeypatch, cached):
    monkeypatch.setattr(module, "CACHED_WORDS", cached)
    model, documents = planted(), [*texts(25), f"{WORDS[0]} 1984 b2b"]
    documents += [" ".join([WORDS[0][1:], "٤٢", *WORDS[:size]]) for size in (99, 100)]
    rows = model.embed(documents)
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, twin(model, documents), atol=2e-6)


def test_a_row_has_the_same_bits_in_any_company(monkeypatch):
    for name, size in {"CACHED_WORDS": 40, "BATCH_DOCUMENTS": 16, "PIECE_WORDS": 7}.items():
        monkeypatch.setattr(module, name, size)
    documents = texts(120)
    together = planted().embedder.texts(documents, threads=3)
    model = planted()
    alone = [model.embed(document) for document in reversed(documents)]
    assert np.array_equal(together, alone[::-1])


def test_spelling_estimates_the_overlap_of_ngrams():
    model, words = planted(), ["card", "cards", "crad", "transfer", "transfers", "größe", "große"]
    rows = Embedder(model.table, model.vocabulary, EmbedSettings(4096)).word_rows(words)[:, DIM:]
    grams = sorted({gram for word in words for gram in ngrams(word)})
    exact = unit(np.array([[ngrams(word).count(gram) for gram in grams] for word in words]))
    # The overlap is exact but where two n-grams hash to one column.
    errors = np.abs(unit(rows) @ unit(rows).T - exact @ exact.T)
    assert errors.mean() < 0.015 and np.quantile(errors, 0.9) < 0.06


@pytest.mark.parametrize("spelling_dim", [0, 200])
def test_a_typo_finds_its_word(spelling_dim):
    model = planted()
    embedder = Embedder(model.table, model.vocabulary, EmbedSettings(spelling_dim))
    typos = embedder.texts([word[:5] + word[6:] for word in WORDS])
    found = (typos @ embedder.texts(WORDS).T).argmax(axis=1)
    assert typos.shape[1] == DIM + spelling_dim
    assert (found == np.arange(len(WORDS))).mean() > 0.9


def test_old_rows_match_after_the_model_has_moved_a_little():
    documents = [" ".join(WORDS[n : n + 3]) for n in range(0, 150, 3)]
    counts = planted().vocabulary.counts + np.random.default_rng(1).integers(0, 50, len(WORDS))
    old, new, other = (
        unit(model.embed(documents)[:, :DIM])
        for model in (planted(), planted(drift=0.05, counts=counts), planted(seed=1))
    )
    assert (old * new).sum(axis=1).mean() > 0.95 > 0.3 > (old * other).sum(axis=1).mean()
    assert ((new @ old.T).argmax(axis=1) == np.arange(len(documents))).all()


def test_what_the_vocabulary_left_out_on_purpose_adds_nothing():
    model, text = planted(stopwords=["the"], widespread=["said"], drop=["numbers"]), WORDS[5]
    assert np.array_equal(model.embed(f"The {text} said 42"), model.embed(text))
    assert not np.allclose(planted().embed(f"The {text} said 42"), model.embed(text), atol=0.01)


def test_forms_of_input():
    model, (a, b) = planted(), WORDS[:2]
    rows = model.embed(iter([f"{a} {b}", [a, b], f"{a}\r\n{b}\ud800", "", "?!"]))
    assert np.array_equal(rows[:3], [model.embed(f"{a} {b}")] * 3)
    assert not rows[3:].any()
    assert model.embed([]).shape == (0, DIM + 200)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).embed(a), model.embed(a))
    with pytest.raises(UsageError, match="text 1 is nan"):
        model.embed([a, math.nan])


def test_another_tools_cased_vectors(table_model):
    model = table_model({"the": [1, 1, 0], "Paris": [0, 1, 2], "Rome": [0, 1, 1], "0": [0, 0, 0]})
    rows = model.embed(["PARIS", "Paris", "0"])
    np.testing.assert_allclose(rows[0], rows[1])
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-6)


def test_under_ste_a_word_weighs_by_what_it_tells_of_the_topic_in_an_index_too(tmp_path):
    """The words "here" and "there" have the same neighbours, but "here" occurs in one topic."""
    random, lines = np.random.default_rng(0), []
    for number in range(400):
        word = "here" if number % 4 == 0 else "there" if number % 3 == 0 else "and"
        frame = ["so"] * 3 + [word] + ["so"] * 3
        lines.append(" ".join([*frame, *topical.document(number % 4, random), *frame]))
    (corpus := tmp_path / "corpus.txt").write_text("\n".join(lines))
    model = jetools.train_ste(corpus, topics=4, dim=16, window=3, threads=1, subwords=False)
    rows = Embedder(model.table, model.vocabulary).word_rows(["here", "there"])
    usage, counts = model.trained.usage, model.vocabulary.counts
    table = np.zeros((len(model), 4))
    table[usage.pairs.words, usage.pairs.topics] = usage.counts
    shares, ids = table.sum(axis=0) / table.sum(), model.table.find_all(["here", "there"])
    information = scipy.stats.entropy(table[ids] + 2 * shares, shares, axis=1)
    distances = np.linalg.norm(model.vectors[ids] - counts @ model.vectors / counts.sum(), axis=1)
    found, wanted = np.linalg.norm(rows, axis=1), np.sqrt(distances * np.sqrt(information))
    assert information[0] > 2 * information[1]
    assert found[0] / found[1] == pytest.approx(wanted[0] / wanted[1], rel=1e-3)
    jetools.index(corpus, tmp_path / "index", model=model)
    kept, stored = jetools.index(corpus, model=model), jetools.load(tmp_path / "index")
    assert list(stored.search("here t1w3")) == list(kept.search("here t1w3"))
