import os

import pytest

from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io import outputs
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
