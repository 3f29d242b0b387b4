import datetime

import pytest

import jetools as library
from jetools.topic_trends import fields
from tests.topic_trends.tables import write_table

MONTHS = {"bin": "month"}


def grouped(folder, tmp_path, values, **options):
    table = write_table(tmp_path / "t.csv", [(value, ["t0w1", "t0w2"]) for value in values])
    rows = library.trends(folder / "ste.bin", table, by="when", **options)
    return {row.group: row.documents for row in rows}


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
        (["1609459200", "1640995200.5"], {}, {"2021-01": 1, "2022-01": 1}),
        (
            ["1609459200000", "1612137600000"],
            {"date_format": "unix"},
            {"2021-01-01": 1, "2021-02-01": 1},
        ),
        (["44197", "44228.75"], MONTHS, {"2021-01": 1, "2021-02": 1}),
        (["44197", "44228"], {}, {44197: 1, 44228: 1}),
        (["25.03.2021 10.30.00", "01.04.2021 9.05"], MONTHS, {"2021-03": 1, "2021-04": 1}),
        (["3/25/2021 1:05 PM", "Wed Oct 10 20:19:24 +0000 2018"], {}, {2018: 1, 2021: 1}),
        (
            ["Mon Jan 11 2021 10:00:00 GMT+0100 (Central European Standard Time)"],
            MONTHS,
            {"2021-01": 1},
        ),
        (["2021-03-25 10:00:00"], {"date_format": "%Y-%m-%d %H:%M:%S"}, {"2021-03-25": 1}),
        (
            ["12. März 2021", "3. Mai 2021", "1. April 2021"],
            MONTHS,
            {"2021-03": 1, "2021-04": 1, "2021-05": 1},
        ),
        (
            ["12 ene 2021", "12 mar 2021", "3 dic 2021"],
            MONTHS,
            {"2021-01": 1, "2021-03": 1, "2021-12": 1},
        ),
        (["12. März 21"], {"date_format": "%d. %B %y"}, {"2021-03-12": 1}),
        (["2021年3月25日"], {}, {"2021-03-25": 1}),
        (["Jul-21", "Aug-21"], {"date_format": "%b-%y"}, {"2021-07": 1, "2021-08": 1}),
        (["2021-01-15", "2023-12-15"], {}, {"2021-01": 1, "2023-12": 1}),
        (["2021-03-31", "2021-04-01", "2021-06"], {"bin": "quarter"}, {"2021-Q1": 1, "2021-Q2": 2}),
        (
            ["2021-01-03", "2021-01-04", "2021-01-10"],
            {"bin": "week"},
            {"2020-W53": 1, "2021-W01": 2},
        ),
        (["2011-12", "2012-13"], {}, {"2011-12": 1, "2012-13": 1}),
        (["1.1", "1.2", "1.10"], {}, {"1.1": 1, "1.2": 1, "1.10": 1}),
        (["10:30", "11:45"], {}, {"10:30": 1, "11:45": 1}),
        (range(1900, 1930), {}, dict.fromkeys(range(1900, 1930), 1)),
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
        (["Jul-21", "Aug-21"], "--date-format '%b-%y'"),
        ([44000 + 5.7 * n for n in range(30)], "no groups to compare.*--date-format excel"),
        ([f"user {n}" for n in range(30)], "no groups to compare"),
        (["", ""], "no document has a value"),
    ],
)
def test_ambiguous_values_are_refused_with_the_cause(folder, tmp_path, values, cause):
    with pytest.raises(library.JetoolsError, match=cause):
        grouped(folder, tmp_path, values)


def test_many_time_stamps_are_few_values_but_many_numbers_are_refused(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(fields, "MAX_VALUES", 40)
    monkeypatch.setattr(fields, "MOST_EXACT_VALUES", 20)
    hours = [datetime.datetime(2021, 1, 27) + datetime.timedelta(hours=n) for n in range(240)]
    seconds = [1611705600 + 3600 * n for n in range(240)]
    for values in [f"{hour:%m/%d/%Y %H:%M}" for hour in hours], seconds:
        assert grouped(folder, tmp_path, values, **MONTHS) == {"2021-01": 120, "2021-02": 120}
    with pytest.raises(library.JetoolsError, match="too many different values"):
        grouped(folder, tmp_path, seconds, bin=1000)


def test_missing_values_are_counted(folder, tmp_path, caplog):
    assert grouped(folder, tmp_path, ["1", "", "n/a", "2"]) == {1: 1, 2: 1}
    assert "left out 2 documents with no value" in caplog.text


def test_a_list_of_values_is_filtered_by_its_items_and_is_no_group():
    rows = [{"tags": tags} for tags in ('["a", "b"]', '["a"]', '["B", "c"]', "[b] sic")]
    assert fields.RowFilter({"tags": ["b"]}).matches(rows, 4).tolist() == [True, False, True, False]
    with pytest.raises(library.JetoolsError, match=r"first: .* several values.* --where tags=a"):
        fields.FieldCollector("tags").add(["first", "second", "third", "fourth"], rows)
