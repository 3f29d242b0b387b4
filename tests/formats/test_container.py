import gzip
import json
import multiprocessing
import struct
import zlib

import numpy as np
import pytest

from jetools.formats.container import (
    ContainerReader,
    ContainerWriter,
    load_container,
    read_container,
    write_container,
)
from jetools.formats.strings import pack_strings, unpack_strings
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources

WORDS = ["the", "", "naïve", "two words", "日本"]
ARRAYS = {
    "rows": np.arange(48, dtype=np.float32).reshape(3, 16)[:, :5],
    "nothing": np.zeros((0, 4), np.int64),
    **pack_strings("words", WORDS),
}


@pytest.fixture
def path(tmp_path):
    with open_output(tmp_path / "a.bin") as output:
        writer = ContainerWriter(output, "records", {"window": 10})
        writer.arrays(ARRAYS)
        writer.claim_chunk(np.arange(5, dtype=np.uint32))()
        writer.finish({"total": 5})
    return tmp_path / "a.bin"


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_round_trip(path, compress):
    path.write_bytes(compress(path.read_bytes()))
    container = load_container(path)
    assert (container.kind, container.header) == ("records", {"window": 10})
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(container.arrays[name], array, strict=True)
    assert unpack_strings(container, "words") == WORDS


def test_chunks_and_trailer(path):
    with open_input(path) as source:
        reader = ContainerReader(source)
        reader.arrays()
        assert [chunk.view(np.uint32).tolist() for chunk in reader.chunks()] == [[0, 1, 2, 3, 4]]
    assert reader.trailer == {"total": 5}


def test_a_reader_written_from_the_specification_agrees(path):
    data, at, blocks = path.read_bytes(), 0, []

    def take(size):
        nonlocal at
        part, at = data[at : at + size], at + size + 4
        assert data[at - 4 : at] == struct.pack("<I", zlib.crc32(part))
        return part

    assert take(28) == b"\x89JET\r\n\x1a\n\1\0\0\0" + b"records".ljust(16, b"\0")
    while at < len(data):
        tag, text_size, size = struct.unpack("<4sIQ", take(16))
        description = json.loads(take(text_size))
        assert at % 64 == 0
        blocks.append((tag, description, take(size)))
    assert [tag for tag, _, _ in blocks] == [b"HEAD", *[b"ARRY"] * 4, b"CHNK", b"END "]
    assert blocks[1][1] == {"name": "rows", "dtype": "<f4", "shape": [3, 5]}
    assert blocks[1][2] == ARRAYS["rows"].tobytes()


def test_every_cut_and_every_flipped_bit_is_noticed(path):
    whole = path.read_bytes()
    for at in range(1, len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(JetoolsError, match=r"a\.bin: it is cut short"):
            load_container(path)
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with pytest.raises(JetoolsError, match=r"a\.bin: the file is corrupt"):
            load_container(path)


def test_each_wrong_file_has_its_own_error(path):
    whole = path.read_bytes()
    newer = whole[:8] + struct.pack("<I", 99) + whole[12:28]
    for content, message in [
        (whole, "holds co-occurrence records.*jetools vocab"),
        (b"", "empty"),
        (b"some text here", "not a jetools file"),
        (newer + struct.pack("<I", zlib.crc32(newer)), "newer jetools"),
    ]:
        path.write_bytes(content)
        with pytest.raises(JetoolsError, match=message):
            load_container(path, ["vocabulary"])
    path.write_bytes(whole * 2)
    with pytest.raises(JetoolsError, match="jetools merge"):
        load_container(path)


def test_only_a_file_that_requires_a_feature_has_version_2(tmp_path, monkeypatch):
    def written(header):
        with open_output(tmp_path / "file") as output:
            write_container(output, "vocabulary", header, {})
        return struct.unpack_from("<I", (tmp_path / "file").read_bytes(), 8)[0]

    assert written({"section": {"requires": []}}) == 1
    assert written({"requires": ["b"], "section": {"requires": ["a"]}}) == 2
    monkeypatch.setattr("jetools.formats.container.FEATURES", {"a"})
    with pytest.raises(JetoolsError, match="it needs 'b', which this jetools lacks"):
        load_container(tmp_path / "file")
    monkeypatch.setattr("jetools.formats.container.FEATURES", {"a", "b"})
    assert load_container(tmp_path / "file").header["requires"] == ["a", "b"]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("way", ["lease", "fork", "memory", "temporary copy"])
def test_a_model_in_use_outlives_its_file(way, tmp_path, monkeypatch):
    arrays = {"many": np.arange(1_200_001, dtype=np.float32), **ARRAYS}
    with open_output(path := tmp_path / "model.bin") as output:
        write_container(output, "wemap", {}, arrays)
    if way not in ("lease", "fork"):
        monkeypatch.setattr("jetools.formats.mapping._take_lease", lambda _: False)
    resources = Resources(1, 8 << 30 if way == "temporary copy" else None, tmp_path)
    with open_input(path) as source:
        loaded = read_container(source, resources=resources).arrays

    def overwrite():
        for content in bytes(path.stat().st_size), b"":
            path.write_bytes(content)
            for name, array in arrays.items():
                assert np.array_equal(loaded[name], array) and not loaded[name].flags.writeable

    if way == "fork":
        (child := multiprocessing.get_context("fork").Process(target=overwrite)).start()
        child.join()
        assert child.exitcode == 0
    overwrite()
