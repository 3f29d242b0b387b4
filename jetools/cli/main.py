"""The `jetools` command: finds the subcommand, and turns what it raises into an exit status."""

import contextlib
import gc
import importlib
import logging
import os
import signal
import sys
from typing import NoReturn

import click

from jetools import __version__
from jetools.cli.completion import answer_shell
from jetools.cli.groups import LazyGroup, prepare
from jetools.runtime.blas import start_no_blas_threads
from jetools.runtime.errors import JetoolsError, Stopped, file_error
from jetools.runtime.messages import logger, printable
from jetools.runtime.progress import Progress
from jetools.runtime.signals import outlive_save_requests, raise_on_stop_signals

# Each command has a module of its name, which imports NumPy only when it runs, for a quick --help.
COMMANDS = {
    "Train on text": ("train-wemap", "train-ste", "pipeline", "scan-topics"),
    "Use a model": ("neighbors", "embed", "index", "search", "topics", "infer", "trends", "report"),
    "Check or convert a model": ("eval", "info", "export"),
    "Run one stage of training": ("phrases", "vocab", "cooccur", "shuffle", "merge"),
}
CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"], "show_default": True}


class Subcommands(LazyGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"jetools.cli.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:11}", c.get_short_help_str(200)) for n, c in commands.items() if c]
                )


def _print_version(ctx: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from jetools.runtime.simd import active_build

        click.echo(f"jetools {__version__} ({active_build().label} kernels)")
        ctx.exit()


@click.group(
    "jetools",
    cls=Subcommands,
    context_settings=CONTEXT_SETTINGS,
    epilog="\b\nExamples:\n  jetools train-wemap corpus/ -o vectors.vec\n"
    "  jetools train-ste corpus/ --topics 20 -o ste.bin\n  jetools topics ste.bin",
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the kernel build in use.",
)
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Turn text into word vectors, topics and word senses."""
    # Stages in a pipe share standard error, so each line says whose it is.
    _console.prefix = f"jetools {ctx.invoked_subcommand}"


class _Console(logging.Handler):
    prefix = "jetools"

    def emit(self, record: logging.LogRecord) -> None:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        # A full or closed log must not end a run.
        with contextlib.suppress(OSError, AttributeError):
            clear_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
            sys.stderr.write(f"{clear_bar}{self.prefix}: {level}{printable(record.getMessage())}\n")


_console = _Console()


def main() -> NoReturn:
    run_program(cli)


def run_program(program: click.Command) -> NoReturn:
    _console.prefix = program.name or ""
    start_no_blas_threads()
    # Collect garbage less often: imports make none, and the collections were a fifth of start-up.
    gc.set_threshold(50_000)
    logger.addHandler(_console)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    Progress.bars_allowed = True
    raise_on_stop_signals()
    outlive_save_requests()
    status = _run(program)
    if status:
        # Python flushes standard output on exit, which would fail, and complain, a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # skips the garbage collection at exit
    sys.exit(status)


def _run(program: click.Command) -> int:
    try:
        if not answer_shell(program):
            prepare(program, sys.argv[1:])
            with program.make_context(program.name, sys.argv[1:]) as context:
                program.invoke(context)
        return 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (JetoolsError, Stopped) as error:
        logger.error("%s", error)
        return error.exit_status
    except OSError as error:
        logger.error("%s", file_error(str(error.filename or "a file"), "use it", error))
        return 1
    except RuntimeError as error:
        if "start new thread" not in str(error):
            raise
        logger.error("the system refuses more threads. Lower --threads, or raise ulimit -u or -v.")
        return 1
    except MemoryError:
        logger.error("out of memory. Set --memory to what this job may really use.")
        return 1
