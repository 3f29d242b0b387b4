import datetime
import io
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

COLUMNS = {
    "ID": [7, None],
    "Body": pa.array(["a b", None]).dictionary_encode(),
    "tokens": [["c", "d"], []],
    "turns": [[{"said": "e f"}, {"said": "g"}], None],
    "meta": [{"key": b"caf\xc3\xa9"}, {"key": None}],
    "year": [1999.0, float("nan")],
    "day": [datetime.date(2020, 2, 3), None],
    "time": pa.array([1_500_000_000_000_000_001, None], pa.timestamp("ns")),
}


def parquet(columns, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd"])
def test_columns_of_every_kind(compression, write, documents, messages):
    path = write("a", parquet(COLUMNS, compression=compression))
    assert documents(path, text_field="body") == [("7", "a b"), ("a:2", "")]
    assert "text from 'body'; names from 'id'; left out: tokens, turns" in messages.text
    found = documents(path, text_field=["tokens", "turns.said"], id_field="meta.key")
    assert found == [("café", "c d e f g"), ("a:2", "")]


def test_fields_are_written_as_a_table_would_have_them(write):
    options, fields = TextOptions(text_field="Body"), ["year", "day", "time"]
    blocks = Blocks(write("a", parquet(COLUMNS)), options, Resources(), named=True, fields=fields)
    first = {"year": "1999", "day": "2020-02-03", "time": "2017-07-14T02:40:00"}
    assert [dict(document.fields) for document in blocks.documents()] == [first, {}]


@pytest.mark.parametrize("has_ids", [True, False])
def test_plain_rows_among_odd_ones_keep_their_names_and_fields(write, has_ids):
    texts = [None if n == 300 else f"\ufeffcafé\r\n{n}" for n in range(900)]
    ids = [None if n == 500 or not has_ids else 7 * n for n in range(900)]
    shops = ["" if n == 700 else "ab"[n % 2] for n in range(900)]
    columns = {"text": texts, "shop": shops} | ({"id": ids} if has_ids else {})
    blocks = Blocks(write("a", parquet(columns)), TextOptions(), Resources(), None, True, ["shop"])
    found = [
        (d.name, d.text.decode().split(), d.fields.get("shop", "")) for d in blocks.documents()
    ]
    names = [f"a:{n + 1}" if name is None else str(name) for n, name in enumerate(ids)]
    words = [["café", str(n)] if text else [] for n, text in enumerate(texts)]
    assert found == list(zip(names, words, shops, strict=True))


@pytest.mark.parametrize("field", ["text", "turns.sad", "Body.x"])
def test_a_wrong_column_is_refused_with_the_right_ones(field, write, texts):
    with pytest.raises(JetoolsError, match=r"it has: ID, Body, tokens, turns\.said, meta\.key"):
        texts(write("a", parquet(COLUMNS)), text_field=field)


def test_large_and_small_files_in_a_folder_or_an_archive(write, tmp_path):
    rng = random.Random(0)
    parts = [["a"], [rng.randbytes(500).hex() for _ in range(700)], ["b"]]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for number, rows in enumerate(parts):
            path = write(f"in/part-{number}", parquet({"text": rows}, row_group_size=300))
            archive.write(path, path.name)
    write("in/_metadata", b"PAR1\x15")
    for corpus in ("in", "all.zip"):
        found = read_documents(tmp_path / corpus, TextOptions(), Resources(temp_dir=tmp_path))
        assert [text for _, text in found] == [row for rows in parts for row in rows]


def test_a_damaged_file_is_an_error(write, texts):
    data = parquet({"text": ["one two"]}, compression="none", write_page_checksum=True)
    for damaged in (data[:-9], data.replace(b"one", b"ten", 1), b"not parquet"):
        with pytest.raises(JetoolsError, match="not a whole Parquet file"):
            texts(write("a.parquet", damaged))


def test_a_page_that_does_not_fit_is_refused_with_a_limit_that_is_enough(write):
    rng = random.Random(0)
    path = write("a", parquet({"text": [rng.randbytes(9).hex(" ") * 12_000 for _ in range(12)]}))
    with pytest.raises(JetoolsError, match=r"pages takes about.*Raise --memory to \d+M") as refusal:
        list(read_documents(path, TextOptions(), Resources(memory=256 << 20)))
    enough = int(str(refusal.value).split()[-1][:-2]) << 20
    assert len(list(read_documents(path, TextOptions(), Resources(memory=enough)))) == 12


def fields_of(path, *fields, **options):
    blocks = Blocks(path, TextOptions(**options), Resources(), named=True, fields=fields)
    return [(d.name, d.text.decode(), *map(d.fields.get, fields)) for d in blocks.documents()]


def test_values_are_as_their_writer_meant_them(write):
    evening = datetime.datetime(2020, 12, 31, 23, tzinfo=datetime.timezone.utc)
    columns = {
        "text": [["a", None, "b"]],
        "zoned": pa.array([evening], pa.timestamp("ns", "+09:00")),
        "single": pa.array([0.3], pa.float32()),
        "far": pa.array([3_000_000], pa.date32()),
        "bad": pa.array([b"caf\xe9"]).view(pa.string()),
        "tags": pa.array([[("k", 7)]], pa.map_(pa.string(), pa.int8())),
    }
    found = fields_of(write("a", parquet(columns)), "zoned", "single", "far", "bad", "tags.k")
    assert found == [("a:1", "a b", "2021-01-01T08:00:00+09:00", "0.3", "10183-09-21", "café", "7")]
    old = {"text": ["a"], "day": [datetime.datetime(1600, 5, 4)]}
    spark = parquet(old, use_deprecated_int96_timestamps=True, store_schema=False)
    assert fields_of(write("a", spark), "day") == [("a:1", "a", "1600-05-04T00:00:00")]


def test_pandas_periods_index_and_partitions(write, tmp_path):
    pd = pytest.importorskip("pandas")
    periods = {unit: pd.Period("1969-11-05", unit) for unit in "MQYW"}
    table = pd.DataFrame({"text": ["a", "b"], **periods}, pd.RangeIndex(10, 14, 2, name="id"))
    folder = write("set/year=5/_started_1", "no").parent
    for path in folder / "part.parquet", write("set/_temporary/0/part.parquet", ""):
        table.to_parquet(path)
    rest = "1969-11", "1969Q4", "1969", "5"
    assert fields_of(tmp_path / "set", *"MQY", "year") == [("10", "a", *rest), ("12", "b", *rest)]
    with pytest.raises(JetoolsError, match="to_timestamp"):
        fields_of(tmp_path / "set", "W")


@pytest.mark.parametrize("place", [7, 9, 12], ids=["size", "stored size", "values"])
def test_a_page_that_claims_a_gigabyte_is_refused_before_it_is_allocated(place, write, texts):
    data = parquet({"text": ["one two"]}, write_statistics=False)
    assert data[place - 1] == 0x15  # a 32-bit number of the first page's header follows
    claim = data[:place] + b"\xfe\xff\xff\xff\x07" + data[place + 1 :]
    with pytest.raises(JetoolsError, match="claims an impossible size"):
        texts(write("a", claim))
