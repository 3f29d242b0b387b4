"""Runs one command and measures it.

Linux counts a parent's peak memory towards its child's, so nothing here may import NumPy.
"""

import contextlib
import dataclasses
import os
import platform
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from jetools.runtime.threads import available_cpus

ROOT = Path(__file__).resolve().parent.parent
JETOOLS = (sys.executable, "-m", "jetools")


class Failed(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Usage:
    """What a run cost: wall and CPU time in seconds, and peak resident memory in bytes."""

    wall: float
    cpu: float
    memory: int


def module(name: str) -> tuple[str, ...]:
    return (sys.executable, "-m", f"benchmarks.{name}")


def measure(
    command: Sequence[object],
    folder: Path,
    stdin: str | None = None,
    stdout: str | None = None,
    environment: Mapping[str, str] | None = None,
) -> Usage:
    """Run `command` in `folder`, where `stdin` and `stdout` name files."""
    arguments, log = list(map(str, command)), folder / "last-command.log"
    variables = {**os.environ, "PYTHONPATH": str(ROOT), **(environment or {})}
    # Allow the bytecode cache, or every timing would include compiling Python's libraries.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    # These would hold NumPy's BLAS to another processor's kernels.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        variables.pop(name, None)
    with contextlib.ExitStack() as files:
        source = files.enter_context(open(folder / stdin if stdin else os.devnull, "rb"))
        target = files.enter_context(open(folder / stdout if stdout else os.devnull, "wb"))
        errors = files.enter_context(open(log, "wb"))
        started = time.perf_counter()
        process = subprocess.Popen(
            arguments, cwd=folder, env=variables, stdin=source, stdout=target, stderr=errors
        )
        try:
            _, status, used = os.wait4(process.pid, 0)
        except BaseException:
            process.kill()
            process.wait()
            raise
        wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        said = " ".join(log.read_text(errors="replace").strip().splitlines()[-2:])
        raise Failed(f"{shlex.join(arguments)} ended with status {process.returncode}: {said}")
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(wall, used.ru_utime + used.ru_stime, memory)


def output_of(command: Sequence[object], folder: Path) -> str:
    measure(command, folder, stdout="last-command.out")
    return (folder / "last-command.out").read_text().strip()


def located(source: str) -> str:
    """A path that holds in any folder, or the URI as it is."""
    return os.path.abspath(source) if os.path.exists(source) else source


def prepare_text(corpus: Sequence[str], folder: Path, name: str, tokens: int = 0) -> int:
    """Write the tokens of `corpus` to `name`, unless they are there, and return how many."""
    sources = list(map(located, corpus))
    recipe, record = repr((sources, tokens)), folder / f"{name}.made"
    if not (folder / name).exists() or not record.exists() or recipe not in record.read_text():
        count = output_of([*module("text"), *sources, "--tokens", tokens, "-o", name], folder)
        record.write_text(f"{count} {recipe}")
    return int(record.read_text().split()[0])


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        processor = next(x for x in lines if x.startswith("model name")).partition(":")[2].strip()
    return f"{processor}, {available_cpus()} CPUs, {platform.system()}"
