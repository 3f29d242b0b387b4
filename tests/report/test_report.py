import json
import shutil

import numpy as np
import pytest

import jetools
from jetools.api.report import check_report_options
from jetools.report import content, document_map, lexicon, word_map
from tests.report.pages import HOSTILE, Page
from tests.ste import planted


@pytest.fixture
def report(tmp_path):
    def make(model, **options):
        jetools.write_report(model, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return make


@pytest.mark.parametrize("changes", [{}, {"topics": 3, "tied": False}])
def test_senses_are_those_of_the_neighbors_command(report, folder, train, changes):
    model = jetools.load(train(**changes) if changes else folder / "ste.bin")
    data = report(model).data
    assert data["words"] == model.words
    for word, listed in zip(model.words, data["senses"], strict=True):
        for row, sense in zip(listed, model.senses(word), strict=True):
            topics, share, near, cosines, *uses = row
            assert (topics, share) == (sense.topics, round(100 * sense.share))
            assert uses == [sense.count, sense.judged]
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


def test_the_planted_homonym_is_the_most_ambiguous_given_enough_text(report, folder, monkeypatch):
    data = report(folder / "ste.bin").data
    assert data["words"][data["ambiguous"][0]] == "bank"
    monkeypatch.undo()
    assert report(folder / "ste.bin").data["ambiguous"] == []


def test_wemap_shows_its_senses_too(report, folder):
    model = jetools.train_wemap(
        folder / "corpus.jsonl", vocab=folder / "vocab.bin", dim=24, senses=True
    )
    data = report(model).data
    assert data["words"][data["ambiguous"][0]] == "bank"
    listed = data["senses"][data["ambiguous"][0]]
    assert [row[4] for row in listed] == [sense.count for sense in model.senses("bank")]


def test_quotations_come_from_the_named_documents(report, folder):
    corpus = folder / "corpus.jsonl"
    texts = {r["id"]: r["text"] for r in map(json.loads, corpus.read_text().splitlines())}
    topics = report(folder / "ste.bin", corpus=corpus).data["topics"]
    for topic, described in zip(topics, jetools.topics(folder / "ste.bin"), strict=True):
        assert [name for name, *_ in topic["documents"]] == described.documents[:3]
        for name, parts, _ in topic["documents"]:
            assert len(parts) > 2
            assert "".join(parts).strip("… ") in texts[name]


def test_another_corpus_is_not_quoted(report, folder, tmp_path, caplog):
    (tmp_path / "other.txt").write_text("the river bank\n")
    topics = report(folder / "ste.bin", corpus=tmp_path / "other.txt").data["topics"]
    assert "12 typical documents of 12 could not be found" in caplog.text
    assert not any(parts for topic in topics for _, parts, _ in topic["documents"])


def test_users_text_adds_no_markup_and_nothing_is_fetched(report, folder, tmp_path):
    named = shutil.copy(folder / "ste.bin", tmp_path / HOSTILE[2])
    assert report(named).data["title"] == HOSTILE[2]
    page = report(named, corpus=folder / "corpus.jsonl", title=HOSTILE[0], labels={0: HOSTILE[1]})
    assert set(HOSTILE) <= set(page.data["words"])
    assert page.data["title"] == HOSTILE[0]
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


@pytest.mark.parametrize("limit", ["MAX_WORDS", "MAX_CHARACTERS", "MAX_SENSES", "MAX_VECTORS"])
def test_a_large_model_is_cut_to_its_frequent_words(report, folder, monkeypatch, limit):
    monkeypatch.setattr(lexicon, limit, 50)
    data = report(folder / "ste.bin").data
    assert 1 < len(data["senses"]) <= 50 < len(data["words"]) == len(data["wordTopics"])
    assert max(w for senses in data["senses"] for s in senses for w in s[2]) < len(data["senses"])


def test_words_are_dropped_until_the_page_fits(report, folder, monkeypatch):
    options = {"corpus": folder / "corpus.jsonl", "by": "side"}
    page = report(folder / "ste.bin", **options)
    whole, limit = page.data, page.size - 10_000
    monkeypatch.setattr(content, "MAX_DATA_BYTES", limit)
    monkeypatch.setattr(content, "MAP_WORDS", 10)
    page = report(folder / "ste.bin", **options)
    data = page.data
    assert page.size <= limit and 10 < len(data["words"]) < len(whole["words"])
    mentioned = [w for senses in data["senses"] for s in senses for w in s[2]]
    mentioned += [
        w for row in data["changes"]["words"] for near in [row[:1], *row[4]] for w in near
    ]
    assert max(mentioned) < len(data["words"])


def test_the_page_agrees_with_the_commands(report, folder):
    model, corpus = jetools.load(folder / "ste.bin"), folder / "corpus.jsonl"
    labels = {0: "Both", 2: "Both", 3: None}
    data = report(model, corpus=corpus, by=["side", "year"], bin=5, labels=labels).data
    described = jetools.topics(model, labels=labels, corpus=corpus)
    for card, topic in zip(data["topics"], described, strict=True):
        terms = [card["terms"][index] for index in card["rankings"][data["slider"]["start"]]]
        assert [word for word, _, _ in terms] == topic.words
        assert [weight for _, weight, _ in terms] == pytest.approx(topic.weights, rel=1e-3)
        assert (card["label"], card["coherence"]) == (topic.label, topic.coherence)
        # By lift alone, the words are those with most of their uses in the topic.
        parts = [card["terms"][index][2] for index in card["rankings"][0]]
        assert parts == sorted((part for _, _, part in card["terms"]), reverse=True)[:10]
    for chart, bin in zip(data["comparisons"], [None, 5], strict=True):
        rows = jetools.trends(model, corpus, by=chart["field"], bin=bin, labels=labels)
        for topic, *drawn, _ in chart["series"]:
            expected = [(r.share, r.low, r.high) for r in rows if r.topic == topic]
            np.testing.assert_allclose(np.transpose(drawn), expected, atol=1e-5)
    inferred = [r.topics[:2] for r in jetools.infer(model, corpus, labels=labels, unassigned=True)]
    mapped = np.reshape(data["documentMap"]["shares"], (400, 2))
    np.testing.assert_allclose(mapped / 1e4, inferred, atol=1e-4)
    overall = [card["share"] for card in data["topics"]]
    np.testing.assert_allclose(overall, np.mean(inferred, axis=0), atol=1e-4)
    changed = jetools.trends(model, corpus, by="year", bin=5, changed=5)
    assert [data["words"][row[0]] for row in data["changes"]["words"][:5]] == [
        c.word for c in changed
    ]
    assert {point[1] for point in data["map"]["points"]} == {0, 1}
    assert {topic for pairs in data["wordTopics"] for topic, _ in pairs} == {0, 1}


def test_the_tree_joins_the_topics_that_share_a_word_first(report, folder):
    data = report(folder / "ste.bin").data
    with_bank = [topic for topic, _ in data["wordTopics"][data["words"].index("bank")][:2]]

    def joins(node):
        return [node, *joins(node[1]), *joins(node[2])] if isinstance(node, list) else []

    assert sorted(min(joins(data["tree"]), key=lambda node: node[0])[1:]) == sorted(with_bank)


def test_a_large_corpus_is_sampled_evenly(report, folder, monkeypatch):
    monkeypatch.setattr(document_map, "MAX_DOCUMENTS", 100)
    drawn = report(folder / "ste.bin", corpus=folder / "corpus.jsonl").data["documentMap"]
    numbers = [int(point[0].partition("<")[0]) for point in drawn["points"]]
    assert (drawn["total"], len(set(numbers))) == (400, 100)
    assert np.histogram(numbers, 4, (0, 400))[0].min() > 12


def test_options_are_checked_without_a_model(folder):
    corpus = folder / "corpus.jsonl"
    check_report_options(corpus, topics=4, by=["side", "year"], bin=5, labels={3: "Last"})
    with pytest.raises(jetools.JetoolsError, match="--bin needs a field of numbers or dates"):
        check_report_options(corpus, topics=4, by="side", bin=5)
    with pytest.raises(jetools.JetoolsError, match="labels must map topics from 0 to 2"):
        check_report_options(corpus, topics=3, labels={3: "Last"})
    with pytest.raises(jetools.JetoolsError, match="yaer"):
        check_report_options(corpus, topics=4, by="yaer")


def test_a_crowded_map_keeps_every_word(report, folder, monkeypatch):
    size = len(jetools.load(folder / "ste.bin"))
    monkeypatch.setattr(word_map, "MAX_POINTS", size)
    drawn = report(folder / "ste.bin").data["map"]
    assert drawn["senses"] > len(drawn["points"]) == size
    assert {point[0] for point in drawn["points"]} == set(range(size))


def test_the_map_shows_how_each_document_starts(report, folder, monkeypatch):
    """The blocks are shorter than a document, and the threads read ahead."""
    monkeypatch.setattr("jetools.corpus.reading.blocks.BLOCK_BYTES", 600)
    monkeypatch.setattr(document_map, "MAX_DOCUMENTS", 100)
    corpus = folder / "corpus.jsonl"
    texts = {r["id"]: r["text"] for r in map(json.loads, corpus.read_text().splitlines())}
    page = report(folder / "ste.bin", corpus=corpus, resources=jetools.Resources(threads=3))
    for name, opening, *_ in page.data["documentMap"]["points"]:
        assert (texts[name] + " ").startswith(opening.removesuffix(" …") + " ")
        assert opening == texts[name] or (opening.endswith("…") and len(opening) > 300)
    assert (
        report(folder / "ste.bin", corpus=corpus, resources=jetools.Resources(threads=1)).data
        == page.data
    )


def test_private_text_gets_out_only_in_quotations(tmp_path):
    random, corpus = np.random.default_rng(0), tmp_path / "letters.csv"
    secrets = ["jane@clinic.example", "https://files.example/?key=k123", "www.home.example"]
    rows = [
        f"patient{n},day{n % 2},{' '.join(planted.document(n % 2, random))} {secrets[n % 3]}"
        for n in range(200)
    ]
    corpus.write_text("\n".join(["id,day,text", *rows]))
    ste = jetools.train_ste(corpus, settings=jetools.SteSettings(topics=2, dim=8, epochs=2))
    wemap = jetools.train_wemap(corpus, settings=jetools.WemapSettings(dim=8))
    assert set(secrets) <= set(ste.words)

    def found(model, **options):
        jetools.write_report(model, tmp_path / "page.html", **options)
        page = (tmp_path / "page.html").read_text()
        passages = [" ".join(row.split()[1:9]) for row in rows]
        return [any(text in page for text in texts) for texts in (secrets, ["patient"], passages)]

    assert found(ste) == found(wemap) == [False] * 3
    assert found(ste, corpus=corpus, by="day", quotes=False) == [False] * 3
    assert found(ste, corpus=corpus, by="day")[1:] == [True] * 2


@pytest.mark.parametrize("rows", [[[1]], [[1, 0], [0, 1]], [[0, 0]] * 12, [[1, 2]] * 12])
def test_degenerate_vectors(tmp_path, table_model, rows):
    jetools.write_report(table_model(dict(zip("abcdefghijkl", rows))), tmp_path / "r.html")  # noqa: B905
    assert len(Page(tmp_path / "r.html").data["map"]["points"]) == len(rows)


def test_tsne_keeps_planted_topics_together(folder, tmp_path):
    jetools.write_report(folder / "ste.bin", tmp_path / "report.html")
    data = Page(tmp_path / "report.html").data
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
    assert "with --corpus" in jetools("report", "wemap.bin", "--by", "year", status=2).stderr
    assert "STE" in jetools("report", "wemap.bin", "--corpus", "a", "b", status=1).stderr
    assert (tmp_path / "report.html").read_bytes() == page


@pytest.mark.parametrize("kind", ["wemap", "ste"])
def test_an_updated_model_is_ranked_by_counts(report, folder, tmp_path, monkeypatch, kind):
    """The commonest word is new, so it has the last id. The model is given without its file."""
    random, old = np.random.default_rng(1), jetools.load(folder / f"{kind}.bin")
    corpus, vocab, path = (tmp_path / name for name in ("new.jsonl", "vocab.bin", "new.bin"))
    with open(corpus, "w") as file:
        for number in range(400):
            tokens = planted.document(number % planted.TOPICS, random)
            text = " newcomer ".join(tokens)
            print(json.dumps({"text": text, "side": "ab"[number % 2]}), file=file)
    jetools.vocab(corpus, vocab, settings=jetools.VocabSettings(extend=folder / f"{kind}.bin"))
    common = {"vocab": vocab, "init_from": folder / f"{kind}.bin"}
    if kind == "ste":
        jetools.train_ste(corpus, path, **common)
    else:
        jetools.train_wemap(None, path, corpus=corpus, **common)
    model = jetools.Model(jetools.load(path).trained, kind)
    assert model.words.index("newcomer") == len(old) == model.by_frequency[0]
    assert model.to_gensim().index_to_key[0] == "newcomer"

    monkeypatch.setattr(word_map, "MAP_WORDS", 5)
    options = {"corpus": corpus, "by": "side"} if kind == "ste" else {}
    data = report(model, **options).data
    assert data["words"][0] == "newcomer"
    assert data["counts"] == sorted(model.vocabulary.counts, reverse=True)
    assert {point[0] for point in data["map"]["points"]} == set(range(5))
    for rank, word in enumerate(data["words"][:20]):
        nearest = model.senses(word)[0].neighbors if model.ste else model.neighbors(word)
        assert data["words"][data["senses"][rank][0][2][0]] == nearest[0][0]
        if model.ste:
            topics = model.ste.word_topics(model.words.index(word))
            assert data["wordTopics"][rank][0][0] == topics.argmax()
    if model.ste:
        changed = jetools.trends(model, corpus, by="side", changed=1)[0].word
        assert data["words"][data["changes"]["words"][0][0]] == changed
        for rank, quoted in data["examples"].items():
            assert {line[1] for lines in quoted for line in lines} == {data["words"][int(rank)]}
    else:
        assert data["variances"]["words"][0] == "newcomer"
    monkeypatch.setattr(lexicon, "MAX_WORDS", 5)
    assert report(model).data["words"][0] == "newcomer"
