import bz2
import gzip
import lzma
import os

import numpy as np
import pytest

from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io import outputs
from jetools.runtime.io.compression import ZSTD, codec
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.outputs import open_output


@pytest.fixture(params=["unnamed", "named"])
def path(request, tmp_path, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(outputs, "_open_unnamed", lambda folder: None)
    (tmp_path / "out").write_bytes(b"old")
    return tmp_path / "out"


def test_the_file_changes_only_at_the_end_and_keeps_its_mode(path):
    path.chmod(0o640)
    with open_output(path) as output:
        output.write(b"new")
        output.flush()
        assert path.read_bytes() == b"old"
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o640)
    assert os.listdir(path.parent) == ["out"]


def test_a_failure_leaves_the_earlier_file_and_nothing_else(path):
    with pytest.raises(KeyError), open_output(path) as output:
        output.write(b"new")
        raise KeyError
    assert path.read_bytes() == b"old"
    assert os.listdir(path.parent) == ["out"]


def test_a_link_is_followed_and_an_input_is_refused(path):
    link = path.with_name("link")
    link.symlink_to(path)
    with pytest.raises(UsageError, match="replace an input"), open_output(link, [path]):
        pass
    with open_output(link) as output:
        output.write(b"new")
    assert link.is_symlink() and path.read_bytes() == b"new"


def test_a_missing_folder_is_found_on_opening(path):
    with pytest.raises(JetoolsError, match="nowhere/out: cannot write it"):
        open_output(path.parent / "nowhere" / "out").__enter__()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_device_is_an_error():
    with pytest.raises(JetoolsError, match="Free some space"), open_output("/dev/full") as output:
        output.write(b"data")


@pytest.mark.parametrize(
    ("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma), ("zst", codec(ZSTD, ""))]
)
def test_a_name_asks_for_compression(tmp_path, suffix, library):
    with open_output(tmp_path / f"out.{suffix}") as output:
        assert output.write(b"word " * 1000) == 5000
        output.flush()
        output.write(np.arange(3, dtype="<u2"))
    assert (
        library.decompress((tmp_path / f"out.{suffix}").read_bytes())
        == b"word " * 1000 + b"\0\0\1\0\2\0"
    )


def test_a_file_cannot_be_read_while_it_is_an_output(path):
    with pytest.raises(UsageError, match="replace an input"), open_output(path), open_input(path):
        pass
    with open_input(path) as source:
        assert source.read() == b"old"


def test_a_descriptor_is_written_through(tmp_path):
    with open(tmp_path / "all", "wb", buffering=0) as shell:
        shell.write(b"head ")
        with open_output(f"/dev/fd/{shell.fileno()}") as output:
            output.write(b"ours")
        shell.write(b" tail")
    assert (tmp_path / "all").read_bytes() == b"head ours tail"


@pytest.mark.parametrize(
    ("name", "remedy"), [("x" * 300, "shorter name"), ("new/", "not a folder")]
)
def test_an_impossible_name_is_found_on_opening(tmp_path, name, remedy):
    with pytest.raises(JetoolsError, match=remedy):
        open_output(f"{tmp_path}/{name}").__enter__()
