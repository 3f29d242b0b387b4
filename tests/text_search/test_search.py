import json
import pickle

import bm25s
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import jetools
from jetools.api.index import index
from jetools.api.search import search
from jetools.formats.container import load_container, write_container
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.text_search import indexing, signals, streaming
from jetools.text_search.settings import EmbedSettings
from tests.text_search.planted import WORDS, planted, texts
from tests.wemap.synthetic import write_wemap

MODEL, DOCUMENTS = planted(), texts(50)
QUERIES = [WORDS[2], f"{WORDS[20][1:]} {WORDS[1]} {WORDS[1]}", DOCUMENTS[3]]


def write_corpus(path, documents=DOCUMENTS, names=None):
    rows = zip(names or [f"d{n}" for n in range(len(documents))], documents, strict=True)
    path.write_text("".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in rows))
    return path


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_DOCUMENTS", 7)
    return write_corpus(tmp_path / "corpus.jsonl")


@pytest.fixture
def stored(corpus, tmp_path):
    index(corpus, tmp_path / "index", model=MODEL)
    return tmp_path / "index"


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def twin(opened, arrays, query):
    """Each candidate's score by the manual, with bm25s and scikit-learn for two of the signals."""
    tokens = MODEL.vocabulary.tokenization.tokens
    stems = dict(zip(opened._words, arrays["words.stems"].tolist(), strict=True))
    (peer := bm25s.BM25(k1=1.2, b=0.75)).index(
        [[str(stems[word]) for word in tokens(text)] for text in DOCUMENTS], show_progress=False
    )
    known = [stems[word] for word in tokens(query) if word in stems]
    weighed = (arrays["words.weights"][stem] * peer.get_scores([str(stem)]) for stem in known)
    bm25 = sum(weighed, np.zeros(len(DOCUMENTS)))
    openings = [text.encode()[:160].decode(errors="ignore").replace(",", "") for text in DOCUMENTS]
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), binary=True).fit(openings)
    spelling = (ngrams.transform(openings) @ ngrams.transform([query.replace(",", "")]).T).toarray()
    pool = np.flatnonzero(list(map(len, DOCUMENTS)))
    rows, vector = opened._embedder.texts(DOCUMENTS)[pool], opened._embedder.texts([query])[0]
    factors = np.array([len(tokens(DOCUMENTS[n])) for n in pool]) ** 0.1
    unusual = np.mean([word not in stems or word.isdigit() for word in tokens(query)])
    share = np.interp(spelling.max() + unusual / 2, (0.5, 0.75), (0.1, 0.8))

    def z(scores):
        return (scores - scores.mean()) / (scores.std() or 1)

    def scores(vector):
        rest = 0.5 * z(rows @ vector * factors) + 0.5 * z(bm25[pool])
        return (1 - share) * rest + share * z(spelling[pool, 0])

    feedback = unit(1 / np.arange(1, 6) @ rows[np.argsort(-scores(vector))[:5]])
    return pool, scores(vector + feedback), rows @ vector


@pytest.mark.parametrize("query", QUERIES)
def test_scores_are_those_of_the_formula(build, stored, query):
    opened = jetools.load(stored)
    pool, scores, cosines = twin(opened, load_container(stored).arrays, query)
    found = opened.search(query, top=1000)
    assert [m.score for m in found] == sorted((m.score for m in found), reverse=True)
    found.sort(key=lambda match: match.row)
    assert [match.row for match in found] == pool.tolist()
    # Vectors and the weights of n-grams are stored in bytes, and n-grams share buckets.
    assert [match.score for match in found] == pytest.approx(scores, abs=0.06)
    assert [match.similarity for match in found] == pytest.approx(cosines, abs=0.005)
    for match in found:
        assert match.document == f"d{match.row}"
        assert match.text and DOCUMENTS[match.row].startswith(match.text)


def test_every_way_to_search_ranks_alike(corpus, stored):
    wanted, opened = search(MODEL, corpus, QUERIES, like="d9", top=4), jetools.load(stored)
    assert len(wanted) == 16 and "d9" not in [match.document for match in wanted[12:]]
    assert search(stored, None, QUERIES, like="d9", top=4) == wanted
    assert search(opened, corpus, QUERIES, like="d9", top=4) == wanted
    assert pickle.loads(pickle.dumps(opened)).search(QUERIES, 4, like=["d9"], threads=3) == wanted
    assert opened.search(QUERIES[0], top=2) == wanted[:2]


def test_the_bytes_depend_on_neither_threads_nor_memory(corpus, stored, tmp_path, monkeypatch):
    monkeypatch.setattr(Resources, "spare_memory", lambda _self, *args: 1 << 30 if args else 800)
    monkeypatch.setattr(indexing, "_PIECE_TERMS", 50)
    index(corpus, tmp_path / "again", model=MODEL, resources=Resources(2))
    assert (tmp_path / "again").read_bytes() == stored.read_bytes()


def test_the_shortlist_has_the_documents_whose_signs_agree_best(build, stored, monkeypatch):
    monkeypatch.setattr(signals, "SHORTLIST", 20)
    monkeypatch.setattr(signals, "_SAMPLE_STRIDE", 1)
    opened = jetools.load(stored)
    rows, vectors = opened._embedder.texts(DOCUMENTS), opened._vectors
    for query in opened._embedder.texts(QUERIES):
        agreeing = ((rows > 0) == (query > 0)).sum(axis=1)
        listed = np.flatnonzero((agreeing >= np.sort(agreeing)[-21]) & rows.any(axis=1))
        wanted = listed[np.argsort(-vectors.scores(query, listed), kind="stable")[:10]]
        assert vectors.best(query, 10).tolist() == wanted.tolist()


def test_with_no_model_it_finds_forms_typos_and_codes(tmp_path):
    titles = [f"{WORDS[n]} {WORDS[n + 1]} kx-t{n}0{n}" for n in range(100)]
    opened = index(write_corpus(tmp_path / "c.jsonl", [*titles, "Überweisungen"]))
    asked = ["KXT42042", f"{WORDS[7][1:]} {WORDS[8][:-1]}", "überweisung"]
    assert [match.row for match in opened.search(asked, top=1)] == [42, 7, 100]


@pytest.mark.parametrize("documents", [["one"], ["AB-100", "AB-200", "", "?"], ["a b", "a b"]])
def test_too_little_text_to_train_on(tmp_path, documents):
    index(write_corpus(tmp_path / "c.jsonl", documents), tmp_path / "index")
    assert jetools.load(tmp_path / "index").search(documents[0])[0].row == 0


def test_a_word_finds_the_phrase_that_holds_it(tmp_path):
    documents = ["interest rates rose", "interest rates fell", "the river rose", "the river fell"]
    corpus = write_corpus(tmp_path / "c.jsonl", documents * 3)
    (tmp_path / "phrases").write_text("interest rates\n")
    model = jetools.train_wemap(corpus, phrases=tmp_path / "phrases", dim=4, min_count=1)
    opened = index(corpus, model=model)
    rows, _ = opened.rank(opened.queries(["rates"])[0], 6, share=0)
    assert "interest_rates" in model and set(rows % 4) == {0, 1}


def test_lines_are_named_by_their_file_and_number(tmp_path):
    (tmp_path / "é.txt").write_text("\n".join(WORDS[:11] + WORDS[9:10]), "utf-8")
    assert search(MODEL, tmp_path / "é.txt", like="é.txt:10")[0].document == "é.txt:12"


def test_like_needs_exactly_one_document(tmp_path):
    corpus = write_corpus(tmp_path / "twice.jsonl", WORDS[:3], ["a", "b", "a"])
    assert len(search(MODEL, corpus, like="b")) == 2
    with pytest.raises(JetoolsError, match="several documents are named 'a'"):
        search(MODEL, corpus, like="a")
    with pytest.raises(JetoolsError, match=r"no document is named 'c'.* look like 'a'"):
        search(MODEL, corpus, like="c")


def test_what_cannot_be_searched(corpus, stored, tmp_path, caplog):
    assert {match.query for match in search(stored, None, ["?", WORDS[0]])} == {WORDS[0]}
    assert "left out 1 of the queries" in caplog.text
    assert jetools.load(stored).search(["", "?"]) == []
    for call, message in [
        (lambda: search(stored, None, "?"), "has no word"),
        (lambda: search(stored), "nothing to search for"),
        (lambda: search(MODEL, None, "a"), "holds no documents"),
        (lambda: search(stored, None, "a", settings=EmbedSettings(0)), "cannot change an index"),
        (lambda: jetools.load(stored, side="word"), "cannot change an index"),
        (lambda: jetools.load(stored).search([None]), "list of strings, not None"),
        (lambda: index(write_corpus(tmp_path / "empty.jsonl", ["", " "])), "have no words"),
    ]:
        with pytest.raises(JetoolsError, match=message):
            call()
    with pytest.raises(UsageError, match="would replace an input"):
        index(corpus, corpus)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (DOCUMENTS[:-1], "50 documents, but .* has 49"),
        (DOCUMENTS[::-1], "not the ones that were indexed"),
        ([*DOCUMENTS[:4], "edited", *DOCUMENTS[5:]], "not the ones that were indexed"),
    ],
)
def test_the_index_of_another_corpus_is_refused(tmp_path, stored, documents, message):
    with pytest.raises(JetoolsError, match=message):
        search(stored, write_corpus(tmp_path / "new.jsonl", documents), WORDS[0])


def test_a_cut_or_damaged_index_is_refused(stored):
    data = stored.read_bytes()
    flipped = bytearray(data)
    flipped[len(data) // 2] ^= 1
    for content, message in (data[:-9], "cut short"), (flipped, "wrong checksum"):
        stored.write_bytes(content)
        with pytest.raises(JetoolsError, match=message):
            jetools.load(stored)


@pytest.mark.filterwarnings("error")
def test_impossible_arrays_are_refused_or_harmless(stored, tmp_path):
    container, refused = load_container(stored), 0
    for name, array in container.arrays.items():
        extreme = np.iinfo(array.dtype).max if array.dtype.kind in "iu" else 1e14
        for changed in array[1:], np.full_like(array, extreme), np.zeros_like(array):
            with open_output(tmp_path / "changed") as output:
                arrays = {**container.arrays, name: changed}
                write_container(output, "index", container.header, arrays)
            try:
                found = jetools.load(tmp_path / "changed").search(QUERIES, like="d9")
                assert all(np.isfinite(match.score) for match in found)
            except JetoolsError:
                refused += 1
    assert refused > len(container.arrays)


def test_the_commands_read_pipes_and_tables_of_queries(jetools, tmp_path):
    write_wemap(tmp_path / "model.bin", MODEL.trained)
    (tmp_path / "q.txt").write_text(f"\ufeff{WORDS[2]}\r\n\r\n", "utf-8")
    (tmp_path / "q.csv").write_text(f"id,query\nq1,{WORDS[1]}\n", "utf-8")
    (tmp_path / "q.jsonl").write_text(json.dumps({"_id": "1", "text": WORDS[2]}), "utf-8")
    corpus = write_corpus(tmp_path / "c.jsonl", [*WORDS[:3], WORDS[0]]).read_bytes()
    made = jetools("index", "--model", "model.bin", "-o", "index", input=corpus)
    assert "indexed 4 documents" in made.stderr
    asked = [f"--queries=q.{end}" for end in ("txt", "csv", "jsonl")]
    piped = (tmp_path / "index").read_bytes()
    done = jetools("search", "-", *asked, "--like", "d0", "--top", 1, "--json", input=piped)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    wanted = [(WORDS[2], "d2"), (WORDS[1], "d1"), (WORDS[2], "d2"), ("d0", "d3")]
    assert [(row["query"], row["document"]) for row in rows] == wanted
    assert [round(row["similarity"], 2) for row in rows] == [1, 1, 1, 1]
