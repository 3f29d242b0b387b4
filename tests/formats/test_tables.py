import csv
import io
import random

import pytest

from jetools.formats.tables import SEPARATORS, Dialect, Quoting, RowReader, find_header


def rows_of(text, dialect):
    return list(RowReader(enumerate(text.splitlines(), 1), dialect, 1 << 20))


@pytest.mark.parametrize("separator", SEPARATORS)
@pytest.mark.parametrize("quoting", [Quoting.STRICT, Quoting.DETECT])
def test_reads_back_what_the_csv_module_writes(separator, quoting):
    rng = random.Random(0)
    rows = [["".join(rng.choices('aé "\n,;|\t', k=n)) for n in (2, 0, 5)] for _ in range(200)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    assert [cells for _, cells in rows_of(text.getvalue(), Dialect(separator, 3, quoting))] == rows


@pytest.mark.parametrize(
    ("quoting", "first"),
    [(Quoting.STRICT, None), (Quoting.DETECT, ["a", '"x']), (Quoting.NONE, ["a", '"x'])],
)
def test_an_open_quote_affects_only_its_own_row(quoting, first):
    found = rows_of('a\t"x\nb\ty\nc\tz', Dialect("\t", 2, quoting))
    assert found == [(1, first), (2, ["b", "y"]), (3, ["c", "z"])]


def test_the_header_is_found_below_a_title():
    lines = ["Export, final", "", 'id;"a;b";text', "1;x;y, z", "2;x;w"]
    header = find_header(lines, lambda names: (names.index("text"),) if "text" in names else None)
    assert (header.separator, header.line, header.columns) == (";", 3, (2,))
    assert header.names == ["id", "a;b", "text"]
