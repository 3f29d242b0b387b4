import dataclasses
import hashlib
import signal

import numpy as np
import pytest

import jetools as library
from jetools.runtime.arrays import unit_rows
from jetools.ste.training.trainer import Trainer
from tests.conftest import COMMAND
from tests.fixtures.make import RELEASED
from tests.ste import planted
from tests.ste.conftest import SMALL, load_ste
from tests.ste.training.test_trainer import topic_numbers
from tests.wemap.training.test_mpi import launch


@pytest.fixture(scope="module")
def month(folder, tmp_path_factory):
    """new.txt lacks topic 3, and has a topic 7 of new words. vocab.bin extends the old model's."""
    path, random = tmp_path_factory.mktemp("month"), np.random.default_rng(5)
    lines = (" ".join(planted.document([0, 1, 2, 7][n % 4], random)) for n in range(200))
    (path / "new.txt").write_text("\n".join(lines))
    extending = library.VocabSettings(extend=folder / "ste.bin")
    library.vocab(path / "new.txt", path / "vocab.bin", settings=extending)
    return path


@pytest.fixture
def update(folder, month, tmp_path):
    def run(earlier=folder / "ste.bin", checkpointing=None, **changes):
        library.train_ste(
            month / "new.txt",
            tmp_path / "new.bin",
            vocab=month / "vocab.bin",
            settings=dataclasses.replace(SMALL, **changes),
            checkpointing=checkpointing,
            init_from=earlier,
        )
        return tmp_path / "new.bin"

    return run


def cosine(old, new):
    old, new = library.load(old), library.load(new)
    rows = (unit_rows(model.vectors_for(old.words).vectors) for model in (old, new))
    return np.einsum("wi,wi->w", *rows).mean()


def test_topics_keep_their_numbers_and_a_larger_count_adds_the_new_one(folder, model, update):
    before = (folder / "ste.bin").read_bytes()
    path = update(topics=5)
    assert topic_numbers(path) == {**topic_numbers(folder / "ste.bin"), 7: 4}
    assert cosine(folder / "ste.bin", path) > 0.9
    new = load_ste(path)
    np.testing.assert_allclose(new.usage.word_totals, new.vocabulary.counts, rtol=0.03)
    assert new.origin["sha256"] == hashlib.sha256(before).hexdigest()
    assert (folder / "ste.bin").read_bytes() == before
    absent = planted.document(3, np.random.default_rng(0))
    assert library.load(path).infer(absent).argmax() == topic_numbers(path)[3]
    senses = library.load(path).senses("bank")
    assert len(senses) == 2
    assert sum(s.count for s in senses) == new.vocabulary.counts[new.vocabulary.ids["bank"]]


def test_the_anchor_goes_from_a_mere_start_to_pinning(model, update):
    def distance(anchor):
        rows = load_ste(update(anchor=anchor)).vectors.input.shared[: len(model.vocabulary)]
        return np.abs(rows - model.vectors.input.shared).mean()

    free, usual, strong, pinned = map(distance, (0, 1, 20, 1e9))
    assert free > usual > strong > 1e-5 > pinned


def test_names_and_untyped_options_are_inherited(jetools, folder, month, tmp_path):
    (tmp_path / "seeds").write_text("cash: loan, vault\n")
    text = [folder / "train.txt", "--vocab", folder / "vocab.bin", "--seed-topics", "seeds"]
    jetools("train-ste", *text, "--topics", 4, "--dim", 12, "--window", 3, "-o", "old.bin")
    again = ["train-ste", month / "new.txt", "--vocab", month / "vocab.bin", "-o", "new.bin"]
    assert "moved most" in jetools(*again, "--init-from", "old.bin", "--window", 2).stderr
    new = load_ste(tmp_path / "new.bin")
    assert (new.topic_count, new.settings.dim, new.settings.window) == (4, 12, 2)
    assert new.topic_names == ["cash", "", "", ""]
    for options, remedy in (
        (["--init-from", "old.bin", "--dim", 8], "Give --dim 12"),
        (["--init-from", "old.bin", "--topics", 3], "--fresh-topics"),
        (["--init-from", "old.bin", "--seed-topics", "seeds"], "--fresh-topics"),
        (["--init-from", "new.bin"], "would replace an input"),
        (["--anchor", 2], "Add --init-from"),
    ):
        assert remedy in jetools(*again, *options, status=2).stderr


@pytest.mark.parametrize("source", ["fresh topics", "wemap", "word2vec"])
def test_other_vectors_are_a_start_for_new_topics(folder, update, tmp_path, source):
    earlier = tmp_path / "earlier"
    if source == "wemap":
        text = {"corpus": folder / "train.txt", "vocab": folder / "vocab.bin"}
        library.train_wemap(None, earlier, settings=library.WemapSettings(dim=24), **text)
    elif source == "word2vec":
        library.export(folder / "ste.bin", earlier)
    else:
        earlier = folder / "ste.bin"
    path = update(earlier, keep_topics=source != "fresh topics")
    assert topic_numbers(path).keys() == {0, 1, 2, 7}
    assert cosine(earlier, path) > 0.85


def test_a_released_model_goes_on(tmp_path):
    old, text = RELEASED / "ste.bin", RELEASED / "text.txt"
    library.vocab(text, tmp_path / "vocab", settings=library.VocabSettings(1, extend=old))
    settings = library.SteSettings(topics=1, epochs=2, deterministic=True)
    library.train_ste(
        text,
        tmp_path / "new",
        vocab=tmp_path / "vocab",
        settings=settings,
        init_from=old,
        inherit=["topics"],
    )
    assert load_ste(tmp_path / "new").topic_count == 2
    assert cosine(old, tmp_path / "new") > 0.9


def test_a_stopped_update_resumes_to_the_same_bytes_from_the_same_model(
    update, train, tmp_path, monkeypatch
):
    expected, train_chunk = update(topics=5).read_bytes(), Trainer._train_chunk
    plan = library.Checkpointing(tmp_path / "state", resume=True)

    def stopping(self, kernel, fold_in, chunk):
        if chunk.position > 30_000:
            signal.raise_signal(signal.SIGTERM)
        return train_chunk(self, kernel, fold_in, chunk)

    with monkeypatch.context() as patch, pytest.raises(library.Stopped):
        patch.setattr(Trainer, "_train_chunk", stopping)
        update(checkpointing=plan, topics=5)
    with pytest.raises(library.JetoolsError, match="other earlier model"):
        update(train(seed=1), checkpointing=plan, topics=5)
    assert update(checkpointing=plan, topics=5).read_bytes() == expected


def test_ranks_update_one_model(folder, month, tmp_path):
    files = [month / "new.txt", "--vocab", month / "vocab.bin", "--init-from", folder / "ste.bin"]
    options = ["--topics", 5, "--epochs", 6, "--threads", 1, "--mpi", "-o", "new.bin"]
    result = launch(tmp_path, "-n", 2, COMMAND, "train-ste", *map(str, [*files, *options]))
    assert result.returncode == 0, result.stderr
    assert topic_numbers(tmp_path / "new.bin") == {**topic_numbers(folder / "ste.bin"), 7: 4}
    assert cosine(folder / "ste.bin", tmp_path / "new.bin") > 0.9
