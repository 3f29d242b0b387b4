"""What every command promises before it runs: help, completion and the reference."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from jetools.cli import pipeline
from jetools.cli.completion import all_commands
from jetools.cli.main import cli

ROOT = Path(__file__).parents[2]
CONTEXTS = {c.command_path: c for c in [*all_commands(cli), *all_commands(pipeline.command)]}
# Leaving one of these out does without it, so there is no default to show.
ABSENT_BY_DEFAULT = {
    *("--against", "--checkpoint", "--context", "--corpus", "--include", "--run", "--same-topic"),
    *("--shard", "--split-docs", "--topic", "--vectors", "--vocab"),
    *(
        "--antonyms",
        "--by",
        "--date-format",
        "--title",
        "--bin",
        "--changed",
        "--init-from",
        "--keep-field",
        "--labels",
        "--lexicon",
    ),
    *("--like", "--minus", "--plot", "--plus", "--queries", "--query", "--seed-topics", "--word"),
    *("--adjust", "--model", "--where"),
}


@pytest.mark.parametrize("name", CONTEXTS)
def test_help_explains_each_option_with_its_default(name):
    context = CONTEXTS[name]
    for option in context.command.params:
        if isinstance(option, click.Option) and not option.hidden:
            assert option.help, option.opts
            if option.secondary_opts or not (option.is_flag or option.required):
                shown = "default: " in option.get_help_record(context)[1]
                assert shown or option.opts[-1] in ABSENT_BY_DEFAULT, option.opts


@pytest.mark.parametrize("name", CONTEXTS)
def test_help_ends_with_an_example_that_parses(name):
    example = CONTEXTS[name].get_help().partition("Example")[2].partition(":")[2]
    assert name.replace("-", " ") in example.replace("-", " ")
    for line in example.replace("\\\n", " ").replace(" | ", "\n").strip().splitlines():
        path, *words = shlex.split(line)
        while isinstance(CONTEXTS[path].command, click.Group):
            path += f" {words.pop(0)}"
        CONTEXTS[path].command.make_context(path, words)


def listed_options(help):
    _, sections = re.split(r"\n(?:Required|Options):", help, maxsplit=1)
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", sections, re.MULTILINE)


@pytest.mark.parametrize("name", CONTEXTS)
def test_help_shows_at_most_20_options_and_help_all_shows_each_once(name, capsys):
    command = CONTEXTS[name].command
    shown = listed_options(CONTEXTS[name].get_help())
    assert len(shown) <= 20, "name the essential ones in jetools/cli/help.py"
    if isinstance(command, click.Group):
        return
    options = [o for o in command.params if isinstance(o, click.Option) and not o.hidden]
    required = [option.opts[-1] for option in options if option.required]
    assert shown[: len(required)] == required and "--help-all" in shown
    with pytest.raises(click.exceptions.Exit):
        command.make_context(name, ["--help-all"])
    every = listed_options(capsys.readouterr().out)
    assert sorted(every) == sorted(["--help", *(option.opts[-1] for option in options)])


@pytest.mark.parametrize("command", ["train-ste", "pipeline", "eval coherence"])
def test_the_program_keeps_rare_options_for_help_all(jetools, command):
    short, full = (jetools(*command.split(), o).stdout.decode() for o in ("-h", "--help-all"))
    assert short.startswith(f"Usage: jetools {command} ")
    assert "--quoting" not in short and "--quoting" in full.partition("Reading text:")[2]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from jetools.cli import main, pipeline, completion\n"
        "for context in completion.all_commands(main.cli): context.get_help()\n"
        "print(*{'numpy', 'scipy', 'sklearn', 'smart_open', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / ".ci/command_reference.py"))["reference"]()
    assert (ROOT / "docs/commands.md").read_text() == f"{reference}\n", "run `make docs`"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("jetools train-", ["plain,train-wemap", "plain,train-ste"]),
        ("jetools eval si", ["plain,similarity"]),
        ("jetools vocab --tokenizer wo", ["plain,words"]),
        ("jetools train-ste --shri", ["plain,--shrinkage"]),
        ("jetools eval sts --help-", ["plain,--help-all"]),
        ("jetools topics st", ["file,st"]),
        ("jetools cooccur --vocab vo", ["file,vo"]),
        ("jetools neighbors model.bin ba", []),
    ],
)
def test_completion(jetools, line, offered):
    asking = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    result = jetools(env={**os.environ, **asking, "_JETOOLS_COMPLETE": "bash_complete"})
    assert result.stdout.decode().split() == offered


def test_completion_scripts(jetools):
    script = jetools(env={**os.environ, "_JETOOLS_COMPLETE": "zsh_source"}).stdout
    assert script.startswith(b"#compdef jetools")
    refused = jetools(env={**os.environ, "_JETOOLS_COMPLETE": "yes"}, status=2)
    assert "bash_source" in refused.stderr
