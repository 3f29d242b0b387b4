"""Simulates one jetools command on many ideal cores.

The command plans for that many threads, but each task runs at once on the main thread, where its
CPU time and its time under the GIL are measured. A simulated clock then places the task on a
core. Ideal cores share no cache and no memory bandwidth, so the gain is an upper bound.
"""

import collections
import concurrent.futures
import contextlib
import ctypes
import heapq
import inspect
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import click

_SAMPLE_SECONDS = 0.004


class Simulation:
    """The simulated time of the thread that is running, and of the GIL that all threads share.

    `spent` returns the CPU seconds so far, and the part of them under the GIL.
    """

    def __init__(self, spent: Callable[[], tuple[float, float]]) -> None:
        self._spent, self._before = spent, (0.0, 0.0)
        self._gil_free_at, self.depth, self._charged = 0.0, 0, 0.0
        self.now = 0.0
        self.places: dict[str, float] = collections.defaultdict(float)

    def advance(self) -> float:
        """Adds the work since the last call to the running thread, and returns its time."""
        before, self._before = self._before, self._spent()
        cpu, held = (after - earlier for earlier, after in zip(before, self._before, strict=True))
        self._gil_free_at = max(self._gil_free_at, self.now) + held
        # The main thread is not made to wait for the GIL, which tasks have booked ahead of it.
        self.now = max(self.now + cpu, self._gil_free_at if self.depth else 0)
        return self.now

    def elsewhere(self, free_at: float, work: Callable[[], object]) -> float:
        """Runs `work` as if on a thread that is free from `free_at`, and returns when it ends."""
        own = self.advance()
        self.now, self.depth = max(own, free_at), self.depth + 1
        try:
            work()
            return self.advance()
        finally:
            self.now, self.depth = own, self.depth - 1

    def wait_until(self, moment: float, place: str) -> None:
        self.now = max(self.advance(), moment)
        self.charge(f"waiting for {place}")

    def charge(self, place: str) -> None:
        """Blames `place` for the main thread's time since the last charge."""
        if not self.depth:
            self.places[place] += self.now - self._charged
            self._charged = self.now


class Pool(concurrent.futures.Executor):
    """Stands in for ThreadPoolExecutor."""

    def __init__(self, simulation: Simulation, threads: int) -> None:
        self._simulation, self._free_at = simulation, [0.0] * threads

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        future: Any = concurrent.futures.Future()
        result, function = future.result, inspect.unwrap(work)
        place = getattr(getattr(function, "func", function), "__qualname__", "a task")

        def run() -> None:
            future.set_result(work(*arguments, **keywords))

        def result_when_due(_timeout: float | None = None) -> Any:
            self._simulation.wait_until(end, place)
            return result()

        end = self._simulation.elsewhere(self._free_at[0], run)
        heapq.heapreplace(self._free_at, end)
        future.result = result_when_due
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._simulation.wait_until(max(self._free_at), "a pool's last task")


class RunAhead:
    """Stands in for a thread that draws a stream up to `depth` items ahead of its reader."""

    def __init__(self, simulation: Simulation, stream: Iterator[Any], depth: int) -> None:
        self._stream, self._pool = stream, Pool(simulation, 1)
        self._ahead = collections.deque(self._draw() for _ in range(max(depth, 2)))

    def __iter__(self) -> Iterator[Any]:
        while (item := self._ahead.popleft().result()) is not self:
            self._ahead.append(self._draw())
            yield item

    def abandon(self) -> None:
        self._ahead.clear()

    def _draw(self) -> Any:
        return self._pool.submit(next, self._stream, self)


def _replay(cores: int, arguments: list[str]) -> tuple[Simulation, float]:
    """Runs the command in this process, and also returns its CPU seconds."""
    without_gil = ctypes.c_double.in_dll(ctypes.CDLL(None), "seconds_without_gil")
    time.sleep(1e-6)
    if not without_gil.value:
        raise click.ClickException("the replay needs a Python that is linked to libpython")
    simulation = Simulation(lambda: (cpu := time.process_time(), cpu - without_gil.value))

    def sample(_signal: int, frame: FrameType | None) -> None:
        # A task books the GIL once, from its start. In this file, the clock may be half updated.
        if simulation.depth or (frame and frame.f_code.co_filename == __file__):
            return
        while frame and f"{os.sep}jetools{os.sep}" not in frame.f_code.co_filename:
            frame = frame.f_back
        simulation.advance()
        simulation.charge(f"{frame.f_globals['__name__']}.{frame.f_code.co_name}" if frame else "")

    vars(concurrent.futures)["ThreadPoolExecutor"] = lambda threads: Pool(simulation, threads)
    from jetools.runtime import threads

    vars(threads)["_RunAhead"] = lambda stream, depth: RunAhead(simulation, stream, depth)
    vars(threads)["available_cpus"] = lambda: cores
    from jetools.cli.main import main as jetools

    sys.argv = ["jetools", *arguments, "--threads", str(cores)]
    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
    try:
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
            jetools()
    except SystemExit as end:
        if end.code:
            raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    simulation.advance()
    return simulation, time.process_time()


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--cores", default=64, show_default=True)
@click.option("--places", default=0, help="List so many places where the simulated time goes.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(cores: int, places: int, arguments: tuple[str, ...]) -> None:
    """Simulate `jetools ARGUMENTS`. Print its CPU seconds, its simulated seconds and the gain."""
    if not hasattr(ctypes.CDLL(None), "seconds_without_gil"):
        with tempfile.TemporaryDirectory() as folder:
            library, source = f"{folder}/gil.so", Path(__file__).with_name("gil.c")
            subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
            again = [sys.executable, "-m", "benchmarks.replay", *sys.argv[1:]]
            sys.exit(subprocess.call(again, env={**os.environ, "LD_PRELOAD": library}))
    simulation, cpu = _replay(cores, list(arguments))
    # Pools that overlap each count on all the cores, so their sum is bounded here.
    seconds = max(simulation.now, cpu / cores)
    for place, spent in sorted(simulation.places.items(), key=lambda item: -item[1])[:places]:
        click.echo(f"{spent:8.3f} s  {place or 'start-up'}", err=True)
    click.echo(json.dumps({"cpu_seconds": cpu, "simulated": seconds, "gain": cpu / seconds}))


if __name__ == "__main__":
    main()
