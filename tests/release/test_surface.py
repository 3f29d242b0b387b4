"""A script or program written against a release keeps working: names are added, never removed."""

import json
from pathlib import Path

import click
import pytest

from tests.release import surface


def test_all_that_a_release_offers_is_still_offered(tmp_path):
    current = surface.current_surface(tmp_path)
    records = sorted(Path(__file__).parent.glob("*.json"))
    assert records
    for record in records:
        broken = surface.breaks(json.loads(record.read_text()), current)
        assert not broken, "\n".join([f"Since release {record.stem}:", *broken])


@pytest.mark.parametrize(
    ("changed", "is_break"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: None, False),
        (lambda a=0, b=1, d=3: None, False),
        (lambda a, c=2, b=1, *, d=3: None, True),
        (lambda a, renamed=1, *, d=3: None, True),
        (lambda a, *, b=1, d=3: None, True),
        (lambda a, b, *, d=3: None, True),
        (lambda a, b=1, *, d=3, e: None, True),
        (lambda a, b=1: None, True),
    ],
)
def test_which_changes_of_a_signature_are_breaks(changed, is_break):
    released = {"f": surface.parameter_facts(lambda a, b=1, *, d=3: None)}
    assert bool(surface.breaks(released, {"f": surface.parameter_facts(changed)})) == is_break


@pytest.mark.parametrize(
    ("change", "is_break"),
    [
        ({"type": click.Choice("abc")}, False),
        ({"type": click.Choice("a")}, True),
        ({"param_decls": ["--kind"]}, True),
        ({"multiple": False}, True),
        ({"required": True}, True),
    ],
)
def test_which_changes_of_an_option_are_breaks(change, is_break):
    def facts(**declared):
        return dict(
            surface.command_facts("c", click.Command("c", params=[click.Option(**declared)]))
        )

    released = {"param_decls": ["-k", "--kind"], "type": click.Choice("ab"), "multiple": True}
    assert bool(surface.breaks(facts(**released), facts(**released | change))) == is_break
