import gzip
import lzma

import pytest

from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents


def read(folder, threads, **options):
    resources = Resources(threads, 8 << 30)
    return list(read_documents([folder], TextOptions(documents="line", **options), resources))


@pytest.fixture
def folder(tmp_path):
    """Runs of compressed files between plain ones. Some are empty, and some span many chunks."""
    for number in range(12):
        text = f"file {number} has words\n".encode() * [0, 1, 20_000, 3][number % 4]
        suffix, pack = [(".gz", gzip.compress), (".xz", lzma.compress), ("", bytes)][
            number % 5 // 2
        ]
        (tmp_path / f"{number:02}.txt{suffix}").write_bytes(pack(text))
    return tmp_path


def test_threads_change_nothing_in_a_folder_of_compressed_files(folder):
    expected = read(folder, 1)
    assert len(expected) == 3 * 20_004
    assert read(folder, 4) == expected


def test_files_that_cannot_be_read_are_skipped_and_the_next_ones_are_whole(folder):
    expected = read(folder, 1)
    (folder / "01a.gz").write_bytes(gzip.compress(b"%PDF-" + bytes(range(256)) * 5000))
    (folder / "01b.gz").symlink_to("absent")
    assert read(folder, 4, skip_unreadable=True) == expected


def test_a_file_that_is_cut_short_is_named(folder):
    (path := folder / "06.txt.gz").write_bytes(path.read_bytes()[:-20])
    with pytest.raises(JetoolsError, match=r"06\.txt\.gz: the compressed data is cut short"):
        read(folder, 4)
