"""The examples of docs/trends.md."""

import numpy as np
import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands
from tests.topic_trends.tables import write_table


@pytest.mark.full
def test_the_examples_of_trends(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        (1790 + n, ["Whig", "Tory"][n % 2], ["energy", *planted.document(n // 60, random)])
        for n in range(240)
    ]
    table = write_table(tmp_path / "speeches.csv", rows, ["year", "party"])
    settings = jetools.SteSettings(topics=4, dim=16, epochs=3)
    jetools.train_ste(table, settings=settings).save(tmp_path / "ste.bin")
    printed = run_commands("trends.md", tmp_path)
    for expected in "unassigned", "Whig, 1800–1849", '"effect_low"', "neighbors", "score":
        assert expected in printed
