"""Finds a command when it is asked for, and gives it what all commands have."""

import collections
import contextlib
import difflib

import click

from jetools.cli.help import add_grouped_help
from jetools.runtime.messages import warn


class LazyGroup(click.Group):
    """click suggests only commands that are loaded already, so this looks at the listed names."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        close = difflib.get_close_matches(args[0], names, 1)
        if close and args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            prepare(command, [] if ctx.resilient_parsing else rest, ctx)
        return name, command, rest


def prepare(
    command: click.Command, arguments: list[str], parent: click.Context | None = None
) -> None:
    """Add the grouped help, and warn of a repeated option, as click keeps only its last value."""
    add_grouped_help(command)
    context = click.Context(command, parent, **command.context_settings)
    with contextlib.suppress(click.UsageError):  # The real parse will report it.
        _, _, given = command.make_parser(context).parse_args(list(arguments))
        for option, times in collections.Counter(given).items():
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if times > 1 and not option.multiple and not is_switch:
                warn(f"{option.opts[-1]} is given {times} times; only the last one counts.")
