"""Plain threads that do bounded pieces of work, so signals and progress stay in Python."""

import contextlib
import itertools
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from jetools.runtime import cgroup
from jetools.runtime.blas import one_blas_thread as one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")
# Work that is left for later, and for any thread.
Job = Callable[[], None]


def available_cpus() -> int:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cpus, cgroup.cpu_limit() or cpus))


def parallel_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    ahead: int | None = None,
    pool: Executor | None = None,
) -> Iterator[Result]:
    """Like `map`, in order, with at most `ahead` items (default: two a thread) under way.

    `items` is drawn in the caller's thread. `work` gains only if it releases the GIL. A caller
    that makes many short calls can lend its own `pool`, so that the threads start only once.
    """
    if threads == 1:
        yield from map(work, items)
        return
    work = one_blas_thread()(work)  # Some builds of BLAS have a setting for each thread.
    pending: deque[Future[Result]] = deque()
    with contextlib.nullcontext(pool) if pool else ThreadPoolExecutor(threads) as workers:
        try:
            for item in items:
                pending.append(workers.submit(work, item))
                if len(pending) >= (ahead or 2 * threads):
                    yield _first_result(pending)
            while pending:
                yield _first_result(pending)
        finally:
            wait([future for future in pending if not future.cancel()])


def _first_result(pending: deque[Future[Result]]) -> Result:
    """The task stays in `pending` until it is done, so that an interrupted wait still awaits it."""
    result = pending[0].result()
    pending.popleft()
    return result


def chain_ahead(streams: Iterable[Iterator[Item]], width: int, depth: int) -> Iterator[Item]:
    """Like `itertools.chain`, while `width` streams run up to `depth` items ahead on threads."""
    waiting = iter(streams)
    running: deque[_RunAhead[Item]] = deque()
    try:
        while True:
            starting = itertools.islice(waiting, width - len(running))
            running.extend(_RunAhead(stream, depth) for stream in starting)
            if not running:
                return
            yield from running[0]
            running.popleft()
    finally:
        for stream in running:
            stream.abandon()


class _RunAhead(Generic[Item]):
    def __init__(self, stream: Iterator[Item], depth: int) -> None:
        self._queue: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(max(depth, 2))
        self._abandoned = False
        # A daemon, so that a stalled connection cannot keep a stopped command alive.
        threading.Thread(target=self._run, args=[stream], daemon=True).start()

    def __iter__(self) -> Iterator[Item]:
        while (message := self._queue.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            yield message[0]

    def abandon(self) -> None:
        self._abandoned = True
        with contextlib.suppress(queue.Empty):
            while True:
                self._queue.get_nowait()

    def _run(self, stream: Iterator[Item]) -> None:
        try:
            for item in stream:
                self._queue.put((item,))
                if self._abandoned:
                    return
            self._queue.put(None)
        except BaseException as error:
            self._queue.put(error)


def spans(total: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover `range(total)`."""
    return (slice(start, min(start + size, total)) for start in range(0, total, size))
