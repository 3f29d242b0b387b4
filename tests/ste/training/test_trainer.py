import collections
import itertools
import logging
import os
import re
import signal
from unittest import mock

import numpy as np
import pytest

from jetools.api.infer import infer
from jetools.api.topics import topics
from jetools.api.training import train_ste
from jetools.api.vocab import vocab
from jetools.corpus.settings import VocabSettings
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime import planner, progress
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.runtime.memory import resident_size
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.senses.word_senses import sense_rule
from jetools.ste.settings import SteSettings
from jetools.ste.training import parts, token_store
from jetools.ste.training.trainer import Trainer
from jetools.train import ste_plan
from tests.ste import planted
from tests.ste.conftest import load_ste

ALGORITHM_1 = {
    "tied": False,
    "init": "random",
    "inner_iterations": 2,
    "prune": 0,
    "sample": 0,
    "shared_negatives": False,
    "dynamic_window": False,
}


def recovered(path):
    return sorted(str(planted.planted_topic(topic.words)) for topic in topics(path, top=8))


def topic_numbers(path):
    """The model's number for each planted topic."""
    return {planted.planted_topic(t.words): n for n, t in enumerate(topics(path, top=8))}


@pytest.mark.parametrize(
    "changes",
    [{}, {"variant": "diff"}, {"same_topic": 0.8}, {"tied": False}, {"deterministic": False}],
    ids=str,
)
def test_planted_topics_are_recovered_without_the_stop_words(train, changes):
    assert recovered(train(resources=Resources(threads=4), **changes)) == list("0123")


@pytest.mark.parametrize("variant", ["same", "diff"])
def test_algorithm_1_finds_every_topic_by_em_alone(train, variant):
    path = train(**ALGORITHM_1, variant=variant, epochs=30, window=2, dim=8, learning_rate=0.01)
    assert recovered(path) == list("0123")
    model = load_ste(path)
    assert len(model.vectors.index) == 4 * len(model.vocabulary)
    assert not model.vectors.input.shared.any()


@pytest.mark.parametrize("variant", ["same", "diff"])
def test_the_published_model_finds_every_topic_beside_a_text_of_one_word(folder, tmp_path, variant):
    text = tmp_path / "text.txt"
    text.write_text((folder / "train.txt").read_text() + "the " * 500)
    small = {"topics": 4, "dim": 8, "window": 3, "sample": 0.01, "epochs": 30, "threads": 1}
    model = train_ste(text, tmp_path / "m", published=True, variant=variant, **small).trained
    assert model.settings.published and not model.vectors.input.shared.any()
    assert model.document_count == 401 and np.abs(model.vectors.input.offsets).max() < 20
    found = [row.topics.argmax() for row in infer(tmp_path / "m", folder / "unseen.txt")]
    assert len(set(found[:4])) == 4 and found == found[:4] * 20


def test_the_published_model_cannot_be_tied(folder):
    with pytest.raises(UsageError, match="Drop --tied"):
        train_ste(folder / "train.txt", published=True, tied=True)


def test_the_papers_ranking_orders_all_frequent_pairs_of_two_words_by_their_products(folder):
    model = load_ste(folder / "ste.bin")
    words, pairs = model.vocabulary.words, {tuple(row[:2]) for row in model.bigrams.table.tolist()}
    assert any(first == second for first, second in pairs)
    for topic in topics(folder / "ste.bin", top=len(pairs), ranking="paper"):
        everywhere = np.arange(len(words)), np.full(len(words), topic.topic)
        inputs = model.vectors.rows(model.vectors.input, *everywhere)
        products = inputs @ model.vectors.rows(model.vectors.output, *everywhere).T
        scores = {f"{words[a]} {words[b]}": products[a, b] for a, b in pairs if a != b}
        assert sorted(topic.bigrams) == sorted(scores)
        assert np.diff([scores[bigram] for bigram in topic.bigrams]).max() < 1e-4


def test_topics_rank_their_planted_phrases_above_all_other_bigrams(folder):
    """Any two of "bank" and its companions are as much a phrase as "first0 last0" is."""
    for topic in topics(folder / "ste.bin", top=13):
        source = planted.planted_topic(topic.words[:3])
        group = {"bank", *planted.COMPANIONS.get(source, [])}
        others = [bigram for bigram in topic.bigrams if not group.issuperset(bigram.split())]
        # The score is blind to order, and a phrase said twice holds its words the other way round.
        assert sorted(others[:2]) == [f"first{source} last{source}", f"last{source} first{source}"]


def test_topics_name_their_documents(folder):
    for topic in topics(folder / "ste.bin", top=3):
        source = planted.planted_topic(topic.words)
        assert {(int(name.rpartition(":")[2]) - 1) % 4 for name in topic.documents} == {source}
        assert topic.share == pytest.approx(0.25, abs=0.04)


def test_counts_in_the_model_agree_with_brute_force(folder, model):
    lines = [line.split() for line in (folder / "train.txt").read_text().splitlines()]
    words = model.vocabulary.words
    frequencies = collections.Counter(word for line in lines for word in set(line))
    assert model.document_frequencies.tolist() == [frequencies[word] for word in words]
    np.testing.assert_allclose(model.usage.word_totals, model.vocabulary.counts, rtol=0.03)
    for top, counts in zip(model.cooccurrences.words, model.cooccurrences.counts, strict=True):
        present = np.array([[words[word] in line for line in lines] for word in top], int)
        assert np.array_equal(counts, present @ present.T)
    bigrams = collections.Counter(pair for line in lines for pair in itertools.pairwise(line))
    stored = collections.Counter()
    for first, second, _, count in model.bigrams.table:
        stored[words[first], words[second]] += count
    assert stored == {pair: count for pair, count in bigrams.items() if count > 5}


def test_two_planted_senses_are_separated(model):
    ids, table = model.vocabulary.ids, model.word_vectors()
    table = table / np.linalg.norm(table, axis=1, keepdims=True)
    table[ids["bank"]] = 0
    nearest = [
        [model.vocabulary.words[i] for i in np.argsort(-table @ sense.vector)[:5]]
        for sense in sense_rule(model).of_word(ids["bank"])
    ]
    assert sorted(map(planted.planted_topic, nearest)) == [0, 1]
    assert len(sense_rule(model).of_word(ids["river"])) == 1


def test_short_documents_give_topics(train, tmp_path):
    assert recovered(train(planted.write(tmp_path / "a.txt", 4000, 2, phrases=3))) == list("0123")


def test_one_line_is_split_with_a_warning_or_as_asked(train, tmp_path, caplog, monkeypatch):
    line = planted.write(tmp_path / "line.txt", 60, 2, phrases=150, separator=" ")
    assert load_ste(train(line, epochs=1, passages=False)).document_count > 4
    assert "only 1 document" in caplog.text and "--split-docs" in caplog.text
    monkeypatch.setattr(parts, "MAX_DOCUMENT_TOKENS", 5000)
    train(line, epochs=1, passages=False)
    assert "1 document of more than 5,000 words" in caplog.text
    caplog.clear()
    path = train(line)
    assert "--split-docs" not in caplog.text
    assert recovered(path) == list("0123")
    assert load_ste(path).usage.word_totals.sum() == pytest.approx(
        len(line.read_text().split()), rel=0.01
    )


def test_many_topics_store_few_offsets_and_none_is_empty(train):
    model = load_ste(train(topics=130, epochs=3))
    assert 0 < len(model.vectors.index) < 0.1 * 130 * len(model.vocabulary)
    assert model.topic_shares.min() > 0


def test_threads_and_spilling_change_no_deterministic_byte(train, monkeypatch):
    monkeypatch.setattr(token_store, "BLOCK_TOKENS", 5000)
    expected = train(resources=Resources(threads=1)).read_bytes()
    assert train(seed=1).read_bytes() != expected
    monkeypatch.setattr(planner, "plan_memory", lambda *_: Plan(threads=3, buffers=4000))
    assert train(resources=Resources(threads=3)).read_bytes() == expected


@pytest.mark.parametrize(
    "changes", [{}, {**ALGORITHM_1, "epochs": 1, "published": True}, {"topics": 1}], ids=str
)
def test_a_run_stopped_again_and_again_gives_the_same_bytes(train, tmp_path, monkeypatch, changes):
    monkeypatch.setattr(token_store, "BLOCK_TOKENS", 5000)
    positions, train_chunk = [], Trainer._train_chunk

    def counting(self, kernel, hot, chunk):
        positions.append(chunk.position)
        if stopping and len(positions) % 47 == 0:
            os.kill(os.getpid(), signal.SIGTERM)
        return train_chunk(self, kernel, hot, chunk)

    monkeypatch.setattr(Trainer, "_train_chunk", counting)
    stopping = False
    expected, unbroken = train(**changes).read_bytes(), positions.copy()
    positions.clear()
    stopping, stops = True, 0
    while not (tmp_path / "resumed.bin").exists():
        try:
            plan = Checkpointing(tmp_path / "run.ckpt", resume=True)
            train(name="resumed.bin", checkpointing=plan, **changes)
        except Stopped:
            stops += 1
    assert stops == len(unbroken) // 47 > 0
    assert positions == unbroken
    assert (tmp_path / "resumed.bin").read_bytes() == expected


def test_resume_refuses_other_options_and_other_text(train, folder, tmp_path):
    plan = Checkpointing(tmp_path / "run.ckpt", resume=True, interval=0.05)
    train(checkpointing=plan)
    with pytest.raises(JetoolsError, match="--window was 4 and is now 5; other corpus"):
        train(folder / "unseen.txt", checkpointing=plan, window=5)


@pytest.mark.parametrize("rate", [30, 1e20])
def test_divergence_names_the_rate_and_writes_nothing(train, tmp_path, rate):
    with pytest.raises(JetoolsError, match="diverged at --learning-rate"):
        train(learning_rate=rate)
    assert not list(tmp_path.iterdir())


def test_a_model_that_cannot_fit_is_refused_with_its_size(train):
    with pytest.raises(JetoolsError, match=r"needs \d+(\.\d)?G of memory"):
        train(topics=4096, dim=4096, tied=False, resources=Resources(memory=1 << 30))


def test_default_steps_that_do_not_fit_are_refused(train, monkeypatch):
    monkeypatch.setattr(ste_plan, "sense_needs", lambda *_: (1 << 40, 0))
    with pytest.raises(JetoolsError, match="this model needs"):
        train()
    assert "senses" not in load_ste(train(senses=False)).steps


def test_the_size_is_checked_again_if_the_vocabulary_is_from_less_text(folder, tmp_path):
    few, words = planted.write(tmp_path / "few.txt", 8, seed=0), tmp_path / "words.bin"
    vocab([few], words, settings=VocabSettings(min_count=1))
    settings = SteSettings(
        topics=100, dim=4096, min_sense_count=1, epochs=1, live_topics=1, senses=False
    )
    room = Resources(threads=1, memory=resident_size() + (400 << 20))
    with pytest.raises(JetoolsError, match="this model needs"), mock.patch.object(Trainer, "run"):
        train_ste(
            [folder / "train.txt"], tmp_path / "m", vocab=words, settings=settings, resources=room
        )
    assert ste_plan.training_needs(load_vocabulary(words).counts, settings, 1).fixed < 100 << 20


@pytest.mark.parametrize("text", ["unknown words only\n", "the\nof\nthe\n" * 9])
def test_a_corpus_with_no_pair_of_known_words_is_an_error(train, tmp_path, text):
    (tmp_path / "other.txt").write_text(text)
    with pytest.raises(JetoolsError, match="too few to train"):
        train(tmp_path / "other.txt")


@pytest.mark.parametrize("bad", [{"topics": 0}, {"same_topic": 1.5}, {"sample": float("nan")}])
def test_settings_out_of_range_are_named(bad):
    with pytest.raises(UsageError, match="--" + next(iter(bad)).replace("_", "-")):
        SteSettings(**bad)


def test_the_warm_start_estimates_its_time_apart_from_the_slower_rest(train, monkeypatch, caplog):
    monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", 0)
    caplog.set_level(logging.INFO)
    train(epochs=2, warm_fraction=0.25, senses=False)
    warm, rest = (
        [int(share) for share in re.findall(rf"{stage}: .* (\d+)% done", caplog.text)]
        for stage in ("warm start", "training")
    )
    assert warm[-1] in (100, 101, 102) and rest[0] in (25, 26) and rest[-1] == 100
