"""A uniform shuffle of any number of records, under a memory budget.

Records are dealt at random into buckets, and each bucket is shuffled in turn; one that is too
large is dealt again. Every draw depends only on the seed and on a place in the input, and whether
a bucket is too large only on its size. So threads, memory and spilling cannot change the result.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.cooccur import _native
from jetools.cooccur.buffer_pool import BufferPool
from jetools.formats.records import CHUNK_RECORDS, RECORD, Records
from jetools.runtime.arrays import Counts, paged_zeros
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.planner import Needs, Plan
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job, spans

# Changing either of these changes the order that a seed gives. One random byte picks a bucket.
BUCKETS = 256
# A leaf is a bucket that is small enough to be shuffled whole, in one task's memory.
LEAF_RECORDS = 1 << 20

# A task holds a leaf, and chunks that are being read, dealt or written.
_TASK_BYTES = (LEAF_RECORDS + 3 * CHUNK_RECORDS) * RECORD.itemsize


def shuffle_needs() -> Needs:
    return Needs("shuffling", per_thread=_TASK_BYTES, buffers=2 * _TASK_BYTES)


def shuffled(
    chunks: Iterable[Records],
    seed: int,
    resources: Resources,
    plan: Plan,
    claim: Callable[[Records], Job] | None = None,
) -> Iterator[Records]:
    """All the records in a random order. The pieces come as from `BufferPool.map`.

    Several chunks are read at once, so whoever makes them must not use their arrays again.
    """
    # One more leaf keeps all the threads busy while a finished one is written out.
    extra = int(plan.threads > 1)
    leaves = [paged_zeros(LEAF_RECORDS, RECORD) for _ in range(plan.threads + extra)]
    # A record takes one more byte in the table of bucket bounds.
    capacity = max((plan.buffers - extra * _TASK_BYTES) // (RECORD.itemsize + 1), 1)
    workers = BufferPool(plan.threads, leaves)
    return _shuffled(
        chunks, _native.substream(seed, 0), BUCKETS, capacity, workers, resources, claim
    )


def _shuffled(
    chunks: Iterable[Records],
    stream: int,
    count: int,
    capacity: int,
    workers: BufferPool[Records],
    resources: Resources,
    claim: Callable[[Records], Job] | None,
) -> Iterator[Records]:
    """Deals into `count` buckets by the random `stream`, with `capacity` records in memory."""
    with SpillFile(resources) as file:
        buckets = _Buckets(count, capacity, workers, file)
        buckets.deal(chunks, _native.substream(stream, BUCKETS))
        sizes = buckets.sizes()
        if max(sizes) > max(LEAF_RECORDS, capacity - buckets.resident):
            buckets.release_memory()

        def shuffle_leaf(bucket: int, leaf: Records) -> Records:
            records = buckets.read(bucket, 0, leaf[: sizes[bucket]])
            _native.shuffle(records, _native.substream(stream, bucket))
            return records

        def pieces(bucket: int) -> Iterator[Records]:
            for span in spans(sizes[bucket], CHUNK_RECORDS):
                yield buckets.read(bucket, span.start, np.empty(span.stop - span.start, RECORD))

        filled = filter(sizes.__getitem__, range(count))
        for is_leaf, group in itertools.groupby(filled, lambda b: sizes[b] <= LEAF_RECORDS):
            if is_leaf:
                yield from workers.map(shuffle_leaf, group, claim)
                continue
            for bucket in group:
                # Aim at leaves of a quarter to a half of the limit.
                parts = min(BUCKETS, 1 << (2 * sizes[bucket] // LEAF_RECORDS).bit_length())
                room = min(sizes[bucket], capacity - buckets.resident)
                yield from _shuffled(
                    pieces(bucket),
                    _native.substream(stream, bucket),
                    parts,
                    room,
                    workers,
                    resources,
                    claim,
                )


class _Buckets:
    """Records dealt a block at a time. When memory is full they go to disk, grouped by bucket."""

    def __init__(
        self, count: int, capacity: int, workers: BufferPool[Records], file: SpillFile
    ) -> None:
        self._count, self._workers = count, workers
        self._dealt = paged_zeros(capacity, RECORD)
        # For each block in memory, where its buckets start and end.
        self._bounds = paged_zeros((capacity // (8 * (BUCKETS + 1)) + 1, count + 1), np.int64)
        self._blocks = self._held = 0
        self._file = file
        # The same for each run (one spill of the whole memory) in the file, counted in records.
        self._runs: list[Counts] = []

    @property
    def resident(self) -> int:
        """The records' worth of memory in use; spilling does not give any back."""
        return len(self._dealt) if self._runs else self._held

    def deal(self, chunks: Iterable[Records], stream: int) -> None:
        block_size = min(CHUNK_RECORDS, len(self._dealt))
        blocks = (chunk[span] for chunk in chunks for span in spans(len(chunk), block_size))
        block, first = next(blocks, None), 0

        def until_full() -> Iterator[tuple[Records, int, int, Records, Counts]]:
            nonlocal block, first
            while block is not None and self._has_room(len(block)):
                out = self._dealt[self._held : self._held + len(block)]
                yield block, first, stream, out, self._bounds[self._blocks]
                self._held, self._blocks = self._held + len(block), self._blocks + 1
                first += len(block)
                block = next(blocks, None)

        while True:
            self._workers.run(lambda task, _: _native.deal(*task), until_full())
            if block is None:
                return
            self._spill()

    def sizes(self) -> list[int]:
        sizes: list[int] = sum(map(np.diff, self._runs), self._held_sizes()).tolist()
        return sizes

    def read(self, bucket: int, skip: int, out: Records) -> Records:
        """Fill `out` with the bucket's records, after its first `skip`."""
        rest = out
        for run in self._runs:
            start, stop = run[bucket : bucket + 2].tolist()
            skipped = min(skip, stop - start)
            piece = rest[: stop - start - skipped]
            self._file.read((start + skipped) * RECORD.itemsize, piece)
            skip, rest = skip - skipped, rest[len(piece) :]
        if len(rest):
            _native.gather(self._dealt, self._bounds, bucket, skip, rest)
        return out

    def release_memory(self) -> None:
        self._spill()
        self._dealt, self._bounds = self._dealt[:0].copy(), self._bounds[:0].copy()

    def _has_room(self, records: int) -> bool:
        return self._held + records <= len(self._dealt) and self._blocks < len(self._bounds)

    def _held_sizes(self) -> Counts:
        bounds: Counts = self._bounds[: self._blocks].sum(axis=0)
        return bounds[1:] - bounds[:-1]

    def _spill(self) -> None:
        sizes = self._held_sizes().tolist()
        start = self._file.reserve(self._held * RECORD.itemsize) // RECORD.itemsize
        run = np.cumsum([start, *sizes])

        def write(task: tuple[int, slice], leaf: Records) -> None:
            bucket, span = task
            piece = leaf[: span.stop - span.start]
            _native.gather(self._dealt, self._bounds, bucket, span.start, piece)
            self._file.write((int(run[bucket]) + span.start) * RECORD.itemsize, piece)

        tasks = ((b, span) for b, size in enumerate(sizes) for span in spans(size, LEAF_RECORDS))
        self._workers.run(write, tasks)
        self._runs.append(run)
        self._blocks = self._held = 0
