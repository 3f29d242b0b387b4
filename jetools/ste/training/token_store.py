"""The training corpus: word ids, document bounds, names and mixtures, on disk when large."""

import itertools
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.runtime.arrays import Counts
from jetools.runtime.messages import counted, warn
from jetools.runtime.resources import Resources
from jetools.runtime.signals import abandon_if_stopping
from jetools.runtime.threads import spans as slices
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import Spans, group_by_length, number_members
from jetools.ste.settings import MAX_DOCUMENT_TOKENS, SteSettings
from jetools.ste.training.growing_array import GrowingArray

# A block is a run of documents that is in memory together. An epoch shuffles the blocks, and the
# documents within each. Their size is fixed, so that --memory never changes the order of training.
BLOCK_TOKENS = 1 << 22
BLOCK_DOCUMENTS = 1 << 17
# A chunk is what one thread takes at a time, in the passes that only count and measure.
CHUNK_TOKENS = 1 << 16
CHUNK_DOCUMENTS = 4096
# Documents that must be split without --split-docs become parts about as long as an article.
FALLBACK_PART_TOKENS = 1000


class TokenStore:
    """Empty documents are left out, and long ones are split into parts that share a name.

    Each array has a share of `memory` bytes, and moves to a spill file when it outgrows that.
    """

    def __init__(
        self,
        batches: Iterable[TokenBatch],
        settings: SteSettings,
        memory: int,
        resources: Resources,
    ) -> None:
        self._settings, self._resources, self._memory = settings, resources, memory
        self._arrays: list[GrowingArray] = []
        ids, bounds = self._new_array(np.uint32, 0.7), self._new_array(np.int64, 0.05)
        names, name_bounds = self._new_array(np.uint8, 0.05), self._new_array(np.int64, 0.05)
        bounds.append(np.zeros(1))
        self._oversized = checksum = bounds_checksum = done = 0
        for batch in batches:
            ends = batch.ends + ids.size
            ids.append(batch.ids)
            checksum = zlib.crc32(batch.ids.data, checksum)
            if len(ends):
                part_ends, owners = self._split(np.concatenate([[done], ends]))
                bounds.append(part_ends)
                bounds_checksum, done = zlib.crc32(part_ends.data, bounds_checksum), ends[-1]
                encoded = [name.encode(errors="backslashreplace") for name in batch.names or ()]
                if encoded:
                    edges = np.cumsum([names.size, *map(len, encoded)])
                    name_bounds.append(np.column_stack([edges[owners], edges[owners + 1]]))
                    names.append(np.frombuffer(b"".join(encoded), np.uint8))
        self._ids, self._bounds = ids.finish(), bounds.finish()
        self._names, self._name_bounds = names.finish(), name_bounds.finish().reshape(-1, 2)
        self.tokens = len(self._ids)
        self.digest = f"{self.tokens}-{checksum:08x}-{bounds_checksum:08x}"
        self._finish_splitting()
        self._blocks = list(self._find_blocks())
        self.mixtures = self._blank_mixtures()

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def spans(self, numbers: Counts) -> Spans:
        return Spans(self._ids, self._bounds[numbers], self._bounds[numbers + 1])

    def name(self, number: int) -> str:
        start, end = self._name_bounds[number]
        return str(self._names[start:end].tobytes(), "utf-8")

    def chunks(self, chosen: Counts | None = None) -> Iterator[Counts]:
        """The numbers of all documents, or of those `chosen` (ascending), a few at a time."""
        for block in self._blocks:
            numbers = np.arange(block.start, block.stop)
            if chosen is not None:
                numbers = chosen[slice(*np.searchsorted(chosen, [block.start, block.stop]))]
            yield from self._cut(numbers, CHUNK_TOKENS)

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

    def _split(self, bounds: Counts, part: int | None = None) -> tuple[Counts, Counts]:
        """The ends of equal parts of these documents, and the document that each is from."""
        lengths, part = np.diff(bounds), part or self._settings.split_docs
        if part is None:
            oversized = lengths > MAX_DOCUMENT_TOKENS
            self._oversized += int(oversized.sum())
            fallback = FALLBACK_PART_TOKENS if self._settings.topics > 1 else MAX_DOCUMENT_TOKENS
            parts = np.where(oversized, -(-lengths // fallback), lengths > 0)
        else:
            parts = -(-lengths // part)
        owners, indices = number_members(parts)
        return bounds[owners] + (indices + 1) * lengths[owners] // parts[owners], owners

    def _finish_splitting(self) -> None:
        topics = self._settings.topics
        if self._oversized and topics > 1:
            warn(
                f"{counted(self._oversized, 'document')} of more than {MAX_DOCUMENT_TOKENS:,} "
                f"words: split into parts of {FALLBACK_PART_TOKENS:,}, since topics are told apart "
                "by document. Choose the size with --split-docs N."
            )
        if 0 < len(self) < topics:
            part = min(FALLBACK_PART_TOKENS, max(self.tokens // (4 * topics), 2))
            warn(
                f"only {counted(len(self), 'document')} for {topics} topics: split into parts of "
                f"{part:,} words. Choose the size with --split-docs N, or see --documents."
            )
            ends, owners = self._split(self._bounds, part)
            self._bounds, self._name_bounds = np.concatenate([[0], ends]), self._name_bounds[owners]

    def _find_blocks(self) -> Iterator[slice]:
        edges = [0]
        while (start := edges[-1]) < len(self):
            nearby = self._bounds[start + 1 : start + 1 + BLOCK_DOCUMENTS]
            full = int(np.searchsorted(nearby, self._bounds[start] + BLOCK_TOKENS)) + 1
            edges.append(start + min(full, len(nearby)))
            self.release()
        return itertools.starmap(slice, itertools.pairwise(edges))

    def _blank_mixtures(self) -> Mixtures:
        width = self._settings.mixture_width
        topics, shares = self._new_array(np.uint16, 0.05), self._new_array(np.float32, 0.1)
        for part in slices(len(self) * width, 1 << 18):
            topics.append(np.zeros(part.stop - part.start, np.uint16))
            shares.append(np.zeros(part.stop - part.start, np.float32))
        return Mixtures(topics.finish().reshape(-1, width), shares.finish().reshape(-1, width))
