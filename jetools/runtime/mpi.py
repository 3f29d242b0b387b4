"""The processes that train one model together: MPI ranks, or just this one."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError, Stopped, UsageError, import_extra
from jetools.runtime.messages import counted, logger, warn

Value = TypeVar("Value")
Ask = Callable[[Any], list[Any]]

# How Open MPI, MPICH and its relatives, and srun tell a process how many were started.
LAUNCHER_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
# A wait polls for so long, which covers a quick exchange, and then sleeps between polls.
_SPIN_SECONDS, _NAP_SECONDS = 0.0005, 0.0001
# MPI advances a non-blocking sum by one step for each poll, so one poll is rarely enough.
_POLLS = 8
# On a failure the other ranks wait so long, so that the leader's message is the one shown.
_LEADER_HEAD_START_SECONDS = 2.0


class Ranks:
    """A single process. Under MPI, every rank must call the same methods in the same order."""

    rank, size = 0, 1
    bytes_sent = 0

    @property
    def leads(self) -> bool:
        """Whether this is rank 0, the leader, which alone writes files and shows progress."""
        return self.rank == 0

    def share(self, count: int) -> range:
        """This rank's part of `range(count)`."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def gather(self, value: Value) -> list[Value]:
        """Every rank's small Python value, in rank order, on every rank."""
        return [value]

    def add_up(self, array: AnyArray) -> None:
        """Replace a contiguous array with its sum over the ranks."""
        self.start_adding_up(array)()

    def start_adding_up(self, array: AnyArray) -> Callable[[], None]:
        """As `add_up`, but leave the array alone until the returned function has been called."""
        return lambda: None

    def move_messages(self) -> None:
        """Let a sum that is under way advance. Ranks may call this as often as each likes."""

    def share_rows(self, array: AnyArray) -> None:
        """Fill each `array[r]` of a contiguous array with what rank r has there."""

    def pass_on(self, array: AnyArray, to: int, source: int) -> None:
        """Send a contiguous array to one rank, and refill it from the same or another."""

    def consult(self, work: Callable[[Ask], None], answer: Callable[[Any], Any]) -> None:
        """The leader runs `work(ask)`, where `ask(question)` gives every rank's `answer(question)`.

        This lets the leader write, a piece at a time, what no single rank could hold.
        """
        work(lambda question: [answer(question)])


class MpiRanks(Ranks):
    def __init__(self, mpi: Any) -> None:
        self._mpi, self.world = mpi, mpi.COMM_WORLD
        self.rank, self.size = self.world.Get_rank(), self.world.Get_size()
        self._adding = mpi.REQUEST_NULL

    def gather(self, value: Value) -> list[Value]:
        self._wait(self.world.Ibarrier())
        return list(self.world.allgather(value))

    def start_adding_up(self, array: AnyArray) -> Callable[[], None]:
        request = self._adding = self.world.Iallreduce(self._mpi.IN_PLACE, array)
        # What a reduce-scatter and an all-gather send; MPI does not report it.
        self.bytes_sent += 2 * array.nbytes * (self.size - 1) // self.size
        return lambda: self._wait(request)

    def move_messages(self) -> None:
        for _ in range(_POLLS):
            if self._adding.Test():
                return

    def share_rows(self, array: AnyArray) -> None:
        self._wait(self.world.Iallgather(self._mpi.IN_PLACE, array))
        self.bytes_sent += array[0].nbytes * (self.size - 1)

    def pass_on(self, array: AnyArray, to: int, source: int) -> None:
        arriving = np.empty_like(array)
        self._wait(self.world.Irecv(arriving, source), self.world.Isend(array, to))
        array[...] = arriving
        self.bytes_sent += array.nbytes

    def consult(self, work: Callable[[Ask], None], answer: Callable[[Any], Any]) -> None:
        def announce(message: tuple[Any, ...]) -> tuple[Any, ...]:
            self._wait(self.world.Ibarrier())
            return tuple(self.world.bcast(message))

        def collect(question: Any) -> Any:
            mine = answer(question)
            self._wait(self.world.Ibarrier())
            return self.world.gather(mine)

        if self.leads:
            work(lambda question: list(collect(*announce((question,)))))
            announce(())
        else:
            while message := announce(()):
                collect(*message)

    def abort(self, error: BaseException) -> NoReturn:
        """End every rank: the others would wait for this one for ever."""
        # Most faults strike all ranks alike, and one message is enough.
        with contextlib.suppress(Stopped, KeyboardInterrupt):
            time.sleep(0 if self.leads else _LEADER_HEAD_START_SECONDS)
            expected = isinstance(error, JetoolsError | Stopped | OSError)
            logger.error("rank %d: %s", self.rank, error if expected else repr(error))
            time.sleep(0.2)  # the launcher drops output that it has not yet forwarded
        self.world.Abort(getattr(error, "exit_status", 1))
        raise error

    def _wait(self, *requests: Any) -> None:
        """MPI's own wait spins, which starves ranks that share a core with this one."""
        spin_until = time.monotonic() + _SPIN_SECONDS
        while not self._mpi.Request.Testall(list(requests)):
            if time.monotonic() > spin_until:
                time.sleep(_NAP_SECONDS)
            else:
                os.sched_yield()


@contextlib.contextmanager
def joined_ranks(mpi: bool) -> Iterator[Ranks]:
    """Enter this first. With `mpi`, a failure inside is logged and ends the whole job."""
    variable, launched = _launched_processes()
    if not mpi:
        if launched > 1:
            raise UsageError(
                f"this is one of {launched} processes from mpirun or srun, which would all train "
                f"the same model. Add --mpi, or unset {variable} if they are separate jobs."
            )
        yield Ranks()
        return
    team = MpiRanks(_import_mpi())
    if launched > 1 and team.size == 1:
        raise JetoolsError(
            f"{launched} processes were started, but MPI sees each one alone. Use the launcher of "
            "the MPI library that mpi4py loads (with srun, choose its --mpi option to match)."
        )
    quiet = (lambda _record: False) if not team.leads else (lambda _record: True)
    logger.addFilter(quiet)
    try:
        _warn_of_binding(team)
        yield team
        team.gather(None)
    except BaseException as error:
        logger.removeFilter(quiet)
        if team.size == 1:
            raise
        team.abort(error)
    finally:
        logger.removeFilter(quiet)


def _warn_of_binding(team: Ranks) -> None:
    """Open MPI binds a rank to one core or socket unless told not to, and the rest then idle."""
    on_machine, allowed = os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE", ""), 0
    if on_machine.isdecimal() and hasattr(os, "sched_getaffinity"):
        with contextlib.suppress(OSError):
            allowed = len(os.sched_getaffinity(os.getppid())) // max(int(on_machine), 1)
    own = len(os.sched_getaffinity(0)) if allowed else 0
    own, allowed = min(team.gather((own, allowed)), key=lambda cpus: cpus[0] - cpus[1])
    if own < allowed:
        warn(
            f"mpirun has bound a rank to {counted(own, 'CPU')}, where its share is {allowed}. Add "
            "--bind-to none, so that its threads can use them all."
        )


def _launched_processes() -> tuple[str, int]:
    for variable in LAUNCHER_VARIABLES:
        if (value := os.environ.get(variable, "")).isdecimal():
            return variable, int(value)
    return "", 1


def _import_mpi() -> Any:
    import_extra("mpi4py", "mpi").rc.thread_level = "funneled"
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise JetoolsError(
            "mpi4py found no MPI library that it can use. Load your site's MPI module, or run "
            "`pip install mpich`."
        ) from error
    return MPI
