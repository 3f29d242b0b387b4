import json
import logging

import numpy as np
import pytest

from jetools.api.embed import embed
from jetools.api.search import search
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.text_search import ranking, streaming
from jetools.text_search.settings import EmbedSettings
from tests.text_search.planted import WORDS, planted, texts
from tests.wemap.synthetic import write_wemap

MODEL, DOCUMENTS = planted(), texts(50)


def write_corpus(path, documents=DOCUMENTS, names=None):
    rows = zip(names or [f"d{n}" for n in range(len(documents))], documents, strict=True)
    path.write_text("".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in rows))
    return path


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_DOCUMENTS", 7)
    monkeypatch.setattr(ranking, "_PIECE_QUERIES", 2)
    return write_corpus(tmp_path / "corpus.jsonl")


@pytest.fixture
def vectors(corpus, tmp_path):
    embed(MODEL, corpus, tmp_path / "rows.npy")
    return tmp_path / "rows.npy"


@pytest.mark.parametrize("top", [3, 1000])
@pytest.mark.parametrize("stored", [False, True])
def test_matches_are_those_of_brute_force(corpus, vectors, top, stored):
    queries, rows = [WORDS[7], f"{WORDS[20][1:]} {WORDS[1]}"], MODEL.embed(DOCUMENTS)
    found = search(MODEL, corpus, queries, like="d9", top=top, vectors=vectors if stored else None)
    for query, vector in zip([*queries, "d9"], [*MODEL.embed(queries), rows[9]], strict=True):
        allowed = [n for n in range(50) if DOCUMENTS[n] and f"d{n}" != query]
        matches, cosines = [match for match in found if match.query == query], rows @ vector
        best = sorted(cosines[allowed], reverse=True)[:top]
        assert [match.similarity for match in matches] == pytest.approx(best, abs=1e-6)
        assert cosines[[match.row for match in matches]] == pytest.approx(best, abs=1e-6)
        assert len({match.row for match in matches} & set(allowed)) == len(best)
        for match in matches:
            assert match.document == f"d{match.row}"
            assert match.text and DOCUMENTS[match.row].startswith(match.text)


def test_like_needs_exactly_one_document(tmp_path):
    corpus = write_corpus(tmp_path / "twice.jsonl", WORDS[:3], ["a", "b", "a"])
    assert len(search(MODEL, corpus, like="b")) == 2
    with pytest.raises(JetoolsError, match="several documents are named 'a'"):
        search(MODEL, corpus, like="a")
    with pytest.raises(JetoolsError, match=r"no document is named 'c'.* look like 'a'"):
        search(MODEL, corpus, like="c")


def test_queries_without_words(corpus, caplog):
    assert {match.query for match in search(MODEL, corpus, ["?", WORDS[0]])} == {WORDS[0]}
    assert "left out 1 of the queries" in caplog.text
    with pytest.raises(JetoolsError, match="has no word"):
        search(MODEL, corpus, "?")
    with pytest.raises(UsageError, match="nothing to search for"):
        search(MODEL, corpus)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (DOCUMENTS[:-1], "50 rows, but .* has 49 documents"),
        ([*DOCUMENTS, "more"], "50 rows, but .* has more documents"),
        (DOCUMENTS[::-1], "rows that were checked are not what their documents"),
    ],
)
def test_vectors_of_another_corpus_are_refused(tmp_path, vectors, documents, message):
    with pytest.raises(JetoolsError, match=message):
        search(MODEL, write_corpus(tmp_path / "new.jsonl", documents), WORDS[0], vectors=vectors)


def test_an_edited_document_gets_a_warning(tmp_path, vectors, caplog):
    edited = write_corpus(tmp_path / "new.jsonl", [*DOCUMENTS[:4], "other", *DOCUMENTS[5:]])
    search(MODEL, edited, WORDS[0], vectors=vectors)
    assert "1 of the 50 rows that were checked" in caplog.text and "first: d4" in caplog.text


def test_vectors_of_another_model_are_refused_but_those_of_an_update_serve(corpus, vectors, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(JetoolsError, match="another model made it"):
        search(planted(seed=1), corpus, WORDS[0], vectors=vectors)
    with pytest.raises(JetoolsError, match=r"221 columns, but .* give 21"):
        search(MODEL, corpus, WORDS[0], vectors=vectors, settings=EmbedSettings(0))
    np.save(vectors, np.load(vectors).astype(np.float16))
    assert search(MODEL, corpus, DOCUMENTS[9], vectors=vectors)[0].row == 9
    assert "another version" not in caplog.text
    assert search(planted(drift=0.2), corpus, DOCUMENTS[9], vectors=vectors)[0].row == 9
    assert "another version of the model" in caplog.text


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:40], "not a .npy file"),
        (lambda data: b"1 2 3\n", "not a .npy file"),
        (lambda data: data.replace(b"<f4", b"<i4", 1), "floating-point rows"),
        (lambda data: data[:-4] + b"\xff" * 4, "NaN"),
    ],
)
def test_damaged_vectors_are_refused(corpus, vectors, damage, message):
    vectors.write_bytes(damage(vectors.read_bytes()))
    with pytest.raises(JetoolsError, match=message):
        search(MODEL, corpus, WORDS[0], vectors=vectors)


def test_the_command_reads_a_pipe_once(jetools, tmp_path):
    write_wemap(tmp_path / "model.bin", MODEL.trained)
    (tmp_path / "queries").write_text(f"\ufeff{WORDS[2]}\r\n\r\n", "utf-8")
    corpus = write_corpus(tmp_path / "c.jsonl", [*WORDS[:3], WORDS[0]]).read_bytes()
    asked = ["--query", WORDS[1], "--queries", "queries", "--like", "d0", "--top", 1]
    done = jetools("search", "model.bin", "-", *asked, "--json", input=corpus)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    wanted = [(WORDS[1], "d1"), (WORDS[2], "d2"), ("d0", "d3")]
    assert [(row["query"], row["document"]) for row in rows] == wanted
    assert [round(row["similarity"], 5) for row in rows] == [1, 1, 1]
