import json
import shutil

import numpy as np
import pytest

import jetools
from jetools.report import lexicon, word_map
from tests.report.pages import HOSTILE, Page


@pytest.fixture
def report(tmp_path, without_tsne):
    def make(model, **options):
        jetools.write_report(model, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return make


@pytest.mark.parametrize("changes", [{}, {"topics": 3, "tied": False, "init": "random"}])
def test_senses_are_those_of_the_neighbors_command(report, folder, train, changes):
    model = jetools.load(train(**changes) if changes else folder / "ste.bin")
    data = report(model).data
    assert data["words"] == model.words
    for word, listed in zip(model.words, data["senses"], strict=True):
        for (topics, share, near, cosines), sense in zip(listed, model.senses(word), strict=True):
            assert (topics, share) == (sense.topics, round(100 * sense.share))
            assert cosines == pytest.approx([100 * c for _, c in sense.neighbors], abs=0.501)
            # The last place may be a tie, to rounding.
            assert {model.words[w] for w in near[:-1]} <= set(dict(sense.neighbors))


def test_neighbors_in_a_large_table_match_brute_force(report, table_model):
    rows = np.random.default_rng(0).normal(size=(700, 6))
    data = report(table_model({f"w{n}": row for n, row in enumerate(rows)})).data
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    expected = np.argsort(-units @ units.T, axis=1)[:, 1:11]
    assert [senses[0][2] for senses in data["senses"]] == expected.tolist()
    assert [point[0] for point in data["map"]["points"]] == list(range(500))


def test_the_planted_homonym_is_the_most_ambiguous(report, folder):
    data = report(folder / "ste.bin").data
    assert data["words"][data["ambiguous"][0]] == "bank"


def test_quotations_come_from_the_named_documents(report, folder):
    corpus = folder / "corpus.jsonl"
    texts = {r["id"]: r["text"] for r in map(json.loads, corpus.read_text().splitlines())}
    topics = report(folder / "ste.bin", corpus=corpus).data["topics"]
    for topic, described in zip(topics, jetools.topics(folder / "ste.bin"), strict=True):
        assert [name for name, _ in topic["documents"]] == described.documents[:3]
        for name, parts in topic["documents"]:
            assert len(parts) > 2
            assert "".join(parts).strip("… ") in texts[name]


def test_another_corpus_is_not_quoted(report, folder, tmp_path, caplog):
    (tmp_path / "other.txt").write_text("the river bank\n")
    topics = report(folder / "ste.bin", corpus=tmp_path / "other.txt").data["topics"]
    assert "12 typical documents of 12 could not be found" in caplog.text
    assert not any(parts for topic in topics for _, parts in topic["documents"])


def test_users_text_adds_no_markup_and_nothing_is_fetched(report, folder, tmp_path):
    named = shutil.copy(folder / "ste.bin", tmp_path / HOSTILE[2])
    page = report(named, corpus=folder / "corpus.jsonl")
    assert set(HOSTILE) <= set(page.data["words"])
    assert page.data["title"] == HOSTILE[2]
    tags = [tag for tag, _ in page.tags]
    assert (tags.count("script"), tags.count("b")) == (2, 0)
    assert {a.get(key) for _, a in page.tags for key in ("src", "href")} == {None, "data:,"}
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()


def test_wemap_shows_variances_and_training(report, small_wemap):
    path, model = small_wemap
    data = report(path).data
    assert data["topics"] is None
    assert data["variances"]["counts"] == model.vocabulary.counts.tolist()
    assert data["variances"]["values"] == pytest.approx(model.variances, rel=1e-3)
    assert data["training"]["losses"] == [[1, 0.5], [2, 0.25]]
    assert ["dim", "3"] in data["training"]["settings"]


@pytest.mark.parametrize("limit", ["MAX_WORDS", "MAX_SPELLING_BYTES", "MAX_SENSES", "MAX_VECTORS"])
def test_a_large_model_is_cut_to_its_frequent_words(report, folder, monkeypatch, limit):
    monkeypatch.setattr(lexicon, limit, 50)
    data = report(folder / "ste.bin").data
    assert 1 < len(data["words"]) == len(data["senses"]) <= 50
    assert max(w for senses in data["senses"] for s in senses for w in s[2]) < len(data["words"])


def test_a_crowded_map_keeps_every_word(report, folder, monkeypatch):
    size = len(jetools.load(folder / "ste.bin"))
    monkeypatch.setattr(word_map, "MAX_POINTS", size + 3)
    drawn = report(folder / "ste.bin").data["map"]
    assert drawn["pairs"] > len(drawn["points"]) == size + 3
    assert {point[0] for point in drawn["points"]} == set(range(size))


def test_without_the_extra_the_report_says_what_it_lacks(report, folder, caplog):
    assert report(folder / "ste.bin").data["map"]["lacksExtra"]
    assert "lacks the t-SNE map" in caplog.text and ".[report]" in caplog.text


@pytest.mark.parametrize("rows", [[[1]], [[1, 0], [0, 1]], [[0, 0]] * 12, [[1, 2]] * 12])
def test_degenerate_vectors(tmp_path, table_model, rows):
    jetools.write_report(table_model(dict(zip("abcdefghijkl", rows))), tmp_path / "r.html")  # noqa: B905
    assert len(Page(tmp_path / "r.html").data["map"]["points"]) == len(rows)


def test_tsne_keeps_planted_topics_together(folder, tmp_path):
    jetools.write_report(folder / "ste.bin", tmp_path / "report.html")
    data = Page(tmp_path / "report.html").data
    assert data["map"]["method"] == "tsne"
    points = [p for p in data["map"]["points"] if data["words"][p[0]][2:3] == "w"]
    sources = np.array([data["words"][p[0]][1] for p in points])
    places = np.array(points)[:, 3:]
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1:6]
    assert (sources[nearest] == sources[:, None]).mean() > 0.9


def test_the_command(jetools, small_wemap, tmp_path):
    assert "wrote report.html" in jetools("report", "wemap.bin").stderr
    page = (tmp_path / "report.html").read_bytes()
    assert jetools("report", "wemap.bin", "-o", "-").stdout == page
    assert "replace an input" in jetools("report", "wemap.bin", "-o", "wemap.bin", status=2).stderr
    assert "--corpus before" in jetools("report", "wemap.bin", "a.txt", status=2).stderr
    assert "STE" in jetools("report", "wemap.bin", "--corpus", "a", "b", status=1).stderr
    assert (tmp_path / "report.html").read_bytes() == page
