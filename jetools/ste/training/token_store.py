"""The training corpus: word ids, document bounds, names and mixtures, on disk when large."""

import itertools
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.runtime.arrays import Counts
from jetools.runtime.messages import counted, warn
from jetools.runtime.resources import Resources
from jetools.runtime.signals import abandon_if_stopping
from jetools.runtime.threads import spans as slices
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import Spans, group_by_length, number_members
from jetools.ste.training.growing_array import GrowingArray
from jetools.ste.training.parts import FALLBACK_PART_TOKENS, Parts, stretch_keys

# A block is a run of documents that is in memory together. An epoch shuffles the blocks, and the
# documents within each. Their size is fixed, so that --memory never changes the order of training.
BLOCK_TOKENS = 1 << 22
BLOCK_DOCUMENTS = 1 << 17
# A chunk is what one thread takes at a time, in the passes that only count and measure.
CHUNK_TOKENS = 1 << 16
CHUNK_DOCUMENTS = 4096
# Chunks grow beyond that size only if there are still so many, to keep all threads busy.
FEWEST_LARGE_CHUNKS = 256


class TokenStore:
    """This rank's parts of the corpus, which training calls documents. None is empty.

    Each array has a share of `memory` bytes, and moves to a spill file when it outgrows that.
    `gaps` is as in `Parts`. `mixtures` is blank until `reset_mixtures` has given it a width.
    """

    def __init__(
        self, corpus: Iterable[Parts], topics: int, memory: int, resources: Resources
    ) -> None:
        self._resources, self._memory = resources, memory
        self._arrays: list[GrowingArray] = []
        ids, gaps = self._new_array(np.uint32, 0.55), self._new_array(np.uint8, 0.14)
        bounds, places = self._new_array(np.int64, 0.03), self._new_array(np.int64, 0.05)
        names, name_bounds = self._new_array(np.uint8, 0.03), self._new_array(np.int64, 0.05)
        bounds.append(np.zeros(1))
        checksum = bounds_checksum = 0
        for parts in corpus:
            ends = ids.size + np.cumsum(parts.lengths)
            checksum = zlib.crc32(parts.ids.data, checksum)
            bounds_checksum = zlib.crc32(ends.data, bounds_checksum)
            ids.append(parts.ids)
            gaps.append(parts.gaps)
            bounds.append(ends)
            places.append(parts.places)
            encoded = [name.encode(errors="backslashreplace") for name in parts.names]
            edges = np.cumsum([names.size, *map(len, encoded)])
            name_bounds.append(np.column_stack([edges[parts.owners], edges[parts.owners + 1]]))
            names.append(np.frombuffer(b"".join(encoded), np.uint8))
        self._ids, self.gaps, self._bounds = ids.finish(), gaps.finish(), bounds.finish()
        self._names, self._name_bounds = names.finish(), name_bounds.finish().reshape(-1, 2)
        self._places = places.finish().reshape(-1, 2)
        self.tokens = len(self._ids)
        self.digest = f"{self.tokens}-{checksum:08x}-{bounds_checksum:08x}"
        if 0 < len(self) < topics:
            self._split_for(topics)
        self._blocks = list(self._find_blocks())
        self.mixtures = Mixtures.from_dense(np.ones((0, 1)), 1)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def spans(self, numbers: Counts) -> Spans:
        return Spans(self._ids, self._bounds[numbers], self._bounds[numbers + 1])

    def name(self, number: int) -> str:
        start, end = self._name_bounds[number]
        return str(self._names[start:end].tobytes(), "utf-8")

    def place(self, number: int) -> tuple[int, int, int]:
        """Its document's number in the corpus, and its first and end among the known words."""
        document, first = self._places[number].tolist()
        return document, first, first + int(self._bounds[number + 1] - self._bounds[number])

    def stretches(self, numbers: Counts) -> Counts:
        return stretch_keys(self._places[numbers])

    def parts(self, chosen: Counts) -> Iterator[Parts]:
        """Copies of the `chosen` documents (ascending), without their names."""
        for numbers in self.chunks(chosen):
            spans = self.spans(numbers)
            owners, indices = number_members(spans.lengths)
            tokens, places = spans.starts[owners] + indices, self._places[numbers]
            nameless = np.zeros(len(numbers), np.int64), [""]
            yield Parts(self._ids[tokens], self.gaps[tokens], spans.lengths, places, *nameless)

    def reset_mixtures(self, width: int) -> None:
        """Give every document a mixture of zeros, with room for so many topics."""
        topics, shares = self._new_array(np.uint16, 0.05), self._new_array(np.float32, 0.1)
        for part in slices(len(self) * width, 1 << 18):
            topics.append(np.zeros(part.stop - part.start, np.uint16))
            shares.append(np.zeros(part.stop - part.start, np.float32))
        self.mixtures = Mixtures(*(rows.finish().reshape(-1, width) for rows in (topics, shares)))

    def large_chunks(self, chosen: Counts | None = None) -> Iterator[Counts]:
        """`chunks` for work that allocates nothing for a token. Larger ones need the GIL less."""
        tokens = min(max(self.tokens // FEWEST_LARGE_CHUNKS, CHUNK_TOKENS), 8 * CHUNK_TOKENS)
        return self.chunks(chosen, tokens)

    def chunks(self, chosen: Counts | None = None, tokens: int = CHUNK_TOKENS) -> Iterator[Counts]:
        """The numbers of all documents, or of those `chosen` (ascending), a few at a time."""
        for block in self._blocks:
            numbers = np.arange(block.start, block.stop)
            if chosen is not None:
                numbers = chosen[slice(*np.searchsorted(chosen, [block.start, block.stop]))]
            yield from self._cut(numbers, tokens)

    def shuffled_chunks(
        self, seed: list[int], tokens: int, skip: int = 0
    ) -> Iterator[tuple[Counts, int]]:
        """One epoch's chunks with their lengths, but for those in its first `skip` tokens."""
        for index in np.random.default_rng(seed).permutation(len(self._blocks)):
            block = self._blocks[index]
            if skip >= (size := int(self._bounds[block.stop] - self._bounds[block.start])):
                skip -= size
                continue
            order = np.random.default_rng([*seed, index + 1]).permutation(block.stop - block.start)
            for numbers in self._cut(block.start + order, tokens):
                # The run that is resumed may have cut its chunks elsewhere.
                ends = np.cumsum(self.spans(numbers).lengths)
                if skip <= 0:
                    yield numbers, int(ends[-1])
                elif skip < ends[-1]:
                    yield numbers[ends > skip], int(ends[-1]) - skip
                skip -= int(ends[-1])

    def release(self) -> None:
        """Drop from memory what has been read of the spill files."""
        for array in self._arrays:
            array.release()

    def _cut(self, numbers: Counts, tokens: int) -> Iterator[Counts]:
        self.release()
        for group in group_by_length(self.spans(numbers).lengths, tokens, CHUNK_DOCUMENTS):
            abandon_if_stopping()
            yield numbers[group]

    def _new_array(self, dtype: type[np.generic], share: float) -> GrowingArray:
        self._arrays.append(GrowingArray(dtype, int(share * self._memory), self._resources))
        return self._arrays[-1]

    def _split_for(self, topics: int) -> None:
        size = min(FALLBACK_PART_TOKENS, max(self.tokens // (4 * topics), 2))
        warn(
            f"only {counted(len(self), 'document')} for {topics} topics: split into parts of "
            f"{size:,} words. Choose the size with --split-docs N, or see --documents."
        )
        parts, owners = self.spans(np.arange(len(self))).passages(size)
        self._places, self._name_bounds = self._places[owners], self._name_bounds[owners]
        self._places[:, 1] += parts.starts - self._bounds[owners]
        self._bounds = np.concatenate([[0], parts.ends])

    def _find_blocks(self) -> Iterator[slice]:
        edges = [0]
        while (start := edges[-1]) < len(self):
            nearby = self._bounds[start + 1 : start + 1 + BLOCK_DOCUMENTS]
            full = int(np.searchsorted(nearby, self._bounds[start] + BLOCK_TOKENS)) + 1
            edges.append(start + min(full, len(nearby)))
            self.release()
        return itertools.starmap(slice, itertools.pairwise(edges))
