import dataclasses

import pytest

import jetools
from jetools.checkpoint import Checkpointer, resumed_settings
from jetools.runtime.options import Settings, option


@dataclasses.dataclass(frozen=True)
class Later(Settings):
    rate: float = option(0.2, "Its default was 0.1.", earlier=0.1)
    momentum: float = option(0.9, "It is new.", earlier=0.0)


def saved(tmp_path, identity):
    plan = jetools.Checkpointing(tmp_path / "state", resume=True, interval=0)
    Checkpointer(plan, "ste", identity).poll(lambda: ({}, {}))
    return plan


def test_an_earlier_releases_checkpoint_goes_on_under_its_own_settings(tmp_path):
    plan = saved(tmp_path, {"--rate": 0.1})
    assert resumed_settings(Later(), plan) == Later(rate=0.1, momentum=0.0)
    assert resumed_settings(Later(rate=0.3), plan).rate == 0.3  # for the identity check to refuse
    with pytest.raises(jetools.JetoolsError, match="a jetools without --momentum"):
        resumed_settings(Later(momentum=0.5), plan)


def test_this_releases_checkpoint_changes_no_setting(tmp_path):
    assert resumed_settings(Later(), saved(tmp_path, {"--rate": 0.2, "--momentum": 0.9})) == Later()
