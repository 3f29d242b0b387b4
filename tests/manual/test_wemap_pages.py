import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands

pytestmark = pytest.mark.full


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["corpus", "february"]):
        (tmp_path / name).mkdir()
        planted.write(tmp_path / name / "text.txt", 100, seed=seed)
    return tmp_path


def test_wemap(folder):
    run_commands("wemap.md", folder)
    assert jetools.load(folder / "wemap.bin").trained.options["optimizer"] == "als"
    assert jetools.load(folder / "vectors.vec").vectors.shape[1] == 300


def test_counting(folder):
    run_commands("counting.md", folder)
    assert jetools.info(folder / "records.bin", verify=True)["kind"] == "records"


def test_lexicons(folder):
    run_commands("lexicons.md", folder)
    assert set(jetools.load(folder / "wemap.bin").trained.lexicons) == {"lexicon", "antonyms"}


def test_updating(folder):
    jetools.train_wemap(folder / "corpus", folder / "wemap.bin", dim=8)
    jetools.train_ste(folder / "corpus", folder / "ste.bin", dim=8, topics=2)
    run_commands("updating.md", folder)
    assert jetools.load(folder / "wemap-2.bin").trained.origin["mean_cosine"] > 0.8
