"""Warns of an option that is given twice, as click keeps only its last value."""

import collections
import contextlib

import click

from jetools.runtime.messages import warn


def warn_of_repeats(
    command: click.Command, arguments: list[str], parent: click.Context | None = None
) -> None:
    context = click.Context(command, parent, **command.context_settings)
    with contextlib.suppress(click.UsageError):  # the real parse will report it
        values, _, given = command.make_parser(context).parse_args(list(arguments))
        for option, times in collections.Counter(given).items():
            if not isinstance(option, click.Option) or option.multiple or times == 1:
                continue
            if option.secondary_opts:
                last = (option.opts if values[option.name or ""] else option.secondary_opts)[-1]
            elif option.is_flag:
                continue
            else:
                last = "the last value"
            warn(f"{option.opts[-1]} is given {times} times, and does not add up; using {last}.")
