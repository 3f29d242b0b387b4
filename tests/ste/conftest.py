import dataclasses

import pytest

from jetools.api.training import train_ste
from jetools.api.vocab import vocab
from jetools.formats.container import load_container
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from tests.ste import planted

SMALL = SteSettings(topics=4, dim=24, window=4, sample=1e-2, epochs=8, deterministic=True)


def load_ste(path):
    return SteModel.from_container(load_container(path, ["ste"]))


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Holds train.txt, unseen.txt, vocab.bin, and ste.bin trained with SMALL."""
    path = tmp_path_factory.mktemp("ste")
    planted.write(path / "unseen.txt", 80, seed=1)
    vocab([planted.write(path / "train.txt", 400, seed=0)], path / "vocab.bin")
    train_ste([path / "train.txt"], path / "ste.bin", vocab=path / "vocab.bin", settings=SMALL)
    return path


@pytest.fixture
def model(folder):
    return load_ste(folder / "ste.bin")


@pytest.fixture
def train(folder, tmp_path):
    """Trains with some of SMALL changed, and returns the model's path."""

    def run(corpus=None, name="model.bin", resources=None, checkpointing=None, **changes):
        train_ste(
            [corpus or folder / "train.txt"],
            tmp_path / name,
            vocab=folder / "vocab.bin",
            settings=dataclasses.replace(SMALL, **changes),
            resources=resources,
            checkpointing=checkpointing,
        )
        return tmp_path / name

    return run
