import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands


@pytest.mark.full
def test_the_pipeline_and_checkpoints(tmp_path):
    for seed, name in enumerate(["corpus", "february"]):
        (tmp_path / name).mkdir()
        planted.write(tmp_path / name / "a.txt", 60, seed=seed)
    run_commands("pipeline.md", tmp_path)
    assert jetools.load(tmp_path / "results-2/ste.bin").facts()["origin"]["kind"] == "ste"
    run_commands("batch.md", tmp_path)
    assert jetools.load(tmp_path / "ste.bin").has_topics
