import json
import tracemalloc
import zipfile

import pytest

from jetools.corpus.reading import repeated_names
from jetools.corpus.reading.blocks import Blocks, ReadingPlan
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources

ROWS = [(f"d{n}", "word " * n, {"year": str(1990 + n), "party": "é" * (n % 3)}) for n in range(20)]
EXPECTED = [(name, text, {k: v for k, v in fields.items() if v}) for name, text, fields in ROWS]
FILES = {
    "a.csv": "Year,id,text,party\n"
    + "".join(f"{f['year']},{name},{text},{f['party']}\n" for name, text, f in ROWS),
    "a.jsonl": "\n".join(
        json.dumps({"id": name, "text": text, "year": int(f["year"]), "party": f["party"] or None})
        for name, text, f in ROWS
    ),
}


def read(corpus, fields, **options):
    blocks = Blocks(corpus, TextOptions(**options), Resources(threads=2), named=True, fields=fields)
    return [(d.name, d.text.decode(), dict(d.fields)) for d in blocks.documents()]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("sizes", [(7, 11), (1000, 3000), (1 << 18, 500_000)])
def test_fields_stay_with_their_documents(name, sizes, write, chunking):
    chunking(*sizes)
    path = write(name, FILES[name])
    assert read(path, ["year", "party"]) == EXPECTED
    assert read(path, ["year", "party"], shard=(1, 3)) == EXPECTED[1::3]
    assert read(path, []) == [(document, text, {}) for document, text, _ in ROWS]


def test_json_fields_may_be_nested_or_of_any_type(write):
    path = write("a", '{"text": "x", "meta": {"day": 1.50}, "new": true, "tags": ["é"]}')
    ((_, _, fields),) = read(path, ["meta.day", "new", "tags"])
    assert fields == {"meta.day": "1.50", "new": "true", "tags": '["é"]'}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", FILES["a.csv"], "no column 'yaer'.*Year, id, text, party"),
        ("a.jsonl", FILES["a.jsonl"], "no field 'yaer'.*id, text, year, party"),
        ("a.txt", "just prose", "neither a table nor JSON"),
        ("a.txt", '<doc id="1">\nx\n</doc>', "neither a table nor JSON"),
    ],
)
def test_a_field_that_a_file_lacks_is_refused(name, content, message, write):
    with pytest.raises(JetoolsError, match=message):
        read(write(name, content), ["yaer"])


def test_token_lists_have_no_fields():
    with pytest.raises(JetoolsError, match="no field 'year'"):
        read([["a", "b"]], ["year"])


@pytest.mark.parametrize("mebibytes", [128, 200, 1024, 65536])
def test_reading_leaves_most_of_the_memory_however_many_threads(mebibytes):
    plan = ReadingPlan.within(Resources(threads=4096, memory=mebibytes << 20))
    assert plan.workers >= 2 and plan.memory < 0.35 * (mebibytes << 20)


@pytest.mark.parametrize("kept", [64, 1 << 18])
def test_repeated_ids_get_one_warning(kept, write, documents, messages, chunking, monkeypatch):
    chunking(500, 2000)
    monkeypatch.setattr(repeated_names, "MOST_HASHES", kept)
    rows = "id,text\n" + "".join(f"k{n},x\n" for n in range(2000))
    first, second = write("a.csv", rows), write("b.csv", rows)
    documents(first)
    assert "ids are repeated" not in messages.text
    assert [name for name, _ in documents(first, second)] == [f"k{n}" for n in range(2000)] * 2
    assert messages.text.count("ids are repeated: several documents are called 'k") == 1


def peak_while_reading(path, **options):
    blocks = Blocks(path, TextOptions(**options), Resources(1, 128 << 20), named=True)
    tracemalloc.start()
    try:
        return sum(len(block.names) for block in blocks), tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "content", "options", "count"),
    [
        ("n" * 250, "\n" * 30_000, {}, 30_000),
        ("n" * 250, "a\n\n" * 25_000, {"documents": "paragraph"}, 25_000),
        ("a.csv", "id,text\n" + f"{'n' * 4000},\n" * 4000, {}, 4000),
        ("a.csv", 'id,text\n1,"' + "ab\n" * 50_000 + '"', {}, 1),
    ],
    ids=["lines", "paragraphs", "ids", "cell"],
)
def test_long_names_and_cells_take_little_memory(name, content, options, count, write):
    documents, mebibytes = peak_while_reading(write(name, content), **options)
    assert documents == count and mebibytes < 6


def test_a_bzip2_member_is_not_inflated_whole(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a", (b"a" * 99_999 + b"\n") * 200)
    documents, mebibytes = peak_while_reading(tmp_path / "a.zip")
    assert documents == 200 and mebibytes < 10


def test_an_empty_encoding_is_refused():
    with pytest.raises(JetoolsError, match="--encoding '' is not a known"):
        TextOptions(encoding="")
