"""Rows in equal rows out, for every layout, however the text is cut into chunks."""

import csv
import gzip
import html
import io
import json
import random

import pyarrow
import pyarrow.parquet
import pytest

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

WORDS = ["ab", "é", "日本", "😀", "a,b", "x;y", '"', '"q', '5"', '""', "\\", "R&D", "1<2", "text"]


def make_rows(rng, words, blanks):
    """(id, text, year). A third of the texts are empty, and some rows are wholly so."""

    def text():
        count = rng.choice([0, 0, 1, 2, 5, 30])
        return "".join(rng.choice(words) + rng.choice(blanks) for _ in range(count))[:-1]

    rows = [(f"d{n}", text(), str(1900 + n)) for n in range(rng.randint(1, 30))]
    return [("d", "ab", "1899"), *(("", "", "") if rng.random() < 0.1 else row for row in rows)]


def table(separator, quoting=csv.QUOTE_MINIMAL, columns=slice(None)):
    def write(rows):
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=separator, quoting=quoting)
        writer.writerows(row[columns] for row in [("id", "text", "year"), *rows])
        return buffer.getvalue()

    return write


def objects(rows):
    return [dict(zip(("id", "text", "year"), row, strict=True)) for row in rows]


def lines(form):
    return lambda rows: "".join(f"{form(*row)}\n" for row in rows)


def parquet(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects(rows)), buffer, row_group_size=7)
    return buffer.getvalue()


def dump(rows):
    page = "<page><ns>0</ns><id>{}</id><revision><id>9</id><text>{}</text></revision></page>"
    pages = (page.format(name, html.escape(text)) for name, text, _ in rows)
    return f"<mediawiki>{''.join(pages)}</mediawiki>"


# The writer, what may separate words, and which of the id and the year survive.
LAYOUTS = {
    "comma.csv": (table(","), " \t\n", "id year"),
    "semicolon.csv": (table(";", csv.QUOTE_ALL), " \t\n", "id year"),
    "pipe.csv": (table("|"), " \t\n", "id year"),
    "quoted.tsv": (table("\t"), " \n", "id year"),
    "column.csv": (table(",", columns=slice(1, 2)), " \t\n", ""),
    "a.jsonl": (lambda rows: "\n".join(map(json.dumps, objects(rows))), " \t\n", "id year"),
    "array.json": (lambda rows: json.dumps(objects(rows), ensure_ascii=False), " \n", "id year"),
    "indented.json": (
        lambda rows: "\n".join(json.dumps(item, indent=2) for item in objects(rows)),
        " \n",
        "id year",
    ),
    "lists.jsonl": (lines(lambda _, text, __: json.dumps(text.split())), " ", ""),
    "strings.json": (lambda rows: json.dumps([text for _, text, _ in rows]), " \n", ""),
    "lines.txt": (lines(lambda _, text, __: text), " \t", ""),
    "lines.html": (lines(lambda _, text, __: f"<p>{html.escape(text)}</p>"), " \t", ""),
    "wiki_00": (
        lines(lambda name, text, _: f'<doc id="{name}">\n{html.escape(text)}\n</doc>'),
        " \t\n",
        "id",
    ),
    "dump.xml": (dump, " \t\n", "id"),
    "a.parquet": (parquet, " \t\n", "id year"),
}


def read(path, fields=(), **options):
    resources = Resources(threads=2, temp_dir=path.parent)
    blocks = Blocks(path, TextOptions(**options), resources, named=True, fields=fields)
    return list(blocks.documents())


@pytest.mark.parametrize("name", LAYOUTS)
def test_rows_in_equal_rows_out(name, write, chunking):
    writer, blanks, kept = LAYOUTS[name]
    options = {"input_format": "html", "documents": "line"} if "html" in name else {}
    for seed in range(12):
        rng = random.Random(seed)
        chunking(rng.choice([3, 50, 1 << 18]), rng.choice([10, 500_000]))
        rows = make_rows(rng, WORDS, blanks)
        data = writer(rows)
        data = data.encode() if isinstance(data, str) else data
        path = write(f"{seed}/{name}", gzip.compress(data) if seed % 3 == 0 else data)
        found = read(path, ["year"] if "year" in kept else [], **options)
        assert [d.text.decode().split() for d in found] == [row[1].split() for row in rows], seed
        for document, (given, _, year) in zip(found, rows, strict=True):
            named = given and "id" in kept
            assert document.name == given if named else document.name.startswith(f"{name}:")
            assert dict(document.fields) == ({"year": year} if year and "year" in kept else {})


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (1, 0, 2)])
def test_a_tsv_that_quotes_nothing_loses_no_row_to_its_quotes(order, write):
    for seed in range(40):
        rows = make_rows(random.Random(seed), ["ab", '"q', '5"', '"x"'], " ")
        cells = [[row[at] for at in order] for row in [("id", "text", "year"), *rows]]
        path = write(f"{seed}.tsv", "".join("\t".join(row) + "\n" for row in cells))
        try:
            found = read(path)
        except JetoolsError as error:
            assert "--quoting none" in str(error)
            found = read(path, quoting="none")
        texts = [document.text.decode().replace('"', "") for document in found]
        assert texts == [text.replace('"', "") for _, text, _ in rows], seed
