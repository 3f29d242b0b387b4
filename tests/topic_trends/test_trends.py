import collections
import csv
import json
import types

import numpy as np
import pytest

import jetools as library
from jetools.topic_trends.shares import group_shares
from tests.ste import planted
from tests.ste.training.test_trainer import topic_numbers


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("when", "text"), *((v, " ".join(t)) for v, t in rows)])
    return path


@pytest.fixture(scope="module")
def rising(tmp_path_factory):
    """Topic 0 takes over from topic 1 in five years, and with it "bank" changes its meaning."""
    random = np.random.default_rng(0)
    topics = [(2000 + year, int(n >= 10 + 20 * year)) for year in range(5) for n in range(100)]
    rows = [(year, planted.document(topic, random)) for year, topic in topics]
    return write_table(tmp_path_factory.mktemp("trends") / "rising.csv", rows), rows


def grouped(folder, tmp_path, values, **options):
    table = write_table(tmp_path / "t.csv", [(value, ["t0w1", "t0w2"]) for value in values])
    rows = library.trends(folder / "ste.bin", table, by="when", **options)
    return {row.group: row.documents for row in rows}


def test_a_planted_trend_is_found(folder, rising):
    first = topic_numbers(folder / "ste.bin")[0]
    rows = [r for r in library.trends(folder / "ste.bin", rising[0], by="when") if r.topic == first]
    assert [(row.group, row.documents) for row in rows] == [(2000 + n, 100) for n in range(5)]
    np.testing.assert_allclose([row.share for row in rows], [0.1, 0.3, 0.5, 0.7, 0.9], atol=0.05)
    assert all(row.low < row.share < row.high < row.low + 0.25 for row in rows)


def test_a_share_is_the_mean_of_what_infer_gives(folder, rising):
    mixtures = np.array([row.topics for row in library.infer(folder / "ste.bin", rising[0])])
    rows = library.trends(folder / "ste.bin", rising[0], by="when")
    expected = mixtures.reshape(5, 100, 4).mean(axis=1)
    np.testing.assert_allclose([row.share for row in rows], expected.ravel(), atol=1e-5)


def test_a_planted_change_of_meaning_is_found(folder, rising):
    changed = library.trends(folder / "ste.bin", rising[0], by="when", changed=8)
    assert "bank" in [row.word for row in changed if row.p <= 0.01]
    rows = library.trends(folder / "ste.bin", rising[0], by="when", word="bank", top=3)
    assert [planted.planted_topic(rows[n].neighbors) for n in (0, -1)] == [1, 0]
    counts = collections.Counter(year for year, text in rising[1] for w in text if w == "bank")
    assert {row.group: row.count for row in rows} == counts


def test_random_groups_give_a_change_no_more_often_than_p_says(folder, rising, tmp_path):
    """A valid test at the 5% level seldom raises over three false alarms in twenty."""
    years, texts = zip(*rising[1][::5], strict=True)
    model, tops = library.load(folder / "ste.bin"), []
    for seed in range(20):
        shuffled = zip(np.random.default_rng(seed).permutation(years), texts, strict=True)
        tops += library.trends(
            model, write_table(tmp_path / "t.csv", shuffled), by="when", changed=1
        )
    assert sum(top.p <= 0.05 for top in tops) <= 3
    assert all((top.score > 0) == (top.p <= 0.05) for top in tops)


@pytest.mark.parametrize("size", [8, 40, 600])
@pytest.mark.parametrize("concentration", [0.05, 1])
def test_intervals_cover_at_their_stated_rate(size, concentration):
    groups, topics = 150, 4
    shares = np.random.default_rng(size).dirichlet([concentration] * topics, groups * size)
    store = types.SimpleNamespace(
        topic_count=topics,
        shares=lambda: [(slice(None), shares)],
        lowest=shares.min(axis=0),
        highest=shares.max(axis=0),
    )
    found = group_shares(store, np.repeat(np.arange(groups), size), groups)
    covered = ((found.lows <= 1 / topics) & (found.highs >= 1 / topics)).mean()
    assert 0.925 <= covered <= (1 if size < 40 else 0.985)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (["b", "a", "B", "b", ""], {}, {"a": 1, "b": 3}),
        (["1999", "2001", "2009.0", "NA"], {"bin": 10}, {1990: 1, 2000: 2}),
        (
            ["2021-03-25", "4 March 2021", "Apr 1, 2021"],
            {"bin": "month"},
            {"2021-03": 2, "2021-04": 1},
        ),
        (["25/03/2021", "01/04/2021"], {"bin": "month"}, {"2021-03": 1, "2021-04": 1}),
        (["03/25/2021", "01/04/2021"], {"bin": "month"}, {"2021-01": 1, "2021-03": 1}),
        (["2020-12-31T23:00:00-05:00", "2021-01-01 00:10"], {"bin": "year"}, {2020: 1, 2021: 1}),
        (["01/02/21", "03/02/21"], {"bin": "month", "date_format": "%d/%m/%y"}, {"2021-02": 2}),
        (["86400", "40000000"], {"bin": "year", "date_format": "unix"}, {1970: 1, 1971: 1}),
    ],
)
def test_values_as_people_write_them(folder, tmp_path, values, options, expected):
    assert grouped(folder, tmp_path, values, **options) == expected


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["01/02/2021", "03/04/2021"], "the day or the month first"),
        (["25/03/2021", "03/25/2021"], "has the month first"),
        (["25/03/21", "26/03/21"], "two digits"),
        (["1,234", "2,345"], "thousands or decimals"),
        (["", ""], "no document has a value"),
    ],
)
def test_ambiguous_values_are_refused_with_the_cause(folder, tmp_path, values, cause):
    with pytest.raises(library.JetoolsError, match=cause):
        grouped(folder, tmp_path, values)


def test_missing_values_are_counted(folder, tmp_path, caplog):
    assert grouped(folder, tmp_path, ["1", "", "n/a", "2"]) == {1: 1, 2: 1}
    assert "left out 2 documents with no value" in caplog.text


def test_the_command_has_the_promised_keys(jetools, folder, rising):
    for options, keys in (
        ([], {"group", "topic", "share", "low", "high", "documents"}),
        (["--word", "bank"], {"group", "word", "count", "neighbors"}),
        (["--changed", 2], {"word", "score", "p"}),
    ):
        result = jetools(
            "trends", folder / "ste.bin", rising[0], "--by", "when", "--json", *options
        )
        assert keys <= json.loads(result.stdout.splitlines()[0]).keys()
