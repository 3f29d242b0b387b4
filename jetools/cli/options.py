"""Options that several subcommands share. Each group reaches the command as one object."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import click

from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import STANDARD_STREAM
from jetools.runtime.memory import parse_size
from jetools.runtime.messages import logger
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def option_group(parameter: str, build: Callable[..., Any], **options: Decorator) -> Decorator:
    """Add `options`, and pass `build(**their values)` to the command as `parameter`.

    An option that is None is left out, so that the default of `build` applies.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**values: Any) -> None:
            given = {name: value for name in options if (value := values.pop(name)) is not None}
            command(**values, **{parameter: build(**given)})

        decorated: Command = grouped
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _size(_ctx: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else parse_size(text)
    except UsageError as error:
        raise click.BadParameter(str(error)) from error


def _silence(_ctx: click.Context, _option: click.Parameter, quiet: bool) -> None:
    if quiet:
        logger.setLevel(logging.WARNING)


output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default=STANDARD_STREAM,
    show_default="standard output",
    help="Where to write the result.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object per line."
)
quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_silence,
    help="Show only warnings and errors.",
)
resource_options = option_group(
    "resources",
    Resources,
    threads=click.option(
        "--threads", type=int, show_default="the CPUs allowed", help="Worker threads."
    ),
    memory=click.option(
        "--memory",
        metavar="SIZE",
        callback=_size,
        show_default="a quarter of the machine",
        help="Bound on peak resident memory, such as 512M or 4G.",
    ),
    temp_dir=click.option(
        "--temp-dir", metavar="DIR", show_default="beside the output", help="Where to spill."
    ),
)
checkpoint_options = option_group(
    "checkpointing",
    Checkpointing,
    path=click.option(
        "--checkpoint",
        "path",
        metavar="FILE",
        help="Save the state here at intervals, on SIGUSR1, and on SIGTERM or SIGINT.",
    ),
    interval=click.option(
        "--checkpoint-interval",
        "interval",
        metavar="SECONDS",
        type=click.FloatRange(min=0),
        default=Checkpointing.interval,
        help="Time between checkpoints.",
    ),
    resume=click.option(
        "--resume", is_flag=True, help="Go on from the checkpoint, if there is one yet."
    ),
)
mpi_option = click.option(
    "--mpi", is_flag=True, help="Train together with the other ranks of mpirun or srun."
)
