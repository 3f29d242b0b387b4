"""A group whose commands are imported only when they are asked for."""

import difflib

import click

from jetools.cli.repeats import warn_of_repeats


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
        if command is not None and not ctx.resilient_parsing:
            warn_of_repeats(command, rest, ctx)
        return name, command, rest
