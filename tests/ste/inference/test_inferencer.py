import csv
import dataclasses
import io
import json

import numpy as np
import pytest

from jetools.api.infer import infer
from jetools.api.topics import topics
from jetools.runtime.resources import Resources
from jetools.senses.drift import DriftFreeSenses
from jetools.ste.core.parameters import TopicVectors, WordTopics
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import WordUsage
from jetools.ste.inference import inferencer as inference
from jetools.ste.inference.document_vectors import DocumentVectors
from jetools.ste.inference.inferencer import Inferencer
from tests.ste import planted


def learned_topics(path):
    """The model's number for each planted topic."""
    return {planted.planted_topic(topic.words): topic.topic for topic in topics(path, top=5)}


def json_rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("variant", ["same", "diff"])
def test_unseen_documents_and_their_tokens_get_the_planted_topic(train, folder, variant):
    path = train(variant=variant)
    learned, senses = learned_topics(path), []
    for number, result in enumerate(infer(path, [folder / "unseen.txt"], tokens=True)):
        assert result.topics.argmax() == learned[number % 4]
        assert result.topics.sum() == pytest.approx(1)
        senses += [topic == learned[number % 4] for word, topic in result.tokens if word == "bank"]
    assert len(senses) > 50 and all(senses)


def test_one_document_can_use_both_senses(folder):
    random, learned = np.random.default_rng(5), learned_topics(folder / "ste.bin")
    halves = [planted.document(topic, random, phrases=60) for topic in (0, 1)]
    (result,) = infer(folder / "ste.bin", [halves[0] + halves[1]], tokens=True)
    expected = [learned[topic] for topic in (0, 1) for word in halves[topic] if word == "bank"]
    assert [topic for word, topic in result.tokens if word == "bank"] == expected
    assert min(result.topics[learned[0]], result.topics[learned[1]]) > 0.3


@pytest.mark.parametrize("kind", ["mean", "per-topic"])
def test_a_result_depends_on_neither_neighbours_nor_threads(folder, kind):
    texts = [line.split() for line in (folder / "unseen.txt").read_text().splitlines()]

    def results(corpus, threads):
        options = {"tokens": True, "vector_kind": kind, "resources": Resources(threads)}
        found = infer(folder / "ste.bin", corpus, **options)
        return [(r.topics.tobytes(), r.tokens, r.vector.tobytes()) for r in found]

    together = results(texts, 3)
    assert results(texts[::-1], 1) == together[::-1]
    assert results(texts[7:8], 1) == together[7:8]


def test_document_vectors_follow_equation_17(model, monkeypatch):
    monkeypatch.setattr(inference, "TOKENS_AT_ONCE", 16)
    random, inferencer = np.random.default_rng(3), Inferencer(model)
    tokens = planted.document(0, random, 10) + planted.document(1, random, 10)
    ids = np.array([model.vocabulary.ids[token] for token in tokens])
    counts = np.bincount(ids)[ids]
    idf = np.log((model.document_count + 1) / (model.document_frequencies[ids] + 0.5))
    senses = np.array([model.vectors.rows(model.vectors.input, [w] * 4, range(4)) for w in ids])
    vectors = np.einsum("tz,tzk->tk", inferencer.token_posteriors(ids), senses)
    expected = np.average(vectors, axis=0, weights=(1 + np.log(counts)) * idf / counts)
    np.testing.assert_allclose(
        DocumentVectors(inferencer)(Spans.whole(ids))[0], expected, atol=1e-5
    )


def test_the_command_gives_a_row_for_every_document(jetools, folder, model, tmp_path):
    documents = [("a\tb", "river bank shore"), ("empty", ""), ("é", "unheard of"), ("d", "zzz")]
    lines = "".join(json.dumps({"key": key, "text": text}) + "\n" for key, text in documents)
    (tmp_path / "new.jsonl").write_text(lines)
    command = ["infer", folder / "ste.bin", "new.jsonl", "--id-field", "key", "--tokens"]
    result = jetools(*command, "--json", "--vectors", "v.npy", "--text-field", "text")
    rows, vectors = json_rows(result), np.load(tmp_path / "v.npy")
    assert [row["document"] for row in rows] == [key for key, _ in documents]
    assert [[word for word, _ in row["tokens"]] for row in rows] == [
        ["river", "bank", "shore"],
        [],
        ["of"],
        [],
    ]
    assert rows[1]["topics"] == rows[3]["topics"] == pytest.approx(model.topic_shares, abs=1e-6)
    assert "2 documents with no known word" in result.stderr
    assert vectors.shape == (4, 24) and vectors.any(axis=1).tolist() == [True, False, True, False]
    table = jetools(*command, "--text-field", "text").stdout.decode().splitlines()
    assert [line.count("\t") for line in table] == [2] * 4


def test_topics_predict_unseen_text_better_than_skip_gram(jetools, train, folder):
    command = ["eval", "heldout", folder / "ste.bin", folder / "unseen.txt", "--against"]
    (row,) = json_rows(jetools(*command, train(topics=1), "--json"))
    assert (row["covered"], row["total"]) == (80, 80)
    assert row["difference_low"] > 0
    assert "same vocabulary" in jetools(*command, train(window=2, epochs=1), status=1).stderr


def test_a_drift_shared_by_a_topics_words_is_removed_and_a_words_own_move_is_kept(model):
    random, size, dim = np.random.default_rng(0), 3000, 8
    index = WordTopics.complete(size, 4)
    vectors = TopicVectors.zeros(size, dim, 4).with_offsets(index)
    shared = vectors.input.shared[:, :dim] = random.normal(size=(size, dim))
    offsets = np.einsum("wi,zij->wzj", shared, random.normal(0, 0.2, (4, dim, dim)))
    offsets += random.normal(size=(4, dim))
    offsets[7, :2, 0] += [5, -5]
    vectors.input.offsets[:, :dim] = (offsets - offsets.mean(1, keepdims=True)).reshape(-1, dim)
    usage = WordUsage(index, np.full(len(index), 1000, np.float32))
    senses = DriftFreeSenses(dataclasses.replace(model, vectors=vectors, usage=usage))
    np.testing.assert_allclose(senses(3), [shared[3]] * 4, atol=0.05)
    np.testing.assert_allclose((senses(7) - shared[7])[:, 0], [3, -3, 0, 0], atol=0.05)


def test_per_topic_sums_put_a_document_into_its_topics_block(folder, model):
    learned, inferencer = learned_topics(folder / "ste.bin"), Inferencer(model)
    for topic in range(4):
        ids = [model.vocabulary.ids[f"{part}{topic}"] for part in ("first", "last")]
        blocks = DocumentVectors(inferencer, "per-topic")(Spans.whole(ids)).reshape(4, -1)
        assert np.linalg.norm(blocks[learned[topic]]) == pytest.approx(1, abs=0.02)


def test_the_published_model_is_folded_in_by_its_vectors_alone(folder, model):
    published = dataclasses.replace(
        model,
        settings=dataclasses.replace(model.settings, published=True),
        usage=WordUsage(model.usage.pairs, np.ones_like(model.usage.counts)),
    )
    learned, random = learned_topics(folder / "ste.bin"), np.random.default_rng(1)
    for topic in range(4):
        ids = [model.vocabulary.ids[token] for token in planted.document(topic, random)]
        assert Inferencer(published).mixture(ids).argmax() == learned[topic]


@pytest.mark.parametrize("name", ["plain", 'a,"b"\nc', "é\u2028\\", "=1+1", ""])
def test_every_format_gives_the_same_names_and_shares(jetools, folder, tmp_path, name):
    rows = [{"id": "first", "note": name, "text": "of"}, {"id": name or "x", "text": "t0w1 t0w2"}]
    (tmp_path / "new.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = ["infer", folder / "ste.bin", "new.jsonl", "--keep-field", "note", "--unassigned"]
    expected = list(infer(folder / "ste.bin", tmp_path / "new.jsonl", unassigned=True))
    assert [row.unassigned for row in expected] == pytest.approx([1, 0], abs=0.02)
    shares = [[*row.topics, row.unassigned] for row in expected]
    objects = [json.loads(line) for line in jetools(*command, "--json").stdout.split(b"\n")[:-1]]
    assert [(o["document"], o["note"]) for o in objects] == [
        ("first", name or None),
        (name or "x", None),
    ]
    np.testing.assert_allclose(
        [[*o["topics"], o["unassigned"]] for o in objects], shares, atol=1e-6
    )
    table = jetools(*command, "--format", "csv").stdout.decode()
    header, *cells = csv.reader(io.StringIO(table, newline=""))
    assert (header[-1], cells[0][1].lstrip("'")) == ("unassigned", name)
    np.testing.assert_allclose([list(map(float, row[2:])) for row in cells], shares, atol=1e-6)
    lines = [line.split("\t") for line in jetools(*command).stdout.decode().splitlines()]
    assert lines[0][2:] == ["", "unassigned:1.000"]
    assert lines[1][2] == f"{expected[1].topics.argmax()}:{expected[1].topics.max():.3f}"
