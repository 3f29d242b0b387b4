import json
import math

import numpy as np
import pytest
import pytrec_eval

from jetools.api.evaluate import evaluate
from jetools.api.search import search
from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.trec import read_collections
from jetools.evaluation.settings import RetrievalTask
from jetools.runtime.errors import JetoolsError
from tests.evaluation.downstream_data import (
    KINDS,
    WORDS_OF,
    planted_model,
    values,
    write_files,
    write_model,
)


def collection(folder, documents, queries, judgements):
    files = {
        "a": "".join(f"<DOC>\n<DOCNO>{n}</DOCNO>\n{t}\n</DOC>\n" for n, t in documents.items()),
        "b": "".join(
            f"<top>\n<num>{n}</num><title>{t}</title>\n</top>\n" for n, t in queries.items()
        ),
        "c": "".join(f"{topic} 0 {document} {grade}\n" for topic, document, grade in judgements),
    }
    return write_files(folder / "collection", files)


@pytest.fixture
def planted(tmp_path):
    """A query's one word is in few of the documents of its kind, which are all relevant."""
    generator = np.random.default_rng(0)
    documents = {f"d{n}": " ".join(generator.choice(WORDS_OF[KINDS[n % 3]], 4)) for n in range(60)}
    queries = {n: WORDS_OF[KINDS[n % 3]][n] for n in range(1, 16)}
    judged = [(q, f"d{d}", 1) for q in queries for d in range(60) if d % 3 == q % 3]
    return collection(tmp_path, documents, queries, judged)


def test_map_and_ndcg_of_a_case_worked_on_paper(tmp_path):
    # BM25 ranks d1, d2, d3 for the first query and misses d4; the second finds nothing.
    documents = {
        "d1": "filler0 " * 3,
        "d2": "filler0 filler0 x",
        "d3": "filler0 x x",
        "d4": "x x x",
    }
    judged = [(1, "d1", 1), (1, "d2", 0), (1, "d3", 2), (1, "d4", 1), (2, "d1", 1)]
    data = collection(tmp_path, documents, {1: "The Filler0", 2: "absent"}, judged)
    scores = evaluate(RetrievalTask(weight=0), planted_model(), data)
    ideal = 2 + 1 / math.log2(3) + 1 / 2
    wanted = {"map": (1 / 1 + 2 / 3) / 3 / 2, "ndcg": (1 + 2 / 2) / ideal / 2}
    wanted["ndcg@10"] = wanted["ndcg"]
    assert values(scores, "bm25") == pytest.approx(wanted)
    assert (scores[0].covered, scores[0].total) == (1, 2)


def test_an_empty_query_and_an_empty_document_score_nothing(tmp_path):
    queries, judged = {1: "filler0", 2: "the", 3: ""}, [(topic, "d", 1) for topic in (1, 2, 3)]
    data = collection(tmp_path, {"d": "filler0", "e": ""}, queries, judged)
    scores = evaluate(RetrievalTask(weight=0.5), planted_model(), data)
    assert values(scores, "bm25")["map"] == pytest.approx(1 / 3)
    # By its spelling, any word has a vector, and so finds the only document that has one.
    assert values(scores)["map"] == pytest.approx(2 / 3)


def test_vectors_find_what_bm25_misses(planted):
    scores = evaluate(RetrievalTask(weight=1), planted_model(), planted)
    assert values(scores)["map"] > 0.9 > 0.3 > values(scores, "bm25")["map"]
    assert scores[0].total == 15


def test_the_run_file_gets_the_same_scores_from_trec_eval(jetools, tmp_path, planted):
    model = write_model(tmp_path / "vectors.txt", planted_model(informed=False))
    files = [planted / name for name in "cab"]
    output = jetools("eval", "retrieval", model, *files, "--weight", 0.5, "--run", "run", "--json")
    with open(planted / "c") as qrels, open(tmp_path / "run") as run:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"map", "ndcg"})
        queries = judge.evaluate(pytrec_eval.parse_run(run)).values()
    assert len(queries) == 15
    for row in map(json.loads, output.stdout.splitlines()[:2]):
        assert row["value"] == pytest.approx(np.mean([query[row["metric"]] for query in queries]))


def test_judgements_by_position_are_never_scored_unasked(tmp_path):
    judged = [(topic, "d", 1) for topic in (1, 2, 3)]
    data = [collection(tmp_path, {"d": "x"}, {1: "one", 2: "two", 4: "three"}, judged)]
    with pytest.raises(JetoolsError, match=r"1 of its 3 topics match no .* --query-ids position"):
        read_collections(data, TextOptions())
    assert read_collections(data, TextOptions(), "position")[0].queries["3"] == "three"
    assert list(read_collections(data, TextOptions(), "num")[0].queries) == ["1", "2", "4"]


def test_trecs_own_layout(tmp_path):
    files = {
        "docs/1": "<DOC>\n<DOCNO> W-1 </DOCNO>\n<DOCHDR>\nhttp://a\n</DOCHDR>\n"
        "<html><script>hidden</script><p class=x>R&amp;D, 1 < 2</p></DOC>",
        "topics": "<top>\r\n<num> Number: 051\r\n<title> Topic: air bus\r\n<desc> More\r\n</top>",
        "qrels": "51 0  W-1 3\r\n",
    }
    (found,) = read_collections([write_files(tmp_path, files)], TextOptions())
    assert found.documents["W-1"].split() == ["R&D,", "1", "<", "2"]
    assert found.queries["51"].split() == ["air", "bus"]
    assert found.judgements == {"51": {"W-1": 3}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", "<DOC><DOCNO>d</DOCNO></DOC>\n<DOC><DOCNO>e</DOCNO>cut", "line 2: <doc> is never"),
        ("a", "<DOC><DOCNO>d</DOCNO></DOC>\n" * 2, "line 2: document d is there twice"),
        ("a", "<DOC>text</DOC>", "line 1: this document has no <DOCNO>"),
        ("a", "<DOC><DOCNO>other</DOCNO></DOC>", "not in the collection"),
        ("b", "<top><num>7</num><title>x</title></top>", "match no query"),
        ("b", "<top><num>1</num></top>", "line 1: this topic needs"),
        ("b", "1 0 d 1", "has no topics"),
        ("c", "1 0 d 1\n1 0 d\n", "line 2: expected"),
        ("c", "1 0 d 1\n1 0 d 0\n", "line 2: .* another grade"),
        ("c", "some notes", "holds none of"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    data = write_files(collection(tmp_path, {"d": "x"}, {1: "x"}, [(1, "d", 1)]), {name: content})
    with pytest.raises(JetoolsError, match=message):
        read_collections([data], TextOptions())


def test_the_run_file_never_replaces_an_input(tmp_path, planted):
    model, other = (write_model(tmp_path / name, planted_model()) for name in "mo")
    (tmp_path / "link").symlink_to(planted / "a")
    for run in (model, other, planted / "c", tmp_path / "link"):
        before = run.read_bytes()
        with pytest.raises(JetoolsError, match="would replace an input"):
            evaluate(RetrievalTask(run=run), model, planted, against=other)
        assert run.read_bytes() == before


def test_negative_grades_are_not_relevant(tmp_path):
    documents, queries = {"d1": "filler0 filler0", "d2": "filler0 x"}, {1: "filler0", 2: "filler0"}
    judged = [(1, "d1", -2), (1, "d2", 1), (2, "d1", -1), (2, "d2", -2)]
    data = collection(tmp_path, documents, queries, judged)
    scores = evaluate(RetrievalTask(weight=0), planted_model(), data)
    ndcg = 1 / math.log2(3) / 2
    assert values(scores) == pytest.approx({"map": 1 / 2 / 2, "ndcg": ndcg, "ndcg@10": ndcg})
    collection(tmp_path, documents, queries, [(1, "d1", 999_999_999)])
    with pytest.raises(JetoolsError, match="grade of 999,999,999, above the limit"):
        evaluate(RetrievalTask(weight=0), planted_model(), data)


def test_the_ranking_is_that_of_search(tmp_path, planted):
    (found,) = read_collections([planted], TextOptions())
    rows = (json.dumps({"id": name, "text": text}) for name, text in found.documents.items())
    (tmp_path / "corpus.jsonl").write_text("\n".join(rows))
    matches = search(planted_model(), tmp_path / "corpus.jsonl", found.queries["4"], top=1000)
    evaluate(RetrievalTask(run=tmp_path / "run"), planted_model(), planted)
    with open(tmp_path / "run") as run:
        scored = pytrec_eval.parse_run(run)["4"]
    assert scored == pytest.approx({match.document: match.score for match in matches})
