"""Inputs on which fuzzing once met a traceback. All have correct checksums."""

import numpy as np
import pytest

import jetools
from jetools.formats.records import RECORD
from tests.fixtures.make import STORED
from tests.fuzz.mutations import PREAMBLE_BYTES, join, split


@pytest.fixture
def changed(tmp_path):
    def write(name, change):
        data = (STORED / name).read_bytes()
        blocks = split(data)
        change(blocks)
        (tmp_path / name).write_bytes(join(data[:PREAMBLE_BYTES], blocks))
        return tmp_path / name

    return write


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_header_with_a_number_that_json_lacks(changed, value):
    def change(blocks):
        blocks[0][1]["vocabulary"]["options"]["tokens"] = value

    with pytest.raises(jetools.JetoolsError, match="not JSON"):
        jetools.info(changed("vocab.bin", change))


@pytest.mark.parametrize("value", [np.nan, -np.inf, 3e38])
def test_a_model_with_a_weight_that_no_training_gives(changed, value):
    def change(blocks):
        [block] = [block for block in blocks if block[1].get("name") == "input.shared"]
        block[2] = np.float32(value).tobytes() + block[2][4:]

    with pytest.raises(jetools.JetoolsError, match=r"input\.shared holds NaN"):
        list(jetools.infer(changed("ste.bin", change), [["the"]], vector_kind="per-topic"))


def test_records_whose_counts_are_next_to_nothing(changed, tmp_path):
    def change(blocks):
        blocks[-2][2] = np.full(len(blocks[-2][2]) // RECORD.itemsize * 3, 3, np.uint32).tobytes()

    settings = jetools.WemapSettings(dim=4, epochs=1)
    jetools.train_wemap(changed("records.bin", change), tmp_path / "model", settings=settings)
    assert np.isfinite(jetools.load(tmp_path / "model").vectors).all()
