import gzip
import io
import lzma
import struct
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from jetools.formats import binary_vectors, text_vectors
from jetools.formats.text_vectors import format_rows
from jetools.models import load_model
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.resources import Resources
from jetools.vectors.settings import ModelOptions

WORDS = ["the", "1990", "café", "nan", '"', "#tag", "語"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)
ROWS = "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(WORDS, VECTORS, strict=True))
TEXT = f"{len(WORDS)} 4\n{ROWS}"


def binary(words=WORDS, vectors=VECTORS, end=b"\n"):
    rows = (w.encode() + b" " + v.tobytes() + end for w, v in zip(words, vectors, strict=True))
    return b"%d %d\n" % vectors.shape + b"".join(rows)


@pytest.fixture
def load(tmp_path):
    def load(data, threads=1, **options):
        path = tmp_path / "vectors"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_model(path, ModelOptions(**options), Resources(threads=threads))

    return load


SAVED_AS = {
    "word2vec": TEXT,
    "glove": ROWS,
    "fasttext": TEXT.replace("\n", " \n"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "tabs": ROWS.replace(" ", "\t"),
    "blank lines": "\n" + TEXT.replace("\n", "\n\n"),
    "no last line end": TEXT.rstrip(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(ROWS.encode()),
    "binary": binary(),
    "binary without line ends": binary(end=b""),
    "binary xz": lzma.compress(binary()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_vectors(load, form):
    model = load(SAVED_AS[form])
    assert model.words == WORDS
    assert np.array_equal(model.vectors, VECTORS)


@pytest.mark.parametrize("is_binary", [False, True])
def test_reads_what_gensim_writes_across_many_blocks(load, tmp_path, monkeypatch, is_binary):
    for module in (text_vectors, binary_vectors):
        monkeypatch.setattr(module, "BLOCK_BYTES", 4099)
    keyed = KeyedVectors(30)
    keyed.add_vectors(list(map(str, range(900))), np.random.default_rng(1).normal(size=(900, 30)))
    keyed.save_word2vec_format(str(tmp_path / "theirs"), binary=is_binary)
    model = load((tmp_path / "theirs").read_bytes(), threads=3)
    assert model.words == keyed.index_to_key
    assert np.array_equal(model.vectors, keyed.vectors)


def test_any_float_survives_being_written_and_read(load):
    values = np.random.default_rng(2).integers(2**32, size=60_000, dtype=np.uint32).view(np.float32)
    limits = np.finfo(np.float32)
    edges = [0, -0.0, 1, 10, 0.1, 1e5, 1e-5, limits.max, limits.tiny, limits.smallest_subnormal]
    rows = np.r_[np.float32(edges), values[np.isfinite(values)]][:50_000].reshape(-1, 50)
    lines = format_rows(rows)
    assert lines[0].startswith(b"0.0 -0.0 1.0 10.0 0.1 ")
    by_python = np.array([[float(x) for x in line.split()] for line in lines], np.float32)
    by_us = load(b"".join(b"w%d %s" % pair for pair in enumerate(lines))).vectors
    assert by_python.tobytes() == by_us.tobytes() == rows.tobytes()


def test_numbers_are_read_as_python_reads_them(load):
    numbers = ["+1", ".5", "5.", "-1E+2", "1e-400", "0.000000000000000000000012", "0." + "3" * 40]
    numbers += ["123456789012345678901234", "1.000000000000000000e+00", "007"]
    model = load("".join(f"w{i} {number} 1\n" for i, number in enumerate(numbers)))
    assert model.vectors[:, 0].tolist() == [np.float32(float(number)) for number in numbers]


def test_words_keep_their_spaces(load):
    words = ["the", ". . .", "new york", "route 66", "web 2.0", "a\xa0b", "end"]
    rows = [f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, VECTORS, strict=True)]
    for data in ("".join(rows), binary(words)):
        model = load(data)
        assert model.words == words
        assert np.array_equal(model.vectors, VECTORS)


def test_a_repeated_word_keeps_its_first_vector(load, caplog):
    model = load("4 2\na 1 2\nb 3 4\na 5 6\nc 7 8\n")
    assert model.words == ["a", "b", "c"]
    assert model.vectors.tolist() == [[1, 2], [3, 4], [7, 8]]
    assert "skipped 1 vector" in caplog.text


def test_bad_bytes_give_one_warning(load, caplog):
    assert load(b"3 2\nna\xefve 1 2\ncaf\xe9 3 4\nx 5 6\n").words == ["naïve", "café", "x"]
    assert [record.message.count("2 words") for record in caplog.records] == [1]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("bad 0.1 0.2", "ends in 2 numbers"),
        ("12 0.1 0.2", "ends in 2 numbers"),
        ("bad 0.1 0.2 0.3 0.4", "ends in 4 numbers"),
        ("bad", "ends in 0 numbers"),
        ("bad 0.1 nan 0.3", "nan is not a finite"),
        ("bad 0.1 -inf 0.3", "-inf is not a finite"),
        ("bad 0.1 1e39 0.3", "1e39 is not a finite"),
        ("bad 0.1 0.2 0,3", "'0,3' is not a number"),
        ("bad 0.1 0.2 1e", "'1e' is not a number"),
    ],
)
@pytest.mark.parametrize("header", ["", "301 3\n"])
def test_a_bad_row_is_named_by_its_line(load, monkeypatch, header, row, problem):
    monkeypatch.setattr(text_vectors, "BLOCK_BYTES", 500)
    good = [f"w{i} 0.1 0.2 0.3\n" for i in range(300)]
    for place in (0, 250):
        with pytest.raises(JetoolsError, match=f"line {place + 1 + bool(header)}: .*{problem}"):
            load("".join([header, *good[:place], row + "\n", *good[place:]]), threads=2)


def test_no_cut_goes_unnoticed(load, caplog):
    for whole in (binary(end=b""), TEXT.encode(), gzip.compress(ROWS.encode())):
        for size in range(0, len(whole) - 1, 3):
            caplog.clear()
            try:
                load(whole[:size])
            except JetoolsError:
                continue
            # Only a cut within the very last number leaves a well-formed file.
            assert size > len(whole) - 12 and "no line end" in caplog.text


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("", "empty"),
        ("Some prose.\nMore of it.\n", "not word vectors"),
        ("the 120\nof 80\n", "vocabulary"),
        ("999999999999 3\na 1 2 3\n", "promises 999,999,999,999 vectors"),
        ("1 999999999999\na 1 2 3\n", "not word vectors"),
        ("1 2\na 1 2\nb 3 4\n", "Mend the header"),
        (b"\xba\x16\x4f\x2f" + bytes(60), "fastText model is cut short"),
        (struct.pack("<iid", 1, 2, 0.5) * 6, "co-occurrence records"),
        (binary(vectors=VECTORS * np.float32([1, 1, np.nan, 1])), "vector 1 holds NaN"),
    ],
)
def test_what_is_not_vectors_is_refused(load, data, problem):
    with pytest.raises(JetoolsError, match=problem):
        load(data)


def test_gloves_header_may_leave_out_its_unknown_word(load):
    assert load("1 2\na 1 2\n<unk> 3 4\n").words == ["a", "<unk>"]


def test_gloves_binary_vectors_need_their_vocabulary(load, tmp_path):
    rows = np.arange(1.0, 25).reshape(6, 4)
    vocab = tmp_path / "vocab.txt"
    vocab.write_text("a 9\nb 8\nc 7\n")
    assert load(rows.tobytes(), vocab=vocab)["b"].tolist() == [5 + 17, 6 + 18, 7 + 19]
    assert load(rows.tobytes(), vocab=vocab, side="context")["a"].tolist() == [13, 14, 15]
    with pytest.raises(JetoolsError, match="--vocab"):
        load(rows.tobytes())
    with pytest.raises(JetoolsError, match="does not fit"):
        load(rows.tobytes()[:-8], vocab=vocab)
    with pytest.raises(UsageError, match="--side"):
        load(TEXT, side="context")


@pytest.mark.parametrize("end", [b"\n", b""])
@pytest.mark.parametrize("dim", [8, 50])
def test_binary_phrases_are_told_from_spaces_among_a_vectors_bytes(load, end, dim):
    generator = np.random.default_rng(dim)
    parts = ["a", "of", "the", "bank", "crème", "語"]
    words = [" ".join([*generator.choice(parts, (i + 1) % 4), f"w{i}"]) for i in range(3000)]
    vectors = generator.normal(size=(len(words), dim)).astype(np.float32)
    vectors.view(np.uint8)[::7, 1] = ord(" ")
    model = load(binary(words, vectors, end))
    assert model.words == words
    assert np.array_equal(model.vectors, vectors)


def test_a_blank_word_keeps_its_row(load):
    model = load("4 2\na 1 2\n  3 4\n 5 6\n\u3000 7 8\n")
    assert model.words == ["a", " ", "", "\u3000"]
    assert model.vectors[:, 0].tolist() == [1, 3, 5, 7]
    assert model.token_ids("a  a").tolist() == [0, 0]


def test_a_word_cut_inside_a_character_keeps_its_whole_ones(load, caplog):
    assert load(b"2 2\n" + "библиотека".encode()[:-1] + b" 1 2\nx 3 4\n").words[0] == "библиотек"
    assert "unfinished last character" in caplog.text


def test_the_encoding_can_be_given(load, caplog):
    data = "2 2\n学校 1 2\n老师 3 4\n".encode("gbk")
    assert load(data, model_encoding="gbk").words == ["学校", "老师"]
    with pytest.raises(JetoolsError, match="word 1 is not valid ascii"):
        load(data, model_encoding="ascii")
    load(data)
    assert "--model-encoding" in caplog.text


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_zip_stands_for_its_one_file(load):
    archive = zipped(**{"README.txt": "Hello", "v/a.bin": binary(), "__MACOSX/v/._a.bin": "\0"})
    for data in (archive, gzip.compress(archive)):
        assert np.array_equal(load(data).vectors, VECTORS)
    for data in (two := zipped(small=ROWS, large=ROWS), gzip.compress(two)):
        with pytest.raises(JetoolsError, match="it holds large, small"):
            load(data)


def test_numpys_own_archives_are_read(load):
    columns = np.asfortranarray(VECTORS, np.float64)
    np.savez_compressed(saved := io.BytesIO(), words=WORDS, vectors=columns)
    assert np.array_equal(load(saved.getvalue())["語"], VECTORS[-1])
    np.savez(saved := io.BytesIO(), words=np.array(WORDS, object), vectors=VECTORS)
    with pytest.raises(JetoolsError, match="dtype=str"):
        load(saved.getvalue())


def test_a_bare_matrix_does_not_lose_a_column_to_the_words(load, tmp_path):
    with pytest.raises(JetoolsError, match=r"numbers with no word.*--vocab"):
        load("0.5 1.5 2.5\n-1.0 2.0 3.0\n")
    (tmp_path / "labels").write_text("word\tcount\nx\t9\ny\t8\n")
    assert load("0.5 1.5 2.5\n-1.0 2.0 3.0\n", vocab=tmp_path / "labels")["y"].tolist() == [
        -1,
        2,
        3,
    ]
