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
from jetools.cooccur.compact import CompactRows
from jetools.cooccur.run_files import PackedRows, RunFile
from jetools.formats.records import RECORD, Records
from jetools.runtime.arrays import AnyArray, Counts, Ids, paged_zeros
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted
from jetools.runtime.planner import Needs, Plan
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job, Result, parallel_map, spans

# Sums are integers in units of 1/scale. This scale, the least common multiple of 1 to 22, makes
# the weight 1/d exact up to that distance and leaves room in 63 bits for counts of 4e10.
FINEST_SCALE = 232_792_560
# This many runs of one size are merged into one larger run, which bounds the runs read at once.
FAN_IN = 16
# The work in one task of the thread pool, in entries written and in rows.
TASK_ENTRIES = 1 << 18
_TASK_ROWS = 1 << 13
# A word with fewer tokens than this is never worth sharing among threads.
_FEWEST_SHARED_TOKENS = 1 << 15
# Positions in a part are 32-bit, and this many windows cannot overflow a sum.
MAX_PART_ITEMS = 1 << 31
_SMALLEST_PART_BYTES = 8 << 20
# Bytes per word for the index, the tasks, the run files' tables and NumPy's intermediate results.
_TABLE_WORD_BYTES = 72


@dataclasses.dataclass(frozen=True)
class Part:
    """The input that is in memory, and an upper bound on its additions to each row."""

    indexed: _native.IndexedInput
    additions: Counts


@dataclasses.dataclass(frozen=True)
class _Workspace:
    """The memory that one task sums its rows in and writes them to."""

    builder: _native.RowBuilder
    output: AnyArray


@dataclasses.dataclass(frozen=True)
class _Task:
    """A range of rows, to be summed over a part and some runs."""

    part: Part
    run_files: list[RunFile]
    rows: slice
    additions: Counts

    def arguments(self) -> tuple[_native.IndexedInput, list[tuple[int, int, int]], int, Counts]:
        runs = [extent for file in self.run_files for extent in file.extents(self.rows)]
        return self.part.indexed, runs, self.rows.start, self.additions


def matrix_needs(words: int, other_bytes: int = 0) -> Needs:
    """For a `CountMatrix`, and `other_bytes` that its caller takes.

    A thread has two workspaces, so that it can fill one while the other is written out. A lone
    thread needs just one.
    """
    return Needs(
        f"a vocabulary of {counted(words, 'word')}",
        fixed=other_bytes + _TABLE_WORD_BYTES * words - _workspace_bytes(words),
        per_thread=2 * _workspace_bytes(words),
        buffers=_SMALLEST_PART_BYTES,
    )


def _output_bytes(words: int) -> int:
    return (_native.PACKED_ENTRY_BYTES + 1) * max(words + 1, TASK_ENTRIES)


def _workspace_bytes(words: int) -> int:
    """The output, the row's sums and contexts, shares of the index and of the heavy words' sums,
    and readers of runs.
    """
    return _output_bytes(words) + 28 * words + 3 * FAN_IN * _native.RUN_READER_BYTES


class CountMatrix:
    """Sums parts of up to `capacity` items, within a `plan` that was made for `matrix_needs`.

    `scale` is the integer that stands for a count of 1. An item is a token or a record, and takes
    `item_bytes` in the caller's buffer.
    """

    def __init__(
        self, words: int, scale: int, item_bytes: int, resources: Resources, plan: Plan
    ) -> None:
        self._words, self._scale, self._resources = words, scale, resources
        self._most = max(words + 1, TASK_ENTRIES)
        count, spare = 1, plan.buffers
        if plan.threads > 1:
            # The first thread's second workspace is not among the needs.
            count, spare = 2 * plan.threads, spare - _workspace_bytes(words)
        workspaces = [
            _Workspace(_native.RowBuilder(words), paged_zeros(_output_bytes(words), np.uint8))
            for _ in range(count)
        ]
        self._workers = BufferPool(plan.threads, workspaces)
        self.capacity = min(spare // (item_bytes + np.dtype(np.uint32).itemsize), MAX_PART_ITEMS)
        self._places = paged_zeros(self.capacity + _native.PLACES_AHEAD, np.uint32)
        # A run in file n is the sum of FAN_IN ** n parts.
        self._run_files: list[RunFile] = []

    def index(self, keys: Ids, start: int, stop: int) -> tuple[Counts, Ids]:
        """Counting sort of the positions from `start` to `stop` by their keys.

        Returns where each key's positions start, and the positions, which are valid until the
        next call. A key is a word's id, or the number of words for a document separator.
        """
        threads = self._workers.threads
        slices = list(spans(stop - start, max(-(-(stop - start) // threads), 1)))
        counts = np.zeros((len(slices), self._words + 1), np.uint32)

        def count(n: int) -> None:
            _native.count_keys(keys, start + slices[n].start, start + slices[n].stop, counts[n])
            # Every thread writes all over the places, so the first would clear all new pages alone.
            self._places[slices[n]][::1024] = 0

        def place(n: int) -> None:
            bounds = start + slices[n].start, start + slices[n].stop
            _native.place_keys(keys, *bounds, counts[n], self._places)

        list(parallel_map(count, range(len(slices)), threads))
        starts = np.concatenate([[0], counts.sum(axis=0, dtype=np.int64).cumsum()])
        following = starts[:-1].astype(np.uint32)
        for row in counts:
            row[:], following = following, following + row
        list(parallel_map(place, range(len(slices)), threads))
        return starts[:-1], self._places

    def text_part(
        self, tokens: Ids, span: slice, weights: AnyArray, symmetric: bool, wanted: AnyArray | bool
    ) -> Part:
        """The windows around `tokens[span]`, with `weights` by distance, for the `wanted` rows.

        The commonest word alone is a sixteenth of English text. So that no thread is left with
        more than its share, the rows of such heavy words are summed here, by all threads.
        """
        starts, places = self.index(tokens, span.start, span.stop)
        counts, reach = np.diff(starts) * wanted, (len(weights) - 1) * (2 if symmetric else 1)
        most = max(int(counts.sum()) // (2 * self._workers.threads), _FEWEST_SHARED_TOKENS)
        heavy = np.flatnonzero(counts > most)
        shared = paged_zeros((len(heavy), self._words), np.uint64)
        text = _native.IndexedText(starts, places, tokens, weights, symmetric, heavy, shared)
        tasks = [
            (number, starts[word] + piece.start, starts[word] + piece.stop)
            for number, word in enumerate(heavy)
            for piece in spans(counts[word], most // 2)
        ]
        self._workers.run(lambda task, workspace: workspace.builder.share(text, *task), tasks)
        additions = counts * reach
        additions[heavy] = self._words
        return Part(text, additions)

    def spill(self, part: Part) -> None:
        """Write the part as a run, merging into it the smaller runs of any files that are full."""
        full = 0
        while full < len(self._run_files) and len(self._run_files[full]) == FAN_IN - 1:
            full += 1
        if full == len(self._run_files):
            self._run_files.append(RunFile(self._words, self._resources))

        def pack(task: _Task, workspace: _Workspace) -> PackedRows:
            sizes, entries = np.empty((2, len(task.additions)), np.int64)
            size = workspace.builder.packed(*task.arguments(), workspace.output, sizes, entries)
            return workspace.output[:size], sizes, entries

        self._run_files[full].append(self._sum(pack, part, self._run_files[:full], "spilling"))
        for file in self._run_files[:full]:
            file.clear()

    def records(
        self,
        part: Part,
        then: Callable[[Records], Result],
        claim: Callable[[Result], Job] | None = None,
    ) -> Iterator[Result]:
        """The sum of this part and all runs, in order, and in pieces.

        `then` gets each piece on the thread that summed it. See `BufferPool.map` for the rest.
        """

        def unpack(task: _Task, workspace: _Workspace) -> Result:
            out = np.frombuffer(workspace.output, RECORD, workspace.output.size // RECORD.itemsize)
            return then(out[: workspace.builder.records(*task.arguments(), self._scale, out)])

        return self._sum(unpack, part, self._run_files, "summing", claim)

    def compact(self, part: Part, rows: CompactRows) -> None:
        """Puts the sum of this part and all runs into `rows`."""

        def add(task: _Task, workspace: _Workspace) -> None:
            records, scratch = np.array_split(workspace.output.view(np.uint32), [self._most])
            totals = rows.lengths[task.rows], rows.sums[task.rows]
            count = workspace.builder.compact(
                *task.arguments(), self._scale, rows.count_bits, records, *totals
            )
            rows.add(task.rows, records[:count], scratch)

        for _ in self._sum(add, part, self._run_files, "summing"):
            pass

    def close(self) -> None:
        for file in self._run_files:
            file.clear()

    def _sum(
        self,
        work: Callable[[_Task, _Workspace], Result],
        part: Part,
        run_files: list[RunFile],
        label: str,
        claim: Callable[[Result], Job] | None = None,
    ) -> Iterator[Result]:
        additions = sum((file.entries for file in run_files), part.additions)
        tasks = [_Task(part, run_files, rows, additions[rows]) for rows in _task_rows(additions)]

        def reading_runs(task: _Task, workspace: _Workspace) -> Result:
            with self._resources.spill_errors():
                return work(task, workspace)

        with Progress(label, int(additions.sum()), "pairs") as progress:
            try:
                results = self._workers.map(reading_runs, tasks, claim)
                for result, task in zip(results, tasks, strict=True):
                    yield result
                    progress.advance(int(task.additions.sum()))
            except OverflowError as error:
                raise JetoolsError(
                    f"the count of one pair of words is over {2**63 / self._scale:.2g}, the most "
                    "that can be summed. Leave out the most frequent words (vocab --stopwords)."
                ) from error


def _task_rows(additions: Counts) -> Iterator[slice]:
    """Ranges of rows of about equal work. Each fits a workspace's output, as any one row does."""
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
