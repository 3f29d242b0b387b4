"""Sorts a stream of records into tiles, in memory as far as they fit and on disk beyond that.

A tile has the records of one block of words with one block of contexts, and a stripe is all the
tiles of one block of words. Records are first split into stripes, and each stripe is then sorted
into its tiles. The result does not depend on the records' order, the threads or the memory.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Iterator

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
# Threads that split records into stripes. More would only wait for the one thread that reads.
MOST_SPLITTERS = 4
# Shares of the memory budget: batches on their way in, stripes being sorted, and records kept.
READING_SHARE, SORTING_SHARE, KEPT_SHARE = 0.12, 0.2, 0.68
# Sums of multiples of this are exact, and so the same in any order and on any number of ranks.
SUM_UNIT = 2.0**-16


@dataclasses.dataclass
class _Batch:
    """Records grouped by stripe, between `bounds`: in `records`, or else on disk at `offset`."""

    bounds: Counts
    records: Ids | None
    offset: int = 0


@dataclasses.dataclass
class Tiles:
    """The tiles of the word blocks in `stripes`, in tables of [stripe - first, context block].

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
    chunks: Iterable[Records], grid: Grid, ranks: Ranks, resources: Resources, plan: Plan
) -> Iterator[Tiles]:
    """Keep the records of this rank's word blocks, in the plan's buffers and on disk."""
    stripes = ranks.share(grid.blocks)
    with SpillFile(resources) as tile_file:
        with SpillFile(resources) as batch_file:
            loader = _Loader(grid, stripes, plan, batch_file)
            loader.split(chunks)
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
        self._grid, self._stripes, self._plan, self._spill = grid, stripes, plan, spill
        self._places = grid.places()
        self._batches: list[_Batch] = []
        self._room = int(plan.buffers * KEPT_SHARE)

    def split(self, chunks: Iterable[Records]) -> None:
        # A batch under way has three copies: its chunks, their concatenation, and the split one.
        under_way = int(self._plan.buffers * READING_SHARE) // (3 * RECORD.itemsize)
        workers = threads_that_fit(
            under_way, 2 * CHUNK_RECORDS, min(self._plan.threads, MOST_SPLITTERS)
        )
        size = min(LARGEST_BATCH, under_way // (workers + 2))
        total = spilled = 0
        for batch in parallel_map(self._split, _batched(chunks, size), workers, workers + 1):
            self._batches.append(batch)
            total += int(batch.bounds[-1])
            # Once both copies no longer fit, the memory is better spent on finished tiles.
            if total * (RECORD.itemsize + PAIR.itemsize) > self._room:
                for held in self._batches[spilled:]:
                    self._move_to_disk(held)
                spilled = len(self._batches)
        if not spilled:
            self._room -= total * RECORD.itemsize

    def _split(self, chunks: list[Records]) -> _Batch:
        records = np.concatenate([chunk.view(np.uint32) for chunk in chunks]).reshape(-1, 3)
        split = paged_zeros(records.shape, np.uint32)
        bounds = np.zeros(self._grid.blocks + 1, np.int64)
        _tiling.split_stripes(records, self._places, self._grid.block_size, split, bounds[1:])
        bounds = bounds[self._stripes.start : self._stripes.stop + 1]
        if len(self._stripes) < self._grid.blocks:
            whole, split = split, paged_zeros((int(bounds[-1] - bounds[0]), 3), np.uint32)
            split[:] = whole[bounds[0] : bounds[-1]]
        return _Batch(bounds - bounds[0], split)

    def _move_to_disk(self, batch: _Batch) -> None:
        if batch.records is not None:
            batch.offset = self._spill.append(batch.records)
            batch.records = None

    def sort(self, spill: SpillFile) -> Tiles:
        shape, count = self._grid.words.shape, len(self._stripes)
        lengths = np.zeros(count, np.int64)
        for batch in self._batches:
            lengths += np.diff(batch.bounds)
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
        tables = 32 * self._grid.words.size + CHUNK_RECORDS * RECORD.itemsize
        # A spilled stripe is sorted `window` pairs at a time: all at once, if there is room.
        window = int(lengths[~fits].max(initial=0))
        workers = _threads_in_sorting_share(self._plan, tables + window * PAIR.itemsize)
        window = max(memory // workers - tables, memory // workers // 2) // PAIR.itemsize

        def sort_stripe(stripe: int) -> Doubles:
            return self._sort_stripe(tiles, stripe, None if fits[stripe] else spill, window)

        for sums in parallel_map(sort_stripe, range(count), workers, workers + 1):
            tiles.context_sums += sums
        return tiles

    def _sort_stripe(
        self, tiles: Tiles, stripe: int, spill: SpillFile | None, window: int
    ) -> Doubles:
        """Fill in the stripe's part of `tiles`, and return its sum for each context."""
        blocks, block_size = shape = self._grid.words.shape
        cursors, sums, scratch = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(block_size)
        for piece in self._pieces(stripe):
            _tiling.count_slots(piece, cursors.reshape(-1))
        lengths, sizes = cursors.sum(axis=1), tiles.sizes[stripe]
        word_sums = tiles.word_sums[self._stripes[stripe]]
        written = int(tiles.starts[stripe, 0])
        for group in _groups(lengths, window) if spill else [slice(0, blocks)]:
            pairs = paged_zeros(int(lengths[group].sum()), np.uint64)
            counts = cursors[group].reshape(-1)
            counts[:] = np.cumsum(counts) - counts
            first, end = group.start * block_size, group.stop * block_size
            for piece in self._pieces(stripe):
                _tiling.scatter_slots(piece, first, end, cursors.reshape(-1), pairs)
            _tiling.sort_tiles(pairs, cursors[group], scratch, word_sums, sums[group], sizes[group])
            if spill:
                spill.write(written * PAIR.itemsize, pairs[: sizes[group].sum()])
                written += int(sizes[group].sum())
            else:
                tiles.resident[stripe] = pairs
            del pairs
        tiles.starts[stripe] += np.cumsum(sizes) - sizes
        word_sums[:] = np.ceil(word_sums / SUM_UNIT) * SUM_UNIT
        return np.ceil(sums / SUM_UNIT) * SUM_UNIT

    def _pieces(self, stripe: int) -> Iterator[Ids]:
        """The stripe's records. A piece is valid until the next is drawn."""
        buffer = np.empty((CHUNK_RECORDS, 3), np.uint32)
        for batch in self._batches:
            start, end = batch.bounds[stripe : stripe + 2].tolist()
            if batch.records is not None:
                yield batch.records[start:end]
                continue
            for at in range(start, end, CHUNK_RECORDS):
                piece = buffer[: end - at]
                self._spill.read(batch.offset + at * RECORD.itemsize, piece)
                yield piece


def _batched(chunks: Iterable[Records], size: int) -> Iterator[list[Records]]:
    batch: list[Records] = []
    held = 0
    for chunk in chunks:
        if batch and held + len(chunk) > size:
            yield batch
            batch, held = [], 0
        batch.append(chunk)
        held += len(chunk)
    if batch:
        yield batch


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
