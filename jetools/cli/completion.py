"""Shell completion, as in `eval "$(_JETOOLS_COMPLETE=bash_source jetools)"`."""

import os
from collections.abc import Iterator

import click

from jetools.cli.help import add_grouped_help
from jetools.runtime.errors import UsageError

SHELLS = ("bash", "zsh", "fish")
_NOT_PATHS = ("word", "words")
_PATH_METAVARS = ("FILE", "DIR", "CORPUS", "MODEL", "OTHER")


def all_commands(
    command: click.Command, parent: click.Context | None = None, name: str | None = None
) -> Iterator[click.Context]:
    """A context for the command, then for each one below it."""
    add_grouped_help(command)
    context = click.Context(command, parent, name or command.name, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for listed in command.list_commands(context):
            if subcommand := command.get_command(context, listed):
                yield from all_commands(subcommand, context, listed)


def answer_shell(program: click.Command) -> bool:
    """If a shell is asking for the completion script or for completions, print them."""
    name = program.name or ""
    variable = f"_{name}_COMPLETE".replace("-", "_").upper()
    if not (request := os.environ.get(variable)):
        return False
    from click.shell_completion import shell_complete

    # Locations are plain strings, as they may be URIs, but a shell should offer files for them.
    for context in all_commands(program):
        for parameter in filter(_takes_path, context.command.params):
            parameter.type = click.Path()
    if shell_complete(program, {}, name, variable, request):
        choices = ", ".join(f"{shell}_source" for shell in SHELLS)
        raise UsageError(f"{variable} must be one of {choices}, not {request!r}.")
    return True


def _takes_path(parameter: click.Parameter) -> bool:
    if isinstance(parameter, click.Argument):
        return parameter.name not in _NOT_PATHS
    return (parameter.metavar or "").startswith(_PATH_METAVARS)
