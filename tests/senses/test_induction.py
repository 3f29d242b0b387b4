import collections
import dataclasses
import json

import numpy as np
import pytest

import jetools as library
from tests.ste import planted
from tests.ste.conftest import SMALL
from tests.ste.training.test_trainer import topic_numbers


def split_words(path):
    model = library.load(path)
    return {word: n for word in model if (n := len(model.senses(word, 1))) > 1}


@pytest.mark.parametrize("topics", [4, 12, 30])
def test_only_the_planted_word_is_split_however_many_topics_there_are(train, topics):
    found = split_words(train(topics=topics))
    assert found.pop("bank") == 2
    # The rarer words also stray into the documents of other topics.
    assert not set(found) & {*planted.STOP_WORDS, "river", "loan", "first0", "last3"}
    assert len(found) <= 8


def test_two_meanings_inside_one_topic_separate(tmp_path):
    random = np.random.default_rng(0)

    def scene(kind):
        words = [f"s{kind}w{n}" for n in random.integers(12, size=24)]
        return [*words[:12], "crane" if kind < 2 else "plain", *words[12:]]

    texts = [scene(n % 6) for n in range(900)]
    library.vocab(texts, tmp_path / "vocab")
    settings = dataclasses.replace(SMALL, topics=1, senses=True)
    library.train_ste(texts, tmp_path / "model", vocab=tmp_path / "vocab", settings=settings)
    senses = library.load(tmp_path / "model").senses("crane", 3)
    assert [(sense.topics, sense.count) for sense in senses] == [([0], 150)] * 2
    assert sorted({word[:2] for word, _ in sense.neighbors} for sense in senses) in (
        [{"s0"}, {"s1"}],
        [{"s1"}, {"s0"}],
    )


def test_counts_are_true_and_agree_everywhere(folder, tmp_path):
    model, texts = library.load(folder / "ste.bin"), (folder / "train.txt").read_text().splitlines()
    truth = collections.Counter(
        n % 4 for n, t in enumerate(texts) for w in t.split() if w == "bank"
    )
    senses = model.senses("bank", 3)
    assert {planted.planted_topic(dict(s.neighbors)): s.count for s in senses} == truth
    assert [sense.share for sense in senses] == [s.count / truth.total() for s in senses]
    rows = library.infer(model, folder / "train.txt", senses=True)
    tagged = collections.Counter(sense for row in rows for w, sense in row.senses if w == "bank")
    assert tagged == {sense.sense: sense.count for sense in senses}
    library.export(
        model, tmp_path / "s.npz", settings=library.ExportSettings("npz", per_sense=True)
    )
    with np.load(tmp_path / "s.npz") as exported:
        counts = dict(zip(exported["words"].tolist(), exported["counts"].tolist(), strict=True))
    assert [counts["bank#s0"], counts["bank#s1"]] == [sense.count for sense in senses]


@pytest.mark.parametrize("stored", [True, False])
def test_a_context_picks_its_sense_with_a_confidence(train, stored):
    path = train(senses=stored)
    model, numbers = library.load(path), topic_numbers(path)
    for topic, words in planted.COMPANIONS.items():
        [sense] = model.senses("bank", 3, context=f"{' '.join(words)} bank t{topic}w0 t{topic}w1")
        assert sense.topics[0] == numbers[topic] and sense.confidence > 0.9
    [row] = library.infer(model, [["loan", "bank", "money", "t1w0", "t1w1"]], senses=True)
    assert dict(row.senses)["bank"] == sense.sense


def test_without_a_context_the_confidence_is_the_share(folder):
    [sense] = library.load(folder / "ste.bin").senses("bank", context="bank")
    assert sense.confidence == pytest.approx(sense.share, abs=0.05)


def test_the_command_quotes_lines_and_says_when_uses_are_too_few(jetools, folder, tmp_path):
    lines = ["loan money bank vault t1w0 t1w2.", "t0w0 t0w1 river bank shore reeds."]
    (tmp_path / "lines.txt").write_text(" ".join(line.replace(".", " .") for line in lines))
    asked = ["neighbors", folder / "ste.bin", "bank", "--top", 1]
    rows = map(json.loads, jetools(*asked, "--corpus", "lines.txt", "--json").stdout.splitlines())
    quoted = {planted.planted_topic([row["neighbor"]]): row["examples"] for row in rows}
    assert quoted == {1 - n: [line.replace(".", " .")] for n, line in enumerate(lines)}
    assert "too few" not in jetools(*asked).stderr
    planted.write(tmp_path / "few.txt", 16, seed=0)
    jetools("train-ste", "few.txt", "--vocab", folder / "vocab.bin", "--topics", 2, "-o", "few.bin")
    assert (
        "too few uses to tell senses apart: bank" in jetools("neighbors", "few.bin", "bank").stderr
    )
