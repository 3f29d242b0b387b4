import datetime
import gzip

import pytest

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

openpyxl = pytest.importorskip("openpyxl")

ROWS = [
    ["Reviews of May"],
    [],
    ["ID", "Review", "day", "stars"],
    [10**12 + 1, '"Slow"\tbut\nfine, é', datetime.date(2024, 5, 1), 0.1 + 0.2],
    [None, None, datetime.datetime(2024, 5, 2, 8, 30), 4],
]


@pytest.fixture
def book(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["A summary"])
    for title, rows in ("May", ROWS), ("June", [ROWS[2], [7, 5, None, True]]), ("Old", ROWS):
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Old" else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def read(path, field="review", **resources):
    options, fields = TextOptions(text_field=field), ["day", "stars"]
    blocks = Blocks(path, options, Resources(**resources), named=True, fields=fields)
    return [(d.name, d.text.decode(), *map(d.fields.get, fields)) for d in blocks.documents()]


def test_each_row_of_each_visible_table_is_a_document(book, write, messages):
    assert read(book) == [
        ("1000000000001", '"Slow" but fine, é', "2024-05-01", "0.3"),
        ("a.xlsx:May:5", "", "2024-05-02T08:30:00", "4"),
        ("7", "5", None, "True"),
    ]
    assert "a.xlsx:Sheet: left out" in messages.text
    write("~$a.xlsx", b"\0lock")
    assert (
        len(read(book.parent))
        == len(read(write("b.xlsx.gz", gzip.compress(book.read_bytes()))))
        == 3
    )


def test_a_wrong_column_or_a_cut_workbook_is_refused(book, write):
    with pytest.raises(JetoolsError, match=r"no column 'body'.*ID, Review, day, stars"):
        read(book, "body")
    with pytest.raises(JetoolsError, match="cannot be opened as a workbook"):
        read(write("b.xlsx", book.read_bytes()[:-200]))
