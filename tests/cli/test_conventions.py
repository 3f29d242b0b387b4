"""What holds for every command."""

import json
import os
import shutil
import subprocess

import pytest

from jetools.cli.printing import json_line
from jetools.runtime.messages import printable
from tests.conftest import COMMAND
from tests.fixtures.make import RELEASED


def test_a_repeated_option_that_cannot_add_up_gets_a_warning(jetools):
    line = "--window 2 --window 3 --asymmetric --symmetric --include *.txt --include *.md -q -q"
    result = jetools(
        "cooccur", RELEASED / "text.txt", "--vocab", RELEASED / "vocab.bin", *line.split()
    )
    window, sides = result.stderr.splitlines()
    assert "--window is given 2 times" in window and sides.endswith("the last one counts.")


@pytest.mark.parametrize(
    "line",
    [["infer", RELEASED / "ste.bin", "."], ["vocab", "."], ["topics", "ste.bin"]],
    ids=lambda line: line[0],
)
def test_standard_output_may_not_be_an_input(tmp_path, line):
    name = "ste.bin" if line[0] == "topics" else "text.txt"
    with open(shutil.copy(RELEASED / name, tmp_path), "ab") as stdout:
        result = subprocess.run(
            [COMMAND, *line], cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE
        )
    assert result.returncode == 2 and name.encode() in result.stderr
    assert (tmp_path / name).read_bytes() == (RELEASED / name).read_bytes()


def test_a_closed_standard_output_is_named(jetools):
    result = jetools("topics", RELEASED / "ste.bin", status=2, preexec_fn=lambda: os.close(1))
    assert "standard output is closed" in result.stderr


def test_text_stays_one_line_and_keeps_its_spaces():
    name = "a\u2028b\x85c\x9b2J\u00a0é"
    assert json_line({"id": name}) == '{"id": "a\\u2028b\\u0085c\\u009b2J\u00a0é"}'
    assert json.loads(json_line({"id": name}))["id"] == name
    assert printable(name) == "a\\u2028b\\x85c\\x9b2J\u00a0é"


def test_the_short_help_option_works_on_a_subcommand(jetools):
    assert jetools("eval", "similarity", "-h").stdout.startswith(b"Usage: jetools eval similarity")
