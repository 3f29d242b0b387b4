"""`--help` shows the options that most runs need, in groups, and `--help-all` shows every one."""

import dataclasses
import functools
from collections.abc import Collection

import click

from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.messages import counted
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.vectors.settings import ModelOptions


def _fields(settings: type) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


# Options that commands share. For each title: an option by which a command is known to have the
# group, the group's options, and those of them that --help shows.
_SHARED = {
    "Vocabulary": (
        "max_doc_share",
        [*_fields(VocabSettings), "vocab", "no_phrases"],
        "min_count tokenizer stopwords",
    ),
    "Reading text": (
        "documents",
        [name for name in _fields(TextOptions) if name != "shard"],
        "text_field include",
    ),
    "Reading the model": ("side", _fields(ModelOptions), "side"),
    "Long runs": ("resume", [*_fields(Checkpointing), "mpi"], "path resume"),
    "Resources": ("threads", _fields(Resources), "threads memory"),
    "Messages": ("help_all", ["quiet", "help", "help_all"], "quiet help help_all"),
}
# --help shows all of a command's own options, unless this lists the ones to show.
_ESSENTIAL = {
    "train-wemap": "output dim window epochs variant seed init_from",
    "train-ste": "output topics dim window epochs seed seed_topics init_from",
    "scan-topics": "topics seeds plot dim epochs as_json",
    "jetools-pipeline": "topics dim by bin labels title seed_topics init_from force",
}


def add_grouped_help(command: click.Command) -> None:
    """Give a command, but not a group of them, --help-all and a --help in groups."""
    if isinstance(command, click.Group) or "format_options" in vars(command):
        return
    click.help_option("--help-all", help="Show every option and exit.", callback=_show_all)(command)
    command.format_options = functools.partial(_format_options, command)  # type: ignore[method-assign]


def _show_all(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        context.meta["help_all"] = True
        click.echo(context.get_help())
        context.exit()


def _format_options(
    command: click.Command, ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    records = {
        option: record
        for option in command.get_params(ctx)
        if isinstance(option, click.Option) and (record := option.get_help_record(ctx))
    }
    for title, options, common in option_groups(command.name or "", records):
        shown = [o for o in options if ctx.meta.get("help_all") or o.required or _name(o) in common]
        if shown:
            with formatter.section(title):
                formatter.write_dl([records.pop(option) for option in shown])
    if records:
        formatter.write_paragraph()
        formatter.write_text(f"--help-all shows {counted(len(records), 'more option')}.")


def _name(option: click.Option) -> str:
    return "help" if "--help" in option.opts else option.name or ""


def option_groups(
    command: str, options: Collection[click.Option]
) -> list[tuple[str, list[click.Option], list[str]]]:
    """Each group's title, its options, and the names of those that --help shows."""
    required = [option for option in options if option.required]
    left = {_name(option): option for option in options if not option.required}
    shared = []
    for title, (mark, names, common) in _SHARED.items():
        if any(option.name == mark for option in options):
            shared.append((title, [left.pop(n) for n in names if n in left], common.split()))
    essential = _ESSENTIAL[command].split() if command in _ESSENTIAL else list(left)
    main = [left.pop(name) for name in essential if name in left]
    advanced = ("Advanced", list(left.values()), list[str]())
    return [("Required", required, []), ("Options", main, essential), advanced, *shared]
