import csv
import io
import random

import pytest

from jetools.formats.tables import SEPARATORS, Dialect, Quoting, RowReader, find_header, read_table
from jetools.runtime.errors import JetoolsError


def rows_of(text, dialect):
    return list(RowReader(enumerate(text.splitlines(), 1), dialect, 1 << 20))


@pytest.mark.parametrize("separator", SEPARATORS)
def test_reads_back_what_the_csv_module_writes(separator):
    rng = random.Random(0)
    rows = [["".join(rng.choices('aé "\n,;|\t', k=n)) for n in (2, 0, 5)] for _ in range(200)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    assert [cells for _, cells in rows_of(text.getvalue(), Dialect(separator, 3))] == rows


@pytest.mark.parametrize(
    ("quoting", "first"),
    [(Quoting.STRICT, None), (Quoting.NONE, ["a", '"x'])],
)
def test_an_open_quote_affects_only_its_own_row(quoting, first):
    found = rows_of('a\t"x\nb\ty\nc\tz', Dialect("\t", 2, quoting))
    assert found == [(1, first), (2, ["b", "y"]), (3, ["c", "z"])]


def test_the_header_is_found_below_a_title():
    lines = ["Export, final", "", 'id;"a;b";text', "1;x;y, z", "2;x;w"]
    header = find_header(lines, lambda names: (names.index("text"),) if "text" in names else None)
    assert (header.separator, header.line, header.columns) == (";", 3, (2,))
    assert header.names == ["id", "a;b", "text"]


def test_a_small_table_names_the_first_line_of_each_row():
    lines = list(enumerate(['a, "x', 'y"', ",", "b,z", 'c,"open'], 1))
    assert list(read_table(lines[:4], ",", "f")) == [(1, ["a", "x\ny"]), (4, ["b", "z"])]
    with pytest.raises(JetoolsError, match="f, line 5: its quotes"):
        list(read_table(lines, ",", "f"))
