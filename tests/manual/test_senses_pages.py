import numpy as np
import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands
from tests.vectors.subwords.planted import language

pytestmark = pytest.mark.full


def test_senses(tmp_path):
    (tmp_path / "corpus").mkdir()
    planted.write(tmp_path / "corpus/texts.txt", 400, seed=0)
    assert "confidence" in run_commands("senses.md", tmp_path)


def test_subwords(tmp_path):
    """Each text has the forms of one stem."""
    words, random = np.array(sorted([*language()[0], "receive"])), np.random.default_rng(0)
    texts = [random.choice(words[n : n + 5], 30).tolist() for n in range(len(words) - 4)]
    jetools.train_wemap(texts, tmp_path / "wemap.bin", dim=16)
    assert "recieve (guess)" in run_commands("subwords.md", tmp_path)
