import bz2
import gzip
import lzma
import random
import sys

import pytest

from jetools.formats.lines import read_lines
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.compression import ZSTD, codec

LINES = ["Le café “crème” coûte 3 €…", "", "naïve second line", "last"]
TEXT = "\n".join(LINES)
SAVED = {
    "utf-8": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "joined with boms": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
    "crlf": (TEXT + "\n").replace("\n", "\r\n").encode(),
    "cr": (TEXT + "\n").replace("\n", "\r").encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + TEXT).encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "windows-1252": TEXT.encode("cp1252"),
    "mixed": LINES[0].encode() + TEXT[len(LINES[0]) :].encode("cp1252"),
}
COMPRESSORS = pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, codec(ZSTD, "").compress]
)


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("chunk", [1, 2, 5, 1 << 18])
def test_how_a_file_was_saved_changes_nothing(form, chunk, write, texts, chunking):
    chunking(chunk, 7)
    path = write("a.txt", SAVED[form])
    assert texts(path) == list(read_lines(path)) == LINES


def test_one_warning_counts_the_files_that_are_not_utf8(write, texts, messages):
    texts(write("a.txt", b"fine\ncaf\xe9 \xe9\n"), write("b.txt", b"caf\xe9"))
    (warning,) = [record.message for record in messages.records if record.levelname == "WARNING"]
    assert "2 files" in warning and "a.txt:2" in warning and "--encoding" in warning


def test_a_given_encoding_is_strict(write, texts):
    assert texts(write("a.txt", "привет мир".encode("cp1251")), encoding="cp1251") == ["привет мир"]
    with pytest.raises(JetoolsError, match=r"b\.txt: line 2 is not valid utf-8"):
        texts(write("b.txt", b"fine\ncaf\xe9 au lait"), encoding="utf-8")
    with pytest.raises(UsageError, match="--encoding"):
        texts("a.txt", encoding="hex")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_needs_its_encoding_named(encoding, write, texts):
    path = write("a.txt", TEXT.encode(encoding))
    with pytest.raises(JetoolsError, match="--encoding utf-16-le or utf-16-be"):
        texts(path)
    with pytest.raises(JetoolsError, match="--encoding"):
        texts(path, encoding="utf-16")
    assert texts(path, encoding=encoding) == LINES


def test_an_ornament_of_control_codes_is_not_binary(write, texts):
    assert texts(write("a.txt", "signed\n" + "\2 " * 30))[0] == "signed"


def test_a_stray_nul_is_a_space(write, texts, messages):
    assert texts(write("a.txt", "word " * 40 + "\na\0b"))[1] == "a b"
    assert "a.txt:2" in messages.text


@pytest.mark.parametrize(
    "content", [random.Random(0).randbytes(3000), b"%PDF-1.4\nobj", bytes(100), b"\1\0\2\0" * 99]
)
def test_binary_is_refused(content, write, texts):
    with pytest.raises(JetoolsError, match=r"a\.txt: it is a binary file.*--skip-unreadable"):
        texts(write("a.txt", content))


@COMPRESSORS
def test_every_member_of_a_compressed_file_is_read(compress, write, texts):
    members = compress(b"one tw") + bytes(8) + compress(b"") + compress(b"o\n" + b"x y\n" * 99999)
    assert texts(write("a.txt", members)) == ["one two", *["x y"] * 99999]


@COMPRESSORS
def test_a_damaged_later_member_is_an_error(compress, write, texts):
    first, second = compress(b"one\n"), compress(b"two\n" * 50)
    for damaged in (second[:-3], second[:2], b"?" + second[1:]):
        with pytest.raises(JetoolsError, match=r"cut short|corrupt"):
            texts(write("a.txt", first + damaged), skip_unreadable=True)


def test_a_python_without_a_codec_refuses_only_its_files(write, texts, monkeypatch):
    packed = write("a.xz", lzma.compress(b"text"))
    monkeypatch.setitem(sys.modules, "lzma", None)
    assert texts(write("b", "text")) == ["text"]
    with pytest.raises(JetoolsError, match=r"a\.xz: its compression needs the module lzma"):
        texts(packed)
