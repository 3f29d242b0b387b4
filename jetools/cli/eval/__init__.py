"""`jetools eval`: each task is a module of this package that exposes `command`."""

import importlib
import pkgutil

import click

from jetools.cli.groups import LazyGroup


class Tasks(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        task: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return task


@click.group(
    "eval",
    cls=Tasks,
    subcommand_metavar="TASK MODEL DATA...",
    epilog="\b\nExample:\n  jetools eval similarity wemap.bin SimLex-999.txt --against glove.txt",
)
def command() -> None:
    """Score a model on a standard task.

    MODEL is a jetools model, or vectors from word2vec, GloVe or fastText. Every score comes with
    its coverage and a 95% bootstrap interval.
    """
