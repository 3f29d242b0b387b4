import pytest

import jetools
from jetools import checkpoint
from jetools.checkpoint import Checkpointer


@pytest.fixture
def saved(tmp_path):
    plan = jetools.Checkpointing(tmp_path / "state", resume=True, interval=0)
    saver = Checkpointer(plan, "ste")
    saver.identify({"learning_rate": 0.1, "dim": 7}, {})
    saver.poll(lambda: ({}, {}))
    return Checkpointer(plan, "ste")


def test_another_releases_checkpoint_gives_the_options_that_were_not_given(saved, monkeypatch):
    monkeypatch.setattr(checkpoint, "__version__", "99")
    resumed = saved.resumed(jetools.SteSettings(dim=100))
    assert resumed == jetools.SteSettings(learning_rate=0.1, dim=100)


def test_this_releases_checkpoint_changes_no_setting_and_refuses_other_ones(saved):
    assert saved.resumed(jetools.SteSettings()) == jetools.SteSettings()
    saved.identify({"learning_rate": 0.1, "dim": 100}, {})
    with pytest.raises(jetools.JetoolsError, match="--dim was 7 and is now 100"):
        saved.restore()
