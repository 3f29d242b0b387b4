import collections
import json

import numpy as np
import pytest

import jetools as library
from tests.ste import planted
from tests.ste.training.test_trainer import topic_numbers
from tests.topic_trends.tables import write_table


@pytest.fixture(scope="module")
def rising(tmp_path_factory):
    """Topic 0 takes over from topic 1 in five years, and with it "bank" changes its meaning."""
    random = np.random.default_rng(0)
    topics = [(2000 + year, int(n >= 10 + 20 * year)) for year in range(5) for n in range(100)]
    rows = [(year, planted.document(topic, random)) for year, topic in topics]
    return write_table(tmp_path_factory.mktemp("trends") / "rising.csv", rows), rows


def test_a_planted_trend_is_found(folder, rising):
    first = topic_numbers(folder / "ste.bin")[0]
    rows = [r for r in library.trends(folder / "ste.bin", rising[0], by="when") if r.topic == first]
    assert [(row.group, row.documents) for row in rows] == [(2000 + n, 100) for n in range(5)]
    np.testing.assert_allclose([row.share for row in rows], [0.1, 0.3, 0.5, 0.7, 0.9], atol=0.05)
    assert all(row.low < row.share < row.high < row.low + 0.25 for row in rows)


def test_a_share_is_the_mean_of_what_infer_gives(folder, rising):
    inferred = library.infer(folder / "ste.bin", rising[0], unassigned=True)
    shares = np.array([[*row.topics, row.unassigned] for row in inferred])
    rows = library.trends(folder / "ste.bin", rising[0], by="when")
    assert [row.topic for row in rows[:5]] == [0, 1, 2, 3, None]
    expected = shares.reshape(5, 100, 5).mean(axis=1)
    np.testing.assert_allclose([row.share for row in rows], expected.ravel(), atol=1e-5)


def test_a_planted_change_of_meaning_is_found(folder, rising):
    changed = library.trends(folder / "ste.bin", rising[0], by="when", changed=8)
    assert "bank" in [row.word for row in changed if row.p <= 0.01]
    rows = library.trends(folder / "ste.bin", rising[0], by="when", word="bank", top=3)
    assert [planted.planted_topic(rows[n].neighbors) for n in (0, -1)] == [1, 0]
    counts = collections.Counter(year for year, text in rising[1] for w in text if w == "bank")
    assert {row.group: row.count for row in rows} == counts


def test_a_subject_of_the_last_year_has_no_share_before_it(folder, tmp_path):
    random = np.random.default_rng(1)

    def text(year):
        if random.random() < 0.4:
            return random.choice(planted.STOP_WORDS, random.integers(1, 3)).tolist()
        topic = random.integers(0 if year == 2024 else 1, 4)
        words = [f"t{topic}w{word}" for word in random.integers(40, size=random.integers(1, 9))]
        return words + random.choice(planted.STOP_WORDS, 3).tolist()

    table = write_table(tmp_path / "t.csv", [(y, text(y)) for y in [2022, 2023, 2024] * 300])
    rows = library.trends(folder / "ste.bin", table, by="when")
    *before, last = (row for row in rows if row.topic == topic_numbers(folder / "ste.bin")[0])
    assert [(row.low, row.share) for row in before] == [(0, 0)] * 2
    assert last.low < 0.15 < last.high
    assert [row.share for row in rows if row.topic is None] == pytest.approx([0.4] * 3, abs=0.07)


def test_copies_count_once_but_short_texts_recur(folder, rising, tmp_path):
    rows = [*rising[1], *[(2000, ["t0w1", "t0w2"])] * 3]
    once, twice = (
        library.trends(folder / "ste.bin", write_table(tmp_path / "t.csv", table), by="when")
        for table in (rows, rows + rows[:500:3])
    )
    assert once == twice and once[0].documents == 103


def test_two_fields_and_a_filter_give_the_shares_of_those_rows(folder, rising, tmp_path):
    rows = [(year, "AbC"[n % 3], text) for n, (year, text) in enumerate(rising[1])]
    table, model = write_table(tmp_path / "t.csv", rows, ["when", "party"]), folder / "ste.bin"

    def shares(corpus, **options):
        found = library.trends(model, corpus, bin=2, **options)
        return {(row.group, row.topic): (row.share, row.documents) for row in found}

    own = shares(write_table(tmp_path / "b.csv", [r[::2] for r in rows if r[1] == "b"]), by="when")
    assert shares(table, by="when", where="party=B") == own
    pairs = shares(table, by=["party", "when"], where={"party": ["b", "c"]})
    assert {party for (party, _), _ in pairs} == {"b", "C"}
    assert {(y, z): found for ((party, y), z), found in pairs.items() if party == "b"} == own
    for where, cause in ("party=d", "such as 'A', 'b', 'C'"), ("party", "FIELD=VALUE"):
        with pytest.raises(library.JetoolsError, match=cause):
            shares(table, by="when", where=where)


@pytest.mark.parametrize("formula", ["C(party) + C(when)", "C(party) + C(when) + age"])
def test_adjusted_effects_agree_with_statsmodels(folder, rising, tmp_path, formula):
    import pandas as pd
    from statsmodels.formula.api import ols

    random, model = np.random.default_rng(0), folder / "ste.bin"
    rows = [
        (year, "abc"[random.binomial(2, (year - 1999) / 6)], random.integers(18, 90), text)
        for year, text in rising[1]
    ]
    table = write_table(tmp_path / "t.csv", rows, ["when", "party", "age"])
    frame, topic = pd.read_csv(table), topic_numbers(model)[0]
    frame["share"] = [row.topics[topic] for row in library.infer(model, table, unassigned=True)]
    fit = ols(f"share ~ {formula}", frame).fit(cov_type="HC3")
    found = library.trends(model, table, by="party", adjust=["when", "age"][: formula.count("+")])
    found = [row for row in found if row.topic == topic]
    margins = [fit.predict(frame.assign(party=party)).mean() for party in "abc"]
    np.testing.assert_allclose([row.share for row in found], margins, atol=1e-5)
    effects = [[row.effect, row.effect_low, row.effect_high] for row in found[1:]]
    np.testing.assert_allclose(effects, np.c_[fit.params, fit.conf_int()][1:3], atol=1e-5)


def test_a_tiny_first_group_is_not_what_effects_are_measured_from(
    jetools, folder, rising, tmp_path
):
    rows = [(y, "bc"[n % 2] if n > 1 else "a", text) for n, (y, text) in enumerate(rising[1])]
    table, model = write_table(tmp_path / "t.csv", rows, ["when", "party"]), folder / "ste.bin"
    a, b, c = (r for r in library.trends(model, table, by="party", adjust="when") if r.topic == 0)
    assert (a.documents, b.effect) == (2, 0) and c.effect == pytest.approx(c.share - b.share)
    lines = jetools("trends", model, table, "--by", "party", "--adjust", "when").stdout.splitlines()
    assert [str(line).count("too few") for line in lines[1:4]] == [2, 0, 0]
    assert [str(line).count("% to ") for line in lines[1:4]] == [0, 1, 2]


def test_a_field_that_decides_the_group_cannot_be_adjusted_for(folder, rising, tmp_path):
    rows = [(year, "ab"[year > 2001], text) for year, text in rising[1]]
    table = write_table(tmp_path / "t.csv", rows, ["when", "party"])
    with pytest.raises(library.JetoolsError, match="cannot be told apart"):
        library.trends(folder / "ste.bin", table, by="party", adjust="when")


def test_the_command_has_the_promised_keys(jetools, folder, rising):
    for options, keys in (
        ([], {"group", "topic", "share", "low", "high", "documents"}),
        (["--word", "bank"], {"group", "word", "count", "neighbors"}),
        (["--changed", 2], {"word", "score", "p", "low", "high"}),
    ):
        result = jetools(
            "trends", folder / "ste.bin", rising[0], "--by", "when", "--json", *options
        )
        assert keys <= json.loads(result.stdout.splitlines()[0]).keys()
