import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands


@pytest.mark.full
def test_the_examples_train_their_three_models(tmp_path):
    (tmp_path / "corpus").mkdir()
    text = planted.write(tmp_path / "corpus/a.txt", 200, seed=0)
    text.write_text(text.read_text().replace("t0w0", "oil").replace("t1w0", "hospital"))
    run_commands("ste.md", tmp_path)
    assert jetools.load(tmp_path / "seeded.bin").trained.topic_names[:2] == ["energy", "health"]
    assert jetools.load(tmp_path / "published.bin").trained.settings.published
