"""Prints docs/commands.md, from the commands themselves. `make docs` saves it."""

import collections
import inspect
from collections.abc import Iterable, Iterator

import click

from jetools.cli.completion import all_commands
from jetools.cli.help import option_groups
from jetools.cli.main import cli

INTRODUCTION = """\
# Commands

This page is made by `make docs`, from the same source as `--help-all`, which adds examples.
Defaults stand in brackets. `jetools-pipeline` is another name for `jetools pipeline`."""
# Options that several commands take, but that belong to none of the groups of --help.
OTHER = "Other shared options"


def described(context: click.Context) -> Iterator[tuple[str, str, str]]:
    """Each option's group, its long name, and its entry in a list."""
    options = [option for option in context.command.params if isinstance(option, click.Option)]
    for title, members, _ in option_groups(context.command.name or "", options):
        for option in members:
            if record := option.get_help_record(context):
                extra = option.get_help_extra(context)
                default = extra.get("default", extra.get("required", ""))
                if isinstance(option.show_default, str):
                    default = option.show_default
                entry = f"- `{record[0]}`{f' ({default})' if default else ''}: {option.help}"
                own = title in ("Required", "Options", "Advanced")
                yield OTHER if own else title, option.opts[-1], entry


def link(title: str, text: str) -> str:
    return f"[{text or title.lower()}](#{title.lower().replace(' ', '-')})"


def section(context: click.Context, shared: dict[str, dict[str, str]]) -> Iterator[str]:
    """A command that has all the options of a group links to it, and any other names its own."""
    command, own = context.command, []
    taken: dict[str, list[str]] = collections.defaultdict(list)
    for title, name, entry in described(context):
        if shared[title].get(name) == entry:
            taken[title].append(f"`{name}`")
        else:
            own.append(entry)
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    yield f"## {context.command_path}"
    yield f"`{usage}`"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "")
    yield "\n".join(own)
    links = [
        link(title, "" if len(names) == len(shared[title]) else ", ".join(names))
        for title, names in taken.items()
    ]
    yield f"Also: {'; '.join(links)}." if links else ""


def shared_options(contexts: Iterable[click.Context]) -> dict[str, dict[str, str]]:
    """For each group, the entries that several commands have word for word."""
    shared: dict[str, dict[str, str]] = collections.defaultdict(dict)
    every = collections.Counter(option for context in contexts for option in described(context))
    for (title, name, entry), count in every.most_common():
        if count > 1:
            shared[title].setdefault(name, entry)
    return shared


def reference() -> str:
    contexts = list(all_commands(cli))
    shared = shared_options(contexts)
    parts = [INTRODUCTION, *(part for context in contexts for part in section(context, shared))]
    for title, entries in shared.items():
        parts += [f"## {title}", "\n".join(entries[name] for name in sorted(entries))]
    return "\n\n".join(filter(None, parts))


if __name__ == "__main__":
    print(reference())
