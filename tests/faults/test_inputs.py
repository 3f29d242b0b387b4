"""Every command, against each way in which a file that it reads can be wrong."""

import gzip
import random

import pytest

from tests.faults.files import TRAIN

RESUME = "--resume -o out --checkpoint {}"
# The line, and a file that is right for it.
READERS = {
    "cooccur": ("cooccur text.txt --vocab {} -o out", "vocab.bin"),
    "shuffle": ("shuffle {} -o out", "records.bin"),
    "merge-vocabularies": ("merge vocab-0.bin {} -o out", "vocab-1.bin"),
    "merge-records": ("merge records.bin {} -o out", "shuffled.bin"),
    "train-wemap": ("train-wemap {} --dim 4 --epochs 1 -o out", "shuffled.bin"),
    "train-ste": ("train-ste text.txt --vocab {} --topics 2 --epochs 1 -o out", "vocab.bin"),
    "resume-wemap": (f"{TRAIN['wemap']} {RESUME}", "wemap.checkpoint"),
    "resume-ste": (f"{TRAIN['ste']} {RESUME}", "ste.checkpoint"),
    "topics": ("topics {}", "ste.bin"),
    "infer": ("infer {} text.txt --vectors out", "ste.bin"),
    "neighbors": ("neighbors {} bank", "wemap.bin"),
    "eval": ("eval heldout {} text.txt --resamples 0", "ste.bin"),
    "export": ("export {} -o out", "wemap.bin"),
    "report": ("report {} -o out", "ste.bin"),
    "info": ("info {} --verify", "wemap.checkpoint"),
}
KINDS = {"vocab.bin", "records.bin", "wemap.bin", "ste.bin", "wemap.checkpoint", "ste.checkpoint"}
MODELS = {"wemap.bin", "ste.bin"}
ALSO_RIGHT = {
    **dict.fromkeys(["cooccur", "train-ste"], MODELS | {"records.bin"}),
    **dict.fromkeys(["shuffle", "merge-records", "train-wemap"], frozenset({"records.bin"})),
    **dict.fromkeys(["neighbors", "export", "report"], MODELS),
    "info": KINDS,
}
TEXT_READERS = {
    "vocab": "vocab {} --min-count 1 -o out",
    "cooccur": "cooccur {} --vocab vocab.bin -o out",
    "train-ste": "train-ste {} --vocab vocab.bin --topics 2 --epochs 1 --deterministic -o out",
    "infer": "infer ste.bin {} --vectors out",
}
each_reader = pytest.mark.parametrize("name", READERS)
each_text_reader = pytest.mark.parametrize("line", TEXT_READERS.values(), ids=TEXT_READERS)


@pytest.fixture
def refusal(start, folder):
    """The error for a file of these bytes. It must name the file, and spare all that exists."""

    def run(line, data):
        (folder / "out").write_text("earlier")
        if data is not None:
            (folder / "given").write_bytes(data)
        error = start(line.format("given")).error()
        assert "error: given" in error
        assert (folder / "out").read_text() == "earlier"
        assert data is None or (folder / "given").read_bytes() == data
        return error

    return run


@each_reader
def test_missing_or_empty(refusal, name):
    line, _ = READERS[name]
    if "--resume" not in line:
        assert "No such file" in refusal(line, None)
    assert "it is empty" in refusal(line, b"")


@each_reader
def test_cut_off(refusal, folder, name):
    line, right = READERS[name]
    data = (folder / right).read_bytes()
    for size in (5, random.Random(name).randrange(32, len(data)), len(data) - 1):
        assert "cut short" in refusal(line, data[:size])


@each_reader
def test_a_flipped_bit(refusal, folder, name):
    line, right = READERS[name]
    for bit in random.Random(name).sample(range(8 * (folder / right).stat().st_size), 3):
        data = bytearray((folder / right).read_bytes())
        data[bit // 8] ^= 1 << bit % 8
        assert "corrupt" in refusal(line, data)


@each_reader
def test_the_wrong_kind(refusal, folder, name):
    line, right = READERS[name]
    if name != "train-wemap":  # It also takes text.
        refusal(line, (folder / "text.txt").read_bytes())
    for wrong in sorted(KINDS - {right} - ALSO_RIGHT.get(name, set())):
        assert "corrupt" not in refusal(line, (folder / wrong).read_bytes())


@each_text_reader
def test_text_that_is_missing_empty_cut_off_flipped_or_binary(refusal, folder, line):
    packed = gzip.compress((folder / "text.txt").read_bytes())
    assert "No such file" in refusal(line, None)
    refusal(line, b"")
    assert "cut short" in refusal(line, packed[:-9])
    assert "corrupt" in refusal(line, packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:])
    assert "binary" in refusal(line, (folder / "ste.bin").read_bytes())


@each_text_reader
def test_text_in_several_files_however_saved(start, folder, line):
    lines = (folder / "text.txt").read_text("utf-8").splitlines(keepends=True)
    parts = ["".join(lines[start : start + 4]) for start in (0, 4, 8)]
    clean = [part.encode() for part in parts]
    saved = [
        gzip.compress(parts[0].encode("utf-8-sig")),
        parts[1].replace("\n", "\r\n").encode("utf-16"),
        parts[2].encode("cp1252"),
    ]
    outputs = []
    for files in (clean, saved):
        for name, data in zip("abc", files, strict=True):
            (folder / name).write_bytes(data)
        start(line.format("a b c")).finish()
        outputs.append((folder / "out").read_bytes())
    assert outputs[0] == outputs[1]


def test_records_with_another_corpuss_vocabulary(start, folder):
    (folder / "other.txt").write_text("one 9\ntwo 5\n")
    for records in ("records.bin", "glove-records.bin"):
        assert "--vocab" in start(f"train-wemap {records} --vocab other.txt -o out").error()


@pytest.mark.parametrize("row", ["boat 1 nan 3", "boat 1 2"])
def test_a_bad_row_of_vectors_is_named_by_its_line(refusal, row):
    assert "line 3" in refusal("neighbors {} bank", f"bank 1 2 3\nfish 3 2 1\n{row}\n".encode())


def test_a_bad_byte_in_vectors_is_only_a_warning(start, folder):
    (folder / "given").write_bytes(b"bank 1 2 3\ncaf\xe9 3 2 1\n")
    assert "warning" in start("neighbors given café").finish()
