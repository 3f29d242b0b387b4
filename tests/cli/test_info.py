import gzip
import json

import numpy as np
import pytest

from jetools.api.info import info
from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import write_container
from jetools.formats.records import RECORD
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import open_output
from tests.wemap.synthetic import write_wemap

VOCABULARY = Vocabulary(["a", "b"], np.array([2**33, 2]), Tokenizer("words"))


@pytest.fixture
def files(tmp_path, small_wemap):
    with open_output(tmp_path / "vocabulary") as output:
        write_container(output, "vocabulary", VOCABULARY.header(), VOCABULARY.arrays())
    with open_output(tmp_path / "checkpoint") as output:
        header = {"identity": {"model": "wemap"}, "state": {"epoch": 3}}
        write_container(output, "checkpoint", header, {"rows": np.ones(4, np.float32)})
    for format in ("jetools", "glove"):
        with open_output(tmp_path / f"{format}.records") as output:
            writer = RecordWriter(output, RecordsHeader(VOCABULARY, {"window": 4}), format)
            writer.write(np.array([(0, 1, 0.5)] * 90, RECORD))
            writer.finish()
    (tmp_path / "records.gz").write_bytes(
        gzip.compress((tmp_path / "jetools.records").read_bytes())
    )
    (tmp_path / "vocab.txt").write_text("a 5\nb 2\n")
    (tmp_path / "vectors.txt").write_text("1 3\na 1 2 3\n")
    return tmp_path


EXPECTED = {
    "vocabulary": {"kind": "vocabulary", "words": 2, "tokens": 2**33 + 2, "tokenizer": "words"},
    "jetools.records": {"kind": "records", "records": 90, "weight": 45, "options": {"window": 4}},
    "records.gz": {"kind": "records", "format": "jetools", "records": 90},
    "glove.records": {"kind": "records", "format": "glove", "records": 90},
    "wemap.bin": {"kind": "wemap", "dim": 3, "losses": [0.5, 0.25]},
    "checkpoint": {"kind": "checkpoint", "state": {"epoch": 3}},
    "vocab.txt": {"kind": "vocabulary", "format": "glove", "tokens": 7},
    "vectors.txt": {"kind": "vectors", "format": "word2vec", "words": 1, "dim": 3},
}


@pytest.mark.parametrize("verify", [False, True])
def test_every_kind_of_file(files, verify):
    for name, expected in EXPECTED.items():
        facts = info(files / name, verify=verify, vocab=files / "vocab.txt")
        assert {key: facts[key] for key in expected} == expected


@pytest.mark.parametrize("name", ["vocabulary", "jetools.records", "wemap.bin", "checkpoint"])
def test_a_cut_is_always_found_and_a_flipped_bit_with_verify(files, name):
    whole = (files / name).read_bytes()
    for place in range(0, len(whole), 13):
        (files / "damaged").write_bytes(whole[:place])
        with pytest.raises(JetoolsError):
            info(files / "damaged")
        flipped = bytearray(whole)
        flipped[place] ^= 4
        (files / "damaged").write_bytes(flipped)
        with pytest.raises(JetoolsError):
            info(files / "damaged", verify=True)


def test_gloves_records_are_counted_without_their_vocabulary(files):
    assert info(files / "glove.records")["records"] == 90
    with pytest.raises(JetoolsError, match="--vocab"):
        info(files / "glove.records", verify=True)


def test_verify_finds_numbers_that_are_not_finite(small_wemap):
    path, model = small_wemap
    model.variances[1] = np.nan
    write_wemap(path, model)
    with pytest.raises(JetoolsError, match="variances holds NaN"):
        info(path, verify=True)


def test_the_command_prints_a_table_or_json(jetools, files):
    assert b"8,589,934,594" in jetools("info", "vocabulary").stdout
    piped = jetools("info", "--json", input=(files / "jetools.records").read_bytes())
    assert json.loads(piped.stdout)["records"] == 90
