"""Inputs on which fuzzing once met a traceback or a crash. All have correct checksums."""

from pathlib import Path

import numpy as np
import pytest

import jetools
from jetools.formats.records import RECORD
from jetools.ste.training import schedule
from jetools.ste.training import trainer as training
from tests.fixtures.make import STE, WEMAP, trainer
from tests.fuzz.mutations import PREAMBLE_BYTES, join, split

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1"


@pytest.fixture
def changed(tmp_path):
    def write(name, change):
        data = (RELEASED / name).read_bytes()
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


def test_an_option_too_large_for_a_float(changed):
    def change(blocks):
        blocks[0][1]["options"]["sample"] = 10**400

    with pytest.raises(jetools.JetoolsError, match="--sample must be"):
        jetools.topics(changed("ste.bin", change))


def resume(kind, checkpoint):
    model = checkpoint.with_name("model")
    trainer(kind, RELEASED)(
        model,
        settings={"ste": STE, "wemap": WEMAP}[kind],
        checkpointing=jetools.Checkpointing(checkpoint, resume=True),
    )
    return jetools.load(model)


def filling(name, value):
    def change(blocks):
        [block] = [block for block in blocks if block[1].get("name") == name]
        block[2] = np.full(block[1]["shape"], value, block[1]["dtype"]).tobytes()

    return change


@pytest.mark.parametrize("state", [[-1] * 8, [1] * 6 + [np.nan, 1]])
def test_a_checkpoint_with_a_negative_damping_or_no_misfit(changed, state):
    with pytest.raises(jetools.JetoolsError, match="impossible"):
        resume("wemap", changed("wemap.checkpoint", filling("context.states", state)))


def test_a_logarithm_of_minus_zero_overflows_no_integer(changed):
    """The overflow shows only under the sanitizers."""
    states = filling("word.states", [0, 1, 1, -0.0, 0, 1, 0, 0])
    assert np.isfinite(resume("wemap", changed("wemap.checkpoint", states)).vectors).all()


def test_a_checkpoint_whose_loss_is_not_a_number(changed):
    with pytest.raises(jetools.JetoolsError, match="a loss"):
        resume("ste", changed("ste.checkpoint", filling("rank.0.losses", np.nan)))


@pytest.mark.parametrize("state", [{"round": 65535}, {"round": 3}, {"positions": [7]}])
def test_a_checkpoint_whose_round_and_position_disagree(changed, state):
    with pytest.raises(jetools.JetoolsError, match="impossible"):
        resume("ste", changed("ste.checkpoint", lambda blocks: blocks[0][1]["state"].update(state)))


def test_a_checkpoint_from_the_middle_of_a_chunk(changed, monkeypatch):
    """Ranks that resume with other threads cut the epoch into other chunks."""
    trained, train_chunk = [], training.Trainer._train_chunk

    def noting(self, kernel, fold_in, chunk):
        trained.extend(chunk.numbers)
        return train_chunk(self, kernel, fold_in, chunk)

    monkeypatch.setattr(training.Trainer, "_train_chunk", noting)
    resume("ste", changed("ste.checkpoint", lambda _blocks: None))
    expected, trained[:] = list(trained), []
    monkeypatch.setattr(schedule, "CHUNKS_PER_EPOCH", 1)
    resume("ste", changed("ste.checkpoint", lambda _blocks: None))
    assert trained == expected != []
