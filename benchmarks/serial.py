"""The serial share of one jetools command: work that no number of cores could divide."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click

SAMPLES_PER_SECOND = 200
# Runs the command, and saves the CPU time of its main thread and of all threads if it succeeds.
_TIMED = """
import json, runpy, sys, time
clocks = sys.argv.pop(1)
try:
    runpy.run_module("jetools", run_name="__main__")
except SystemExit as end:
    if end.code:
        raise
with open(clocks, "w") as file:
    json.dump([time.thread_time(), time.process_time()], file)
"""


def workers_seconds(samples: str) -> float:
    """From py-spy's raw lines: a stack that starts with its thread, and how often it was seen."""
    stacks = (line.rpartition(" ") for line in samples.splitlines())
    threads = [(stack.split(";")[0].partition(": "), int(count)) for stack, _, count in stacks]
    # A thread has no name in some samples, as during start-up, but always has its number.
    main = {number for (number, _, name), _ in threads if name == "MainThread"}
    return sum(seen for (number, _, _), seen in threads if number not in main) / SAMPLES_PER_SECOND


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(arguments: tuple[str, ...]) -> None:
    """Run `jetools ARGUMENTS`. Print the shares of its CPU time on the main thread and, for the
    other threads, under the GIL."""
    with tempfile.TemporaryDirectory() as folder:
        samples, clocks = Path(folder, "samples"), Path(folder, "clocks")
        spy = [Path(sys.executable).with_name("py-spy"), "record", "--gil", "--threads"]
        spy += ["--nonblocking", "--rate", str(SAMPLES_PER_SECOND), "--format", "raw"]
        timed = [sys.executable, "-c", _TIMED, clocks, *arguments]
        # Its status is not checked, as it reports an error when it outlives the command.
        subprocess.run(
            [*map(str, [*spy, "-o", samples, "--", *timed])], stdout=sys.stderr, check=False
        )
        if not (clocks.exists() and samples.exists()):
            raise click.ClickException("the command failed, or py-spy may not read its memory")
        on_main, total = json.loads(clocks.read_text())
        held = workers_seconds(samples.read_text())
    click.echo(json.dumps({"main": on_main / total, "gil": held / total, "seconds": total}))


if __name__ == "__main__":
    main()
