"""The co-occurrence matrix as a sum of parts: one in memory, and the earlier ones on disk.

The part in memory is the input itself, text or records, with an index by word. A row is summed in
an array with a slot for each context word and written straight out, so pairs are never sorted and
rows can go to different threads. Sums are fixed point, so how the input was cut into parts cannot
change a bit of the result.
"""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np

from jetools.cooccur import _native
from jetools.cooccur.buffer_pool import BufferPool
from jetools.cooccur.runs import Level, PackedRows
from jetools.formats.records import RECORD, Records
from jetools.runtime.arrays import AnyArray, Counts, Ids, paged_zeros
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Result, parallel_map, spans

# The sum that stands for 1: the least common multiple of 1 to 22.
FINEST_SCALE = 232_792_560
# This many runs of one level become one run of the next.
FAN_IN = 16
TASK_ENTRIES = 1 << 18
_TASK_ROWS = 1 << 13
# Places are 32-bit, and this many windows cannot overflow a sum.
MAX_PART_ITEMS = 1 << 31
_SMALLEST_PART_BYTES = 8 << 20
# Per word: the index, the plan of tasks, the levels, and NumPy's intermediate results.
_PLAN_BYTES = 72


@dataclasses.dataclass(frozen=True)
class Part:
    """`additions` bounds the number of additions that `held` makes to each row."""

    held: _native.Held
    additions: Counts


@dataclasses.dataclass(frozen=True)
class _Desk:
    builder: _native.RowBuilder
    output: AnyArray


@dataclasses.dataclass(frozen=True)
class _Task:
    part: Part
    levels: list[Level]
    rows: slice
    additions: Counts

    def arguments(self) -> tuple[_native.Held, list[tuple[int, int, int]], int, Counts]:
        runs = [extent for level in self.levels for extent in level.extents(self.rows)]
        return self.part.held, runs, self.rows.start, self.additions


def smallest_memory(words: int) -> int:
    return _PLAN_BYTES * words + _desk_bytes(words) + _SMALLEST_PART_BYTES


def _output_bytes(words: int) -> int:
    return (_native.PACKED_ENTRY_BYTES + 1) * max(words + 1, TASK_ENTRIES)


def _desk_bytes(words: int) -> int:
    """The output, the row's sums and contexts, a share of the index, and readers of runs."""
    return _output_bytes(words) + 20 * words + 3 * FAN_IN * _native.RUN_READER_BYTES


class Matrix:
    """`scale` is the sum that stands for 1. Of `memory`, the caller's part gets `capacity` items.

    `item_bytes` is the size of one item of a part: a token or a record.
    """

    def __init__(
        self, words: int, scale: int, item_bytes: int, resources: Resources, memory: int
    ) -> None:
        self._words, self._scale, self._resources = words, scale, resources
        memory -= _PLAN_BYTES * words
        wanted = 1 if resources.threads == 1 else 2 * resources.threads
        count = max(1, min(wanted, memory // (3 * _desk_bytes(words))))
        desks = [
            _Desk(_native.RowBuilder(words), paged_zeros(_output_bytes(words), np.uint8))
            for _ in range(count)
        ]
        self._workers = BufferPool(resources, desks)
        spare = max(memory - count * _desk_bytes(words), _SMALLEST_PART_BYTES)
        self.capacity = min(spare // (item_bytes + np.dtype(np.uint32).itemsize), MAX_PART_ITEMS)
        self._places = paged_zeros(self.capacity + _native.PLACES_AHEAD, np.uint32)
        self._levels: list[Level] = []

    def index(self, keys: Ids, start: int, stop: int) -> tuple[Counts, Ids]:
        """The places from `start` to `stop` sorted by key, and where each key's places start.

        A key is a word, or the number of words. The places are good until the next call.
        """
        threads = self._workers.threads
        slices = list(spans(stop - start, max(-(-(stop - start) // threads), 1)))
        counts = np.zeros((len(slices), self._words + 1), np.uint32)

        def in_slices(step: Callable[..., None], *rest: Ids) -> None:
            def work(n: int) -> None:
                step(keys, start + slices[n].start, start + slices[n].stop, counts[n], *rest)

            list(parallel_map(work, range(len(slices)), threads))

        in_slices(_native.count_keys)
        starts = np.concatenate([[0], counts.sum(axis=0, dtype=np.int64).cumsum()])
        following = starts[:-1].astype(np.uint32)
        for row in counts:
            row[:], following = following, following + row
        in_slices(_native.place_keys, self._places)
        return starts[:-1], self._places

    def spill(self, part: Part) -> None:
        """Write the part as a run. Full levels are merged into it, as a carry is in counting."""
        full = 0
        while full < len(self._levels) and len(self._levels[full]) == FAN_IN - 1:
            full += 1
        if full == len(self._levels):
            self._levels.append(Level(self._words, self._resources))

        def pack(task: _Task, desk: _Desk) -> PackedRows:
            sizes, entries = np.empty((2, len(task.additions)), np.int64)
            size = desk.builder.packed(*task.arguments(), desk.output, sizes, entries)
            return desk.output[:size], sizes, entries

        self._levels[full].append(self._sum(pack, part, self._levels[:full], "spilling"))
        for level in self._levels[:full]:
            level.clear()

    def records(self, part: Part) -> Iterator[Records]:
        """The sum of this part and all those spilled, in order. A piece lasts until the next."""

        def unpack(task: _Task, desk: _Desk) -> Records:
            out = np.frombuffer(desk.output, RECORD, desk.output.size // RECORD.itemsize)
            return out[: desk.builder.records(*task.arguments(), self._scale, out)]

        return self._sum(unpack, part, self._levels, "summing")

    def close(self) -> None:
        for level in self._levels:
            level.clear()

    def _sum(
        self, work: Callable[[_Task, _Desk], Result], part: Part, levels: list[Level], label: str
    ) -> Iterator[Result]:
        additions = sum((level.entries for level in levels), part.additions)
        tasks = [_Task(part, levels, rows, additions[rows]) for rows in _task_rows(additions)]
        with Progress(label, int(additions.sum()), "pairs") as progress:
            try:
                with SpillFile(self._resources).errors():
                    for result, task in zip(self._workers.map(work, tasks), tasks, strict=True):
                        yield result
                        progress.advance(int(task.additions.sum()))
            except OverflowError as error:
                raise JetoolsError(
                    f"the count of one pair of words is over {2**63 / self._scale:.2g}, the most "
                    "that can be summed. Leave out the most frequent words (vocab --stopwords)."
                ) from error


def _task_rows(additions: Counts) -> Iterator[slice]:
    """Ranges of rows of about equal work. Each fits a desk's output, as any single row does."""
    words = len(additions)
    # An addition takes about an eighth of the time that writing an entry does.
    ends = np.minimum(additions, words)
    np.maximum(ends, additions // 8, out=ends)
    ends += 1
    ends.cumsum(out=ends)
    start = 0
    while start < words:
        limit = TASK_ENTRIES + (ends[start - 1] if start else 0)
        stop = min(max(start + 1, int(ends.searchsorted(limit, "right"))), start + _TASK_ROWS)
        yield slice(start, stop)
        start = stop
