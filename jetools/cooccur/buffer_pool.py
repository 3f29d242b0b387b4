"""A thread pool whose tasks reuse buffers, as fresh ones would cost a page fault every 4 KiB."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from jetools.runtime.threads import Item, Result, parallel_map

Buffer = TypeVar("Buffer")


class BufferPool(Generic[Buffer]):
    """As many tasks are under way as there are buffers, which is what bounds their memory."""

    def __init__(self, threads: int, buffers: Sequence[Buffer]) -> None:
        self.threads, self.buffers = threads, buffers

    def map(
        self, work: Callable[[Item, Buffer], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Results in order. One that lives in its buffer is valid until the next is asked for."""
        tasks = zip(items, itertools.cycle(self.buffers))
        return parallel_map(lambda task: work(*task), tasks, self.threads, len(self.buffers))

    def run(self, work: Callable[[Item, Buffer], object], items: Iterable[Item]) -> None:
        for _ in self.map(work, items):
            pass
