import numpy as np
import pytest

from jetools.cooccur.stream import RecordsHeader, RecordWriter, open_records
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.records import RECORD
from jetools.runtime.io import spill
from jetools.runtime.io.outputs import open_output


@pytest.fixture
def write_records(tmp_path):
    """Writes a file in `tmp_path`. `words` is a list, or a number of made-up ones."""

    def write(name, records, words=3, format="jetools", **header):
        words = [f"w{n}" for n in range(words)] if isinstance(words, int) else words
        vocabulary = Vocabulary(words, np.ones(len(words), np.int64))
        with open_output(tmp_path / name) as output:
            writer = RecordWriter(output, RecordsHeader(vocabulary, **header), format)
            writer.write(np.array(records, RECORD))
            writer.finish()
        return tmp_path / name

    return write


@pytest.fixture
def read_records():
    def read(path, vocabulary=None):
        with open_records(path, vocabulary) as reader:
            return np.concatenate([np.empty(0, RECORD), *reader.chunks()])

    return read


@pytest.fixture
def write_corpus(tmp_path):
    """Writes Zipfian text to `text`, and nine tenths of its words to `vocab`."""

    def write(tokens, words):
        random = np.random.default_rng(tokens)
        ids = ((words + 1) ** random.random(tokens)).astype(int) - 1
        spellings = np.array([b"w%x " % n for n in range(words)] + [b"\n"], "S8")
        ids[random.random(tokens) < 0.01] = words
        (tmp_path / "text").write_bytes(spellings[ids].tobytes().replace(b"\0", b"") + b"\n")
        kept = [n for n in range(words) if n % 10 != 3]
        (tmp_path / "vocab").write_text("".join(f"w{n:x} {words - n}\n" for n in kept))
        return tmp_path / "text", tmp_path / "vocab"

    return write


@pytest.fixture
def far_spills(monkeypatch):
    """Spill files start with a hole of 6 GiB, so that every offset needs 64 bits."""
    reserve = spill.SpillFile.reserve

    def reserve_far(self, size):
        if reserve(self, 0) == 0:
            reserve(self, 6 << 30)
        return reserve(self, size)

    monkeypatch.setattr(spill.SpillFile, "reserve", reserve_far)
