import dataclasses
import json
import pickle

import click
import numpy as np
import pytest
from click.testing import CliRunner

import jetools
from jetools.cli.fields import settings_options
from jetools.runtime.options import option


@dataclasses.dataclass(frozen=True)
class Extended(jetools.SteSettings):
    momentum: float = option(0.9, "A new option.", range=(0, 1))


def test_one_declaration_gives_the_option_its_help_and_its_check():
    @click.command(context_settings={"show_default": True})
    @settings_options("settings", Extended)
    def command(settings):
        click.echo(settings.momentum)

    assert CliRunner().invoke(command, ["--momentum", "0.5"]).output == "0.5\n"
    assert "A new option. [default: 0.9]" in " ".join(
        CliRunner().invoke(command, ["--help"]).output.split()
    )
    refusal = CliRunner().invoke(command, ["--momentum", "2"]).exception
    assert str(refusal) == "--momentum must be from 0 to 1, not 2.0."


def test_only_fields_that_were_not_given_are_inherited_and_the_first_source_wins():
    settings = jetools.SteSettings(10, window=10, epochs=None)
    first = settings.inheriting({"topics": 3, "window": 2, "dim": 8, "epochs": 4, "later": 1})
    assert first.inheriting({"dim": 9, "seed": 1}) == jetools.SteSettings(dim=8, epochs=4, seed=1)
    assert pickle.loads(pickle.dumps(settings)).given == {"topics": 10, "window": 10}


def test_numpys_numbers_and_whole_floats_become_the_declared_types():
    given = jetools.SteSettings(
        topics=np.int64(3),
        window=5.0,
        prune=np.float32(0.5),
        sample=0,
        tied=np.False_,
        deterministic=1,
    )
    plain = jetools.SteSettings(
        topics=3, window=5, prune=0.5, sample=0.0, tied=False, deterministic=True
    )
    assert json.dumps(dataclasses.asdict(given)) == json.dumps(dataclasses.asdict(plain))
    assert jetools.TextOptions(include="*.txt", shard=np.arange(2)).include == ("*.txt",)
    assert jetools.Resources(memory=2**30 / 3).memory == 357_913_941


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        (jetools.SteSettings, {"window": 5.5}, "--window must be a whole number, not 5.5"),
        (jetools.SteSettings, {"dim": None}, "--dim must be a whole number"),
        (jetools.SteSettings, {"topics": True}, "--topics must be a whole number"),
        (jetools.SteSettings, {"tied": "no"}, "--tied must be True or False"),
        (jetools.WemapSettings, {"epochs": float("inf")}, "--epochs must be a whole number"),
        (jetools.WemapSettings, {"alpha": "0.5"}, "--alpha must be a number"),
        (jetools.WemapSettings, {"alpha": np.nan}, "--alpha must be from 0 to 2"),
        (jetools.WemapSettings, {"target": "ppmi"}, "--target must be one of log, pmi"),
        (jetools.VocabSettings, {"min_count": np.ones(2)}, "--min-count must be a whole number"),
        (jetools.Checkpointing, {"path": 3}, "--checkpoint must be a path"),
        (jetools.CoherenceTask, {"top": (5, 1)}, "--top must be from 2 to 100"),
    ],
)
def test_wrong_values_are_refused_by_the_options_name(settings, given, message):
    with pytest.raises(jetools.UsageError, match=message):
        settings(**given)
