import gzip
import io
import lzma
import os
import tarfile
import zipfile

import pytest

from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

POSTS = {f"{half}/{n}.txt": f"{half} {n}\nmore" for half in ("test", "train") for n in range(10)}
CLUTTER = {".DS_Store": "\0\0\1", "__MACOSX/train/1.txt": "\0\5\26", ".git/HEAD": "ref"}
EXPECTED = [(name, text.replace("\n", " ")) for name, text in POSTS.items()]


def tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, text in files.items():
            header = tarfile.TarInfo(f"./{name}")
            header.size = len(text)
            archive.addfile(header, io.BytesIO(text.encode()))
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in reversed(files.items()):
            archive.writestr(name, text)
    return buffer.getvalue()


PACKERS = {
    "tar": tar,
    "tar.xz": lambda files: lzma.compress(tar(files), preset=0),
    "zip": zipped,
    "zip.gz": lambda files: gzip.compress(zipped(files)),
}


@pytest.fixture(params=["folder", *PACKERS])
def pack(request, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def packed(files):
        if request.param != "folder":
            return write("corpus", PACKERS[request.param](files))
        for name, text in files.items():
            write(f"corpus/{name}", text)
        return tmp_path / "corpus"

    return packed


def test_many_small_files_are_a_document_each(pack, documents, messages):
    assert documents(pack(CLUTTER | POSTS)) == EXPECTED
    assert "read 20 documents from 20 files, one per file" in messages.text


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("day-{}.txt", "milk bread tea\n", 120),
        ("part-000{}", "It rains, again.\n", 120),
        ("part-{}.txt", "It rains, again.\n", 12),
        ("session-{}", "item\n", 12),
        ("poem-{}", "rain on the river\n\n", 12),
    ],
)
def test_small_files_of_records_are_read_by_line(name, line, expected, pack, texts):
    assert len(texts(pack({name.format(n): line * 10 for n in range(10, 22)}))) == expected


def test_few_files_are_read_by_line(pack, documents):
    expected = [("a:1", "x"), ("a:2", "y"), ("b/c:1", "z")]
    assert documents(pack({"a": "x\ny", "b/c": "z"})) == expected


def test_large_files_are_read_by_line(pack, texts):
    assert len(texts(pack({"large": ("word " * 200 + "\n") * 600} | POSTS))) == 640


def test_include(pack, documents):
    corpus = pack(POSTS)
    for pattern in ("train/*", "*train*", "train", "**/train/**/*.txt"):
        assert documents(corpus, include=[pattern]) == EXPECTED[10:]
    assert len(documents(corpus, include=["1.txt", "2.*"], documents="file")) == 4
    with pytest.raises(JetoolsError, match="no file matches --include rain"):
        documents(corpus, include=["rain"])


def test_a_binary_member_is_named_or_skipped(pack, documents, messages):
    corpus = pack(POSTS | {"z.pdf": "%PDF-1.7"})
    with pytest.raises(JetoolsError, match=r"corpus/z\.pdf: it is a binary file"):
        documents(corpus)
    assert documents(corpus, skip_unreadable=True) == EXPECTED
    assert "skipped 1 unreadable file" in messages.text


@pytest.mark.parametrize("last", ["missing", "picture.png", "report.docx"])
def test_a_bad_last_file_is_found_before_the_first_is_read(last, write, tmp_path):
    write("picture.png", b"\x89PNG\r\n")
    write("report.docx", zipped({"[Content_Types].xml": "<x/>"}))
    corpus = [write("long.txt", "some words\n" * 200_000), tmp_path / last]
    with pytest.raises(JetoolsError, match=last):
        next(read_documents(corpus, TextOptions()))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("size", [515, 1024, 1100, 20 * 1024])
def test_a_cut_off_tar_is_an_error_even_between_members(size, compress, write, documents):
    with pytest.raises(JetoolsError, match="cut short"):
        documents(write("a.tar", compress(tar(POSTS)[:size])), skip_unreadable=True)


def test_damaged_archives_are_errors(write, documents):
    bad_header = tar(POSTS).replace(b"./test/3", b"./test/X")
    bad_checksum = gzip.compress(tar(POSTS))[:-8] + bytes(8)
    bad_member = zipped(POSTS).replace(b"train 3", b"train X")
    for damaged in (bad_header, bad_checksum, bad_member, zipped(POSTS)[:-30]):
        with pytest.raises(JetoolsError, match="corrupt"):
            documents(write("a", damaged), skip_unreadable=True)


def test_joined_and_nested_archives(write, documents):
    nested = write("in/a.zip", zipped({"b.tar": tar({"c": "one"}) + tar({"d": "two"})})).parent
    assert documents(nested, include=["d"]) == [("a.zip/b.tar/d:1", "two")]


def test_links_in_a_folder(write, texts):
    folder = write("in/a", "one").parent
    (folder / "loop").symlink_to(folder)
    (folder / "b").symlink_to(write("elsewhere", "two"))
    assert texts(folder) == ["one", "two"]
    (folder / "c").symlink_to("nowhere")
    with pytest.raises(JetoolsError, match="broken link"):
        texts(folder)


def test_names_start_below_the_shared_folder(write, documents):
    found = documents(write("x/data.txt", "a"), write("y/data.txt", "b"), [["c"]])
    assert [name for name, _ in found] == ["x/data.txt:1", "y/data.txt:1", "1"]


def test_token_lists_in_every_shape():
    lists = [["a", "b"], [], ["c"]]
    for corpus in (lists, [lists], iter(lists), map(iter, lists), [iter(lists)]):
        assert list(read_documents(corpus, TextOptions())) == [("1", "a b"), ("2", ""), ("3", "c")]
    with pytest.raises(UsageError, match="document 2"):
        list(read_documents([["a"], "b c"], TextOptions()))


@pytest.mark.parametrize("in_folder", [False, True])
@pytest.mark.parametrize("change", ["empty", "append", "rewrite", "rename"])
def test_a_file_that_changes_while_it_is_read(change, in_folder, write):
    path = write("in/a", f"{'word ' * 200}\n" * 3000)
    os.utime(path, (0, 0))
    options = TextOptions(skip_unreadable=True)
    found = read_documents(path.parent if in_folder else path, options, Resources(threads=1))
    next(found)
    if change == "rename":  # the reader keeps the old file, whole
        write("new", "other").replace(path)
        assert len(list(found)) == 2999
        return
    with open(path, {"empty": "w", "append": "a", "rewrite": "r+"}[change]) as file:
        file.write("x")
    with pytest.raises(JetoolsError, match="in/a: it changed while it was being read"):
        list(found)


@pytest.mark.parametrize("stored", ["données", "donne\u0301es"])
def test_zip_names_in_utf8_without_the_flag(stored, write, documents):
    placeholder = "x" * len(stored.encode())
    data = zipped({f"{placeholder}/a": "one", "b": "two"})
    path = write("a.zip", data.replace(placeholder.encode(), stored.encode()))
    assert documents(path, include=["données"]) == [(f"{stored}/a:1", "one")]


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_bzip2_and_lzma_members_are_whole_or_an_error(method, write, texts):
    buffer, lines = io.BytesIO(), [f"line {n}" for n in range(9000)]
    with zipfile.ZipFile(buffer, "w", method) as archive:
        archive.writestr("a", "\n".join(lines))
        archive.writestr("empty", "")
    data, checksum = buffer.getvalue(), archive.getinfo("a").CRC.to_bytes(4, "little")
    assert texts(write("a.zip", data)) == lines
    for damaged in (data.replace(checksum, bytes(4)), data[:900] + bytes(50) + data[950:]):
        with pytest.raises(JetoolsError, match="corrupt"):
            texts(write("b.zip", damaged))
