"""A program that follows a release's manual still works, apart from the announced breaks.

Each release has a folder here with the commands, the Python and the options that its manual showed.
Those files never change.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import click
import pytest

from jetools.cli import pipeline
from jetools.cli.completion import all_commands
from jetools.cli.main import cli
from tests.released_manual.inputs import texts, write_inputs

HERE = Path(__file__).parent
CONTEXTS = {c.command_path: c for c in [*all_commands(cli), *all_commands(pipeline.command)]}
# CHANGELOG.md gives the upgrade step for each of these.
BREAKS = {
    "jetools train-wemap": {"--spelling", "--triangle", "--no-triangle"},
    "jetools train-ste": {"--even-start", "--no-even-start"},
    "jetools search": {"--vectors"},
    "jetools eval retrieval": {"--features"},
    "jetools export": {"--senses", "--encoding"},
}
# The files that the pages take for granted.
MADE_BEFORE = """
jetools vocab corpus/ --tokenizer words -o vocab.bin
jetools cooccur corpus/ --vocab vocab.bin -o records.bin
jetools train-wemap records.bin -o wemap.bin
jetools train-ste corpus/ --vocab vocab.bin --topics 4 -o ste.bin
jetools train-ste corpus/ --vocab vocab.bin --topics 1 -o plain.bin
jetools export wemap.bin --format glove -o glove.txt
jetools vocab corpus/ --format glove -o vocab.txt
jetools cooccur corpus/ --vocab vocab.txt --format glove -o cooccurrence.bin
jetools-pipeline corpus/ results/
mkdir shards
jetools cooccur corpus/ --vocab vocab.bin --shard 0/2 -o shards/records-0.bin
jetools cooccur corpus/ --vocab vocab.bin --shard 1/2 -o shards/records-1.bin
cp plain.bin skip-gram.bin
cp results/wemap.bin wikipedia.bin
"""


def pages(name):
    """The examples of each page, from each release's file of this name."""
    return [
        pytest.param(examples, id=f"{path.parent.name}/{page}")
        for path in sorted(HERE.glob(f"*/{name}"))
        for page, examples in re.findall(r"^## (.*)\n((?:.+\n|\n(?!## ))*)", path.read_text(), re.M)
    ]


def run_script(script, folder):
    """Plain commands run in this process, which saves their imports. Bash runs the other lines."""
    variables = "".join(re.findall(r"^\w+=.*\n", script, re.M))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for line in script.splitlines():
            print("$", line)
            if re.fullmatch(r"jetools[^|$*?]*", line):
                program, *words = shlex.split(line)
                CONTEXTS[program].command.main(words, program, standalone_mode=False)
            elif line and not line.startswith("?"):
                subprocess.run(["bash", "-eo", "pipefail", "-c", variables + line], check=True)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_inputs(folder)
    run_script(MADE_BEFORE, folder)
    return folder


@pytest.fixture
def folder(prepared, tmp_path):
    return shutil.copytree(prepared, tmp_path / "page")


@pytest.mark.parametrize("path", sorted(HERE.glob("*/options.txt")), ids=lambda p: p.parent.name)
def test_only_the_announced_options_are_gone(path):
    for line in path.read_text().splitlines():
        command, options = line.split(": ")
        today = {o for p in CONTEXTS[command].command.params for o in (*p.opts, *p.secondary_opts)}
        assert set(options.split()) - today <= BREAKS.get(command, set()), command


@pytest.mark.parametrize("examples", pages("commands.txt"))
def test_the_commands_parse(examples):
    examples = examples.replace("bin/slurm-train", "jetools").replace("$I", "0")
    commands = re.findall(r"\bjetools[ -][^|;\n]*", examples)
    assert commands
    for path, *words in map(shlex.split, commands):
        while isinstance(CONTEXTS[path].command, click.Group):
            path += f" {words.pop(0)}"
        CONTEXTS[path].command.make_context(path, words).close()


@pytest.mark.full
@pytest.mark.parametrize("examples", pages("commands.txt"))
def test_the_commands_run(examples, folder):
    run_script(examples, folder)


@pytest.mark.full
@pytest.mark.parametrize("examples", pages("python.txt"))
def test_the_python_runs(examples, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setitem(sys.modules, "pyLDAvis", mock.Mock())
    exec(examples, {"texts": texts(40, seed=2), "labels": [0, 1, 2, 3] * 10})
