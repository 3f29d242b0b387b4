"""A thread pool whose tasks reuse buffers, as fresh ones would cost a page fault every 4 KiB."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from jetools.runtime.threads import Item, Job, Result, parallel_map

Buffer = TypeVar("Buffer")


class BufferPool(Generic[Buffer]):
    """As many tasks are under way as there are buffers, which is what bounds their memory."""

    def __init__(self, threads: int, buffers: Sequence[Buffer]) -> None:
        self.threads, self.buffers = threads, buffers

    def map(
        self,
        work: Callable[[Item, Buffer], Result],
        items: Iterable[Item],
        claim: Callable[[Result], Job] | None = None,
    ) -> Iterator[Result]:
        """Results in order. One that lives in its buffer is valid until the next is asked for.

        `claim` gets each result in order, and returns a job, such as writing it to its place in
        a file. Some thread does that job before the buffer is used again.
        """
        jobs: dict[int, Job] = {}

        def task(numbered: tuple[Item, int]) -> tuple[int, Result]:
            item, number = numbered
            if job := jobs.pop(number, None):
                job()
            return number, work(item, self.buffers[number])

        tasks = zip(items, itertools.cycle(range(len(self.buffers))))
        for number, result in parallel_map(task, tasks, self.threads, len(self.buffers)):
            if claim:
                jobs[number] = claim(result)
            yield result
        list(parallel_map(lambda job: job(), jobs.values(), self.threads))

    def run(self, work: Callable[[Item, Buffer], object], items: Iterable[Item]) -> None:
        for _ in self.map(work, items):
            pass
