import hashlib
import signal
from pathlib import Path

import numpy as np
import pytest

import jetools
from jetools.cooccur.stream import open_records
from jetools.runtime.arrays import unit_rows
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.wemap.training import trainer
from jetools.wemap.training.updating import tokens_behind
from tests.wemap.synthetic import (
    family_name,
    group_accuracy,
    load,
    records_of,
    write_records,
    zipf_counts,
)

RELEASED = Path(__file__).parents[2] / "fixtures" / "v1"
OLD, ALL = 240, 300
# Old words that the new text lacks, and two that it uses as if they were of another group.
ABSENT, CHANGED = np.arange(200, 220), [8, 9]


def train(records, output, threads=1, checkpointing=None, sources=None, **options):
    jetools.train_wemap(
        records,
        output,
        settings=jetools.WemapSettings(**{"dim": 12, "deterministic": True, **options}),
        resources=jetools.Resources(threads),
        checkpointing=checkpointing,
        **sources or {},
    )
    return load(output)


@pytest.fixture(scope="module", params=[{}, {"symmetric": True}], ids=["adagrad", "als"])
def folder(tmp_path_factory, request):
    """The records "old" and "new", and old.bin, which was trained on the former."""
    folder = tmp_path_factory.mktemp("updating")
    named = {"name": family_name, "counting": request.param}
    write_records(folder / "old", records_of(4 * zipf_counts(OLD)), OLD, **named)
    counts = 4 * zipf_counts(ALL, seed=1)
    counts[ABSENT] = counts[:, ABSENT] = 0
    order = np.arange(ALL)
    order[CHANGED] = CHANGED[::-1]
    write_records(folder / "new", records_of(counts[np.ix_(order, order)]), ALL, **named)
    train(folder / "old", folder / "old.bin")
    return folder


@pytest.fixture
def update(folder, tmp_path):
    def run(earlier=folder / "old.bin", **options):
        return train(
            folder / "new", tmp_path / "new.bin", sources={"init_from": earlier}, **options
        )

    return run


def cosines(old, new, side=None):
    return (unit_rows(old.word_vectors(side)) * unit_rows(new.word_vectors(side)[:OLD])).sum(axis=1)


def test_an_update_stays_in_the_space_learns_new_words_and_says_what_moved(folder, update):
    before = (folder / "old.bin").read_bytes()
    old, new = load(folder / "old.bin"), update()
    assert cosines(old, new).mean() > 0.9 and group_accuracy(new) > 0.95
    np.testing.assert_array_equal(new.metric, old.metric)
    np.testing.assert_allclose(new.word_rows[ABSENT], old.word_rows[ABSENT], atol=1e-5)
    np.testing.assert_array_equal(new.variances[ABSENT], old.variances[ABSENT])
    assert new.origin["sha256"] == hashlib.sha256(before).hexdigest()
    assert new.origin["mean_cosine"] == pytest.approx(cosines(old, new).mean(), abs=1e-4)
    assert {word for word, _ in new.origin["moved_most"][:2]} == set(map(family_name, CHANGED))
    assert (folder / "old.bin").read_bytes() == before


def test_the_anchor_goes_from_a_mere_start_to_pinning(folder, update):
    old, models = load(folder / "old.bin"), [update(anchor=a) for a in (0, 0.2, 1, 5, 1e9)]
    kept = [cosines(old, model, "sum").mean() for model in models]
    assert kept == sorted(kept) and cosines(old, models[0], "sum")[CHANGED].max() < 0.6
    np.testing.assert_allclose(models[-1].word_rows[:OLD], old.word_rows, atol=1e-4)
    assert group_accuracy(models[-1]) > 0.95


def test_evidence_adds_up_so_that_each_update_moves_less(folder, update, tmp_path):
    old, first = load(folder / "old.bin"), update()
    second = update((tmp_path / "new.bin").rename(tmp_path / "first.bin"))
    added = first.evidence - np.pad(old.vocabulary.counts, (0, ALL - OLD))
    np.testing.assert_allclose(second.evidence, first.evidence + added, rtol=1e-5)
    assert not added[ABSENT].any()
    assert first.origin["mean_cosine"] < second.origin["mean_cosine"]


@pytest.mark.parametrize("counting", [{}, {"symmetric": False}, {"distance_weighting": False}])
def test_the_records_tell_how_often_each_word_was_in_their_text(tmp_path, counting):
    words = np.random.default_rng(0).choice(list("abcd"), 5000, p=[0.4, 0.3, 0.2, 0.1])
    (tmp_path / "text").write_text(" ".join(words))
    jetools.vocab(tmp_path / "text", tmp_path / "vocab")
    settings = jetools.CooccurSettings(window=4, **counting)
    jetools.count_cooccurrences(
        tmp_path / "text", tmp_path / "r", vocab=tmp_path / "vocab", settings=settings
    )
    with open_records(tmp_path / "r") as reader:
        pairs = np.concatenate(list(reader.chunks()))
    sums = sum(np.bincount(pairs[side], pairs["value"]) for side in ("word", "context"))
    counts = reader.header.vocabulary.counts
    np.testing.assert_allclose(tokens_behind(reader.header, sums), counts, rtol=0.01)


def test_another_tools_vectors_keep_their_space_and_their_scale(folder, update, tmp_path):
    old = load(folder / "old.bin")
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(12, 12)))[0]
    theirs = 40 * old.word_vectors() @ rotation
    lines = (
        f"{family_name(n).upper()} {' '.join(map(str, row))}\n" for n, row in enumerate(theirs)
    )
    (tmp_path / "theirs.txt").write_text("".join(lines))
    new = update(tmp_path / "theirs.txt", anchor=100, subwords=False)
    np.testing.assert_allclose(new.word_vectors()[ABSENT], theirs[ABSENT], rtol=1e-3, atol=1e-3)
    assert new.origin["mean_cosine"] > 0.9 and group_accuracy(new) > 0.95


def test_options_left_open_follow_the_earlier_model(folder, update, tmp_path):
    train(folder / "old", tmp_path / "odd.bin", x_max=7, whitening=0, subwords=False, epochs=3)
    new = update(tmp_path / "odd.bin", negative=1)
    expected = {"x_max": 7, "subwords": False, "negative": 1}
    assert new.options["epochs"] != 3
    assert new.options.items() >= expected.items() and new.metric is None
    assert update(tmp_path / "odd.bin", subwords=True).steps == ("subwords", "origin")


@pytest.mark.parametrize("kind", ["wemap", "ste"])
def test_a_model_of_the_first_release_is_a_start(kind, tmp_path):
    old, sources = jetools.load(RELEASED / f"{kind}.bin"), {"init_from": RELEASED / f"{kind}.bin"}
    options = {"dim": old.vectors.shape[1], "anchor": 1e4, "sources": sources}
    new = train(RELEASED / "records.bin", tmp_path / "new.bin", **options)
    assert new.origin["kind"] == kind
    assert (unit_rows(old.vectors) * unit_rows(new.word_vectors())).sum(axis=1).mean() > 0.95


def test_threads_and_stops_change_no_byte(folder, tmp_path, monkeypatch):
    (tmp_path / "lexicon").write_text(f"{family_name(1)} {family_name(2)} {family_name(290)}")
    sources = {"init_from": folder / "old.bin", "lexicon": tmp_path / "lexicon"}
    sources["optimizer"] = "adagrad"  # The solver's stops are tested beside it.
    run = folder / "new", tmp_path / "new.bin"
    train(*run, sources=sources, epochs=3)
    expected, real = run[1].read_bytes(), trainer.Trainer._sweep

    def sweep(self, rounds, rate):
        if rate and rounds.start in (2, 6, 12):
            signal.raise_signal(signal.SIGTERM)
        return real(self, rounds, rate)

    monkeypatch.setattr(trainer.Trainer, "_sweep", sweep)
    plan = jetools.Checkpointing(tmp_path / "state", resume=True)
    for threads in 2, 1, 3:
        with pytest.raises(Stopped):
            train(*run, threads, plan, sources, epochs=3)
    with pytest.raises(JetoolsError, match="other earlier model; other lexicon"):
        train(*run, 1, plan, epochs=3, optimizer="adagrad")
    train(*run, 2, plan, sources, epochs=3)
    assert run[1].read_bytes() == expected


def test_what_cannot_work_is_refused_and_the_old_model_kept(folder, update, tmp_path):
    with pytest.raises(UsageError, match=r"old\.bin: .* 12 dimensions.* Give --dim 12"):
        update(dim=9)
    with pytest.raises(UsageError, match="replace an input"):
        train(folder / "new", folder / "old.bin", sources={"init_from": folder / "old.bin"})
    with pytest.raises(UsageError, match="Add --init-from"):
        train(folder / "new", tmp_path / "new.bin", anchor=2)
    assert not list(tmp_path.iterdir())
