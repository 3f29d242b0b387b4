"""Seeded simulations of whether tests and intervals hold their level. `-s` prints the rates."""

import types

import numpy as np
import pytest

import jetools as library
from jetools.runtime.simd import active_build
from jetools.topic_trends._passes import mean_rows
from jetools.topic_trends.adjusting import Covariate, adjusted_shares
from jetools.topic_trends.changes import compare
from jetools.topic_trends.groups import Group, Grouping
from jetools.topic_trends.shares import NO_PEAK, group_shares
from tests.topic_trends.tables import write_table


def runs(quick, full):
    return pytest.mark.parametrize("runs", [quick, pytest.param(full, marks=pytest.mark.full)])


def stored(shares, words=20):
    rows = shares.astype(np.float32)
    return types.SimpleNamespace(
        columns=rows.shape[1],
        shares=lambda: [(slice(0, None), rows)],
        lengths=np.full(len(rows), words),
        lowest=rows.min(axis=0),
        highest=rows.max(axis=0),
    )


def texts(random, topics, count, length):
    """Each is about one of the `topics`, with a stop word for every third token."""
    words = np.array([[f"t{topic}w{n}" for n in range(20)] + ["the", "of"] * 5 for topic in topics])
    chosen = random.integers(len(topics), size=(count, 1))
    return words[chosen, random.integers(30, size=(count, length))].tolist()


@pytest.fixture
def changed(folder, tmp_path):
    model = library.load(folder / "ste.bin")

    def run(**groups):
        rows = [(name, text) for name, group in groups.items() for text in group]
        table = write_table(tmp_path / "t.csv", rows)
        return library.trends(model, table, by="when", changed=999, resources=library.Resources(1))

    return run


@runs(10, 300)
def test_no_change_seldom_raises_an_alarm(changed, runs):
    """With copies, and a small group of short documents beside larger ones of long documents."""
    alarms = 0
    for random in map(np.random.default_rng, range(runs)):
        short, long = texts(random, [0, 1], 60, 6), texts(random, [0, 1], 150, 80)
        rows = changed(a=short + short[:20], b=long + long[:50], c=texts(random, [0, 1], 12, 30))
        alarms += min(row.p for row in rows) <= 0.05
    print(f"false alarms in {alarms} of {runs} runs")
    assert alarms <= max(0.05 * runs, 1)


@runs(1, 20)
def test_a_change_in_a_small_group_is_found_beside_a_large_one(changed, runs):
    for random in map(np.random.default_rng, range(runs)):
        old = [[*text[:6], "bank", *text[6:]] for text in texts(random, [0], 12_000, 12)]
        new = [[*text[:6], "bank", *text[6:]] for text in texts(random, [1], 60, 12)]
        rows = changed(x=old[::2], y=old[1::2], new=new)
        assert [row.p for row in rows if row.word == "bank"] == [0.002]
        assert "bank" in [row.word for row in rows[:3]]
        assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
        assert all(row.low <= row.score <= row.high for row in rows)


def test_a_shift_that_all_words_share_is_no_change(changed):
    random = np.random.default_rng(0)

    def group(marker, topic_of_bank):
        with_bank = [["bank", *text] for text in texts(random, [topic_of_bank], 30, 5)]
        plain = texts(random, [0, 1], 300, 12) + with_bank
        return [[word for token in text for word in (token, marker)] for text in plain]

    rows = changed(old=group("t2w0", 0), new=group("t3w0", 1))
    assert [row.word for row in rows if row.p <= 0.05] == ["bank"] == [rows[0].word]


def test_the_size_of_a_change_is_one_less_the_cosine_and_its_interval_covers_it():
    random, groups = np.random.default_rng(0), np.repeat([0, 1], [60, 120])
    means, signs = np.zeros((2, 16)), np.ones((180, 1), np.float32)
    means[:, :2] = [1, 0], [0.6, 0.8]
    noise = random.normal(size=(300, 180, 16)) * np.where(groups, 0.3, 1)[:, None]
    found = [compare((means[groups] + one).astype(np.float32), groups, signs)[0] for one in noise]
    sizes, errors, *_, signals = np.transpose(found)
    sizes, errors = sizes / signals, errors / signals
    assert sizes.mean() == pytest.approx(0.4, abs=0.03)
    assert (abs(sizes - 0.4) < 1.96 * errors).mean() >= 0.93


def test_mean_contexts_match_numpy(build):
    random = np.random.default_rng(0)
    rows, weights = random.random((9, 32), np.float32), random.random(9, np.float32)
    windows = random.integers(-1, 9, (5, 3, 4), np.int32)
    found = mean_rows(active_build(), rows, weights, windows, np.array([0, 1, 1, 5]))
    ids = [part[part >= 0] for part in (windows[0], windows[1:])]
    first, last = ((rows * weights[:, None])[some].mean(axis=0) for some in ids)
    np.testing.assert_allclose(found, [first, 0 * first, last], atol=1e-6)


@pytest.mark.parametrize("size", [8, 40, 600])
@pytest.mark.parametrize(("topics", "concentration"), [(4, 0.05), (4, 1), (20, 0.02)])
def test_intervals_cover_at_their_stated_rate(size, topics, concentration):
    groups = 1000 // topics
    shares = np.random.default_rng(size).dirichlet([concentration] * topics, groups * size)
    found = group_shares(stored(shares), np.repeat(np.arange(groups), size), groups)
    covered = ((found.lows <= 1 / topics) & (found.highs >= 1 / topics)).mean()
    print(f"intervals of {size} documents and {topics} topics cover {covered:.1%}")
    # Where a group can expect under five documents about a topic, intervals are cautious.
    assert 0.93 <= covered <= (1 if size < 5 * topics else 0.98)


@pytest.mark.parametrize(
    ("documents", "words", "least", "most"),
    [(3, 20, 0, 0), (10, 20, 0.1, 0.25), (10, 20_000, 0, 0.01), (700, 20, 0.001, 0.005)],
)
def test_a_group_without_a_topic_gets_what_its_text_leaves_open(documents, words, least, most):
    groups = np.repeat([0, 1], [documents, 10])
    found = group_shares(stored(0.8 * groups[:, None], words), groups, 2)
    assert found.lows[0, 0] == 0 and least <= found.highs[0, 0] <= most


@runs(150, 2000)
def test_adjusted_intervals_cover_at_their_stated_rate(runs):
    """A topic's chance rises with the region and the group, and the regions favour the groups."""

    def grouping(numbers):
        return Grouping("", "categories", [Group(n, "") for n in range(3)], numbers)

    shares, effects = [], []
    for random in map(np.random.default_rng, range(runs)):
        regions = random.integers(3, size=600)
        groups = random.binomial(2, 0.15 + 0.15 * regions)
        chances = 0.1 + 0.15 * regions + 0.1 * groups
        observed = random.random((600, 4)) < chances[:, None]
        fit = adjusted_shares(
            stored(observed), grouping(groups), [Covariate("", grouping(regions))]
        )
        true = np.array([[0.25], [0.35], [0.45]])
        shares.append((fit.lows <= true) & (true <= fit.highs))
        effects.append((abs(fit.effects - true + 0.25) <= 1.96 * fit.effect_errors)[1:])
    print(f"adjusted shares cover {np.mean(shares):.1%}, and effects {np.mean(effects):.1%}")
    assert 0.93 <= np.mean(shares) <= 0.98 and 0.93 <= np.mean(effects) <= 0.98


@runs(20, 300)
def test_a_peak_is_named_only_where_there_is_one(runs):
    groups, alarms = np.repeat(np.arange(6), [2, 6, 20, 100, 100, 400]), 0
    for random in map(np.random.default_rng, range(runs)):
        shares = random.dirichlet([0.02] * 12, len(groups))
        shares[:, 0] = random.random(len(groups)) < np.where(groups == 3, 0.4, 0.05)
        peaks = group_shares(stored(shares), groups, 6).peaks()
        assert peaks[0] == 3
        alarms += (peaks[1:] != NO_PEAK).any()
    print(f"false peaks in {alarms} of {runs} runs")
    assert alarms <= 0.05 * runs
