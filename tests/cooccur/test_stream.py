import gzip
import io
import struct

import numpy as np
import pytest

from jetools.cooccur.stream import RecordReader, RecordsHeader, RecordWriter, open_records
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.records import CHUNK_RECORDS, RECORD
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.outputs import Output

WORDS = Vocabulary(["w0", "w1", "w2"], np.ones(3, np.int64))
SOME = [(0, 1, 1.5), (2, 0, 0.25)]


def read_stream(data, vocabulary=None):
    reader = RecordReader(Input(io.BytesIO(data), "piped"), vocabulary)
    return [record for chunk in reader.chunks() for record in chunk.tolist()]


def glove_bytes(records):
    return b"".join(struct.pack("<iid", *record) for record in records)


@pytest.mark.parametrize("format", ["jetools", "glove"])
@pytest.mark.parametrize("count", [1, CHUNK_RECORDS, 2 * CHUNK_RECORDS + 7])
def test_any_pieces_give_the_same_file_and_read_back(write_records, format, count):
    random = np.random.default_rng(count)
    records = np.empty(count, RECORD)
    records["word"], records["context"] = random.integers(0, 3, (2, count))
    records["value"] = random.lognormal(0, 4, count)
    path = write_records("whole", records, format=format)

    stream = io.BytesIO()
    writer = RecordWriter(Output(stream, "pieces"), RecordsHeader(WORDS), format)
    for piece in np.split(records, np.sort(random.integers(0, count, 6))):
        writer.write(piece)
    writer.finish()
    assert stream.getvalue() == path.read_bytes()

    with open_records(path, WORDS) as reader:
        assert np.array_equal(np.concatenate(list(reader.chunks())), records)
    assert reader.is_glove == (format == "glove")
    assert reader.totals.records == count <= reader.expected
    assert reader.totals.weight == pytest.approx(records["value"].astype(float).sum(), rel=1e-12)


def test_the_header_comes_back(write_records):
    given = {"options": {"window": 3}, "shuffled": True, "seed": 9, "shard": (1, 4)}
    with open_records(write_records("r", SOME, ["α", "b c", "d"], **given)) as reader:
        assert {name: getattr(reader.header, name) for name in given} == given
        assert reader.header.vocabulary.words == ["α", "b c", "d"]


def test_gloves_layout(write_records):
    data = glove_bytes([(1, 2, 1.5), (3, 1, 0.25)])
    assert write_records("r", SOME, format="glove").read_bytes() == data
    assert read_stream(data, WORDS) == read_stream(gzip.compress(data), WORDS) == SOME


def test_a_cut_or_a_flipped_bit_anywhere_is_an_error(write_records):
    data = write_records("r", SOME).read_bytes()
    assert read_stream(data) == SOME
    for at in range(len(data)):
        with pytest.raises(JetoolsError, match=r"piped: it is (cut short|empty)"):
            read_stream(data[:at])
        with pytest.raises(JetoolsError, match="piped: the file is corrupt"):
            read_stream(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ((3, 0, 1), "not in the vocabulary"),
        ((0, 3, 1), "not in the vocabulary"),
        *(((0, 0, v), "has the count") for v in (0, -0.0, -1, np.nan, np.inf)),
    ],
)
def test_a_bad_record_under_a_good_checksum(
    write_records, read_records, monkeypatch, record, message
):
    monkeypatch.setattr("jetools.cooccur.stream.sum_values", lambda _: 0.0)  # JSON has no NaN
    with pytest.raises(JetoolsError, match=f"record 3 .*{message}"):
        read_records(write_records("r", [*SOME, record]))


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (glove_bytes([(4, 1, 1)]), "record 3 names a word beyond the 3 in --vocab"),
        (glove_bytes([(0, 1, 1)]), "record 3 has an impossible word id"),
        (glove_bytes([(1, -5, 1)]), "record 3 has an impossible word id"),
        (glove_bytes([(1, 1, 1e300)]), "record 3 has the count inf"),
        (bytes(16), "record 3 has an impossible word id"),
        (b"\1\0\0", "cut short"),
    ],
)
def test_damage_to_gloves_records(tail, message):
    with pytest.raises(JetoolsError, match=message):
        read_stream(glove_bytes([(1, 2, 1.5), (3, 1, 0.25)]) + tail, WORDS)


def test_the_vocabulary_must_be_there_and_be_the_right_one(write_records, read_records):
    with pytest.raises(JetoolsError, match=r"do not hold their words.*--vocab"):
        read_records(write_records("g", SOME, format="glove"))
    with pytest.raises(JetoolsError, match="another vocabulary"):
        read_records(write_records("r", SOME, ["w1", "w0", "w2"]), WORDS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_text_is_not_taken_for_gloves_records(encoding):
    with pytest.raises(JetoolsError, match=r"not a jetools file.*jetools cooccur"):
        read_stream(("the 120\nof 64\n" * 100).encode(encoding), WORDS)


def test_files_joined_with_cat_are_refused(write_records):
    with pytest.raises(JetoolsError, match="jetools merge"):
        read_stream(write_records("r", SOME).read_bytes() * 2)


def test_a_vocabulary_far_larger_than_gloves_records_need_is_a_warning(caplog):
    large = Vocabulary([str(n) for n in range(300)], np.ones(300, np.int64))
    read_stream(glove_bytes([(1, 298, 1)]), large)
    assert not caplog.text
    read_stream(glove_bytes([(1, 297, 1)]), large)
    assert "last 3 words in --vocab" in caplog.text
