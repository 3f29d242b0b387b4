"""Sorts a stream of records into tiles, in memory as far as they fit and on disk beyond that.

A tile has the records of one block of words with one block of contexts. A stripe is the tiles
of one block of words. In round r, stripe p trains its tile with the contexts of block p + r, so no
two tiles of a round share a row. A rank keeps consecutive stripes, and the contexts come to them.

Records are first split into stripes, and each stripe is then sorted into its tiles. The
result does not depend on the records' order, the threads or the memory.
"""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from jetools.formats.records import CHUNK_RECORDS, RECORD, Records
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Ids, paged_zeros
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.memory import format_size
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Plan, threads_that_fit
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map
from jetools.wemap.tiling import _tiling
from jetools.wemap.tiling.grid import Grid

# As je_pair in csrc/wemap/tiles.h.
PAIR = np.dtype([("context", "<u2"), ("word", "<u2"), ("count", "<f4")])
# The least memory for records, with which their reading share still holds a chunk.
SMALLEST_BUDGET = 32 << 20
LARGEST_BATCH = 16 * CHUNK_RECORDS
# Shares of the memory budget: batches on their way in, stripes being sorted, and records kept.
READING_SHARE, SORTING_SHARE, KEPT_SHARE = 0.12, 0.2, 0.68
# Sums of multiples of this are exact, and so the same in any order and on any number of ranks.
SUM_UNIT = 2.0**-16


@dataclasses.dataclass
class _Batch:
    """Records grouped by stripe, between `bounds`: in `records`, or on disk from `first` on."""

    bounds: Counts
    records: Ids | None
    first: int = 0


# `RecordSource.map`: given some work, a number of threads and a most records for each call.
MapRecords = Callable[[Callable[[Sequence[Records]], _Batch], int, int], Iterable[_Batch]]


@dataclasses.dataclass
class Tiles:
    """The tiles of these `stripes`, in tables of [stripe - first, context block].

    A tile has `sizes` pairs from pair number `starts` on, in its stripe's array in `resident`, or
    in the file `descriptor` where that is None. The sums, laid out as the grid is, and the
    number of `records` cover all ranks.
    """

    stripes: range
    sizes: Counts
    starts: Counts
    resident: list[AnyArray | None]
    descriptor: int
    word_sums: Doubles
    context_sums: Doubles
    records: int = 0

    @functools.cached_property
    def addresses(self) -> AnyArray:
        """Where each stripe is in memory, or 0."""
        return np.array([0 if p is None else p.ctypes.data for p in self.resident], np.uint64)

    def largest_spilled(self) -> int:
        spilled = [pairs is None for pairs in self.resident]
        return int(self.sizes[spilled].max(initial=0))

    def training_threads(self, plan: Plan) -> int:
        """Each thread reads spilled tiles into a buffer, in the memory that sorting has freed."""
        return _threads_in_sorting_share(plan, PAIR.itemsize * (self.largest_spilled() + 1))


@contextlib.contextmanager
def load_tiles(
    map_records: MapRecords,
    grid: Grid,
    ranks: Ranks,
    resources: Resources,
    plan: Plan,
) -> Iterator[Tiles]:
    """Keep the records of this rank's stripes, in the plan's buffers and on disk."""
    stripes = ranks.share(grid.blocks)
    with SpillFile(resources) as tile_file:
        with SpillFile(resources) as batch_file:
            loader = _Loader(grid, stripes, plan, batch_file)
            loader.split(map_records)
            with resources.spill_errors():
                tiles = loader.sort(tile_file)
        del loader
        ranks.add_up(tiles.word_sums)
        ranks.add_up(tiles.context_sums)
        tiles.records = sum(ranks.gather(int(tiles.sizes.sum())))
        yield tiles


def _threads_in_sorting_share(plan: Plan, per_thread: int) -> int:
    # The planner's rule gives threads half of what is spare, and this share is all for threads.
    spare = int(plan.buffers * SORTING_SHARE) - per_thread
    return threads_that_fit(2 * spare, per_thread, plan.threads)


class _Loader:
    """Call `split` with the records, and then `sort`."""

    def __init__(self, grid: Grid, stripes: range, plan: Plan, spill: SpillFile) -> None:
        self._grid, self._stripes = grid, stripes
        self._plan, self._spill = plan, spill
        self._splitter = _tiling.Splitter(grid, stripes)
        self._batches: list[_Batch] = []
        self._room, self._spilling = int(plan.buffers * KEPT_SHARE), False
        self._adding = threading.Lock()

    def split(self, map_records: MapRecords) -> None:
        # A batch under way has two copies: its chunks, and the split one.
        under_way = int(self._plan.buffers * READING_SHARE) // (2 * RECORD.itemsize)
        workers = threads_that_fit(under_way, 2 * CHUNK_RECORDS, self._plan.threads)
        total = spilled = 0
        for batch in map_records(
            self._split, workers, min(LARGEST_BATCH, under_way // (workers + 2))
        ):
            self._batches.append(batch)
            total += int(batch.bounds[-1])
            # Once both copies no longer fit, the memory is better spent on finished tiles.
            if total * (RECORD.itemsize + PAIR.itemsize) > self._room:
                self._spilling = True
                held = [batch for batch in self._batches[spilled:] if batch.records is not None]
                list(parallel_map(self._move_to_disk, held, workers))
                spilled = len(self._batches)
        if not spilled:
            self._room -= total * RECORD.itemsize

    def _split(self, chunks: Sequence[Records]) -> _Batch:
        pieces = [chunk.view(np.uint32).reshape(-1, 3) for chunk in chunks]
        sizes = np.zeros(len(self._stripes) + 1, np.int64)
        for piece in pieces:
            self._splitter.count(piece, sizes)
        bounds = np.cumsum(sizes) - sizes
        split, cursors = paged_zeros((int(bounds[-1]) + 1, 3), np.uint32), bounds.copy()
        for piece in pieces:
            self._splitter.split(piece, cursors, split)
        batch = _Batch(bounds, split[:-1])
        if self._spilling:
            self._move_to_disk(batch)
        return batch

    def _move_to_disk(self, batch: _Batch) -> None:
        assert batch.records is not None
        batch.first, batch.records = self._spill.append(batch.records) // RECORD.itemsize, None

    def sort(self, spill: SpillFile) -> Tiles:
        shape, count = self._grid.words.shape, len(self._stripes)
        bounds = np.zeros((count + 1, len(self._batches)), np.int64)
        addresses = np.zeros(len(self._batches), np.uint64)
        for number, batch in enumerate(self._batches):
            bounds[:, number] = batch.first + batch.bounds
            addresses[number] = 0 if batch.records is None else batch.records.ctypes.data
        lengths = np.diff(bounds.sum(axis=1))
        fits = np.cumsum(lengths) * PAIR.itemsize <= self._room
        tiles = Tiles(
            self._stripes,
            np.zeros((count, shape[0]), np.int64),
            np.zeros((count, shape[0]), np.int64),
            [None] * count,
            -1,
            np.zeros(shape),
            np.zeros(shape),
        )
        for stripe in np.flatnonzero(~fits):
            tiles.starts[stripe] = spill.reserve(int(lengths[stripe]) * 8) // 8
        tiles.descriptor = spill.descriptor if spill.size else -1

        memory = int(self._plan.buffers * SORTING_SHARE)
        tables = 40 * self._grid.words.size + CHUNK_RECORDS * RECORD.itemsize
        # A spilled stripe is sorted `window` pairs at a time: all at once, if there is room.
        window = int(lengths[~fits].max(initial=0))
        workers = _threads_in_sorting_share(self._plan, tables + window * PAIR.itemsize)
        window = max(memory // workers - tables, memory // workers // 2) // PAIR.itemsize

        descriptor = self._spill.descriptor if self._spill.size else -1

        def sort_stripe(stripe: int) -> None:
            buffer = np.empty((CHUNK_RECORDS, 3), np.uint32)
            records = _tiling.Stripe(
                addresses, bounds[stripe], bounds[stripe + 1], descriptor, buffer
            )
            self._sort_stripe(records, tiles, stripe, None if fits[stripe] else spill, window)

        list(parallel_map(sort_stripe, range(count), workers))
        return tiles

    def _sort_stripe(
        self,
        records: _tiling.Stripe,
        tiles: Tiles,
        stripe: int,
        spill: SpillFile | None,
        window: int,
    ) -> None:
        """Fill in the stripe's part of `tiles`, and add to their sums."""
        blocks, block_size = shape = self._grid.words.shape
        cursors, scratch = np.zeros(shape, np.int64), np.zeros(block_size)
        word_sums, context_sums = sums = np.zeros((2, *shape))
        records.count_slots(cursors.reshape(-1))
        lengths, sizes = cursors.sum(axis=1), tiles.sizes[stripe]
        written = int(tiles.starts[stripe, 0])
        for group in _groups(lengths, window) if spill else [slice(0, blocks)]:
            pairs = paged_zeros(int(lengths[group].sum()), np.uint64)
            counts = cursors[group].reshape(-1)
            counts[:] = np.cumsum(counts) - counts
            first, end = group.start * block_size, group.stop * block_size
            records.scatter_slots(first, end, cursors.reshape(-1), pairs)
            totals = word_sums[self._stripes[stripe]], context_sums[group], sizes[group]
            _tiling.sort_tiles(pairs, cursors[group], scratch, *totals)
            if spill:
                spill.write(written * PAIR.itemsize, pairs[: sizes[group].sum()])
                written += int(sizes[group].sum())
            else:
                tiles.resident[stripe] = pairs
            del pairs
        tiles.starts[stripe] += np.cumsum(sizes) - sizes
        sums /= SUM_UNIT
        np.ceil(sums, out=sums)
        sums *= SUM_UNIT
        with self._adding:
            tiles.word_sums += word_sums
            tiles.context_sums += context_sums


def _groups(lengths: Counts, window: int) -> Iterator[slice]:
    """Consecutive tiles that have at most `window` pairs between them."""
    if lengths.max() > window:
        raise JetoolsError(
            f"one tile of records takes {format_size(int(lengths.max()) * PAIR.itemsize)}, too "
            "much for this --memory. Raise --memory, or --blocks to make the tiles smaller."
        )
    ends, first = np.cumsum(lengths), 0
    while first < len(lengths):
        end = int(np.searchsorted(ends, ends[first] - lengths[first] + window, side="right"))
        yield slice(first, end)
        first = end
