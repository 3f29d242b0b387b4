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

# A shelf is a run of documents that is in memory together. Its size is fixed, so that --memory
# never changes the order of training.
SHELF_TOKENS = 1 << 22
SHELF_DOCUMENTS = 1 << 17
PIECE_TOKENS = 1 << 16
PIECE_DOCUMENTS = 4096
FALLBACK_PART_TOKENS = 1000


class TokenStore:
    """Empty documents are left out, and long ones are split into parts that share a name."""

    def __init__(
        self,
        batches: Iterable[TokenBatch],
        settings: SteSettings,
        allowance: int,
        resources: Resources,
    ) -> None:
        self._settings, self._resources, self._allowance = settings, resources, allowance
        self._spools: list[GrowingArray] = []
        ids, bounds = self._spool(np.uint32, 0.7), self._spool(np.int64, 0.05)
        names, name_bounds = self._spool(np.uint8, 0.05), self._spool(np.int64, 0.05)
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
        self.shelves = list(self._find_shelves())
        self.mixtures = self._blank_mixtures()

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def spans(self, numbers: Counts) -> Spans:
        return Spans(self._ids, self._bounds[numbers], self._bounds[numbers + 1])

    def name(self, number: int) -> str:
        start, end = self._name_bounds[number]
        return str(self._names[start:end].tobytes(), "utf-8")

    def pieces(self, chosen: Counts | None = None) -> Iterator[Counts]:
        """The numbers of all documents, or of those `chosen` (ascending), a few at a time."""
        for shelf in self.shelves:
            numbers = np.arange(shelf.start, shelf.stop)
            if chosen is not None:
                numbers = chosen[slice(*np.searchsorted(chosen, [shelf.start, shelf.stop]))]
            yield from self._cut(numbers, PIECE_TOKENS)

    def shuffled_pieces(
        self, seed: list[int], tokens: int, skip: int = 0
    ) -> Iterator[tuple[Counts, int]]:
        """One epoch's pieces with their lengths, but for those in its first `skip` tokens."""
        for place in np.random.default_rng(seed).permutation(len(self.shelves)):
            shelf = self.shelves[place]
            if skip >= (held := int(self._bounds[shelf.stop] - self._bounds[shelf.start])):
                skip -= held
                continue
            order = np.random.default_rng([*seed, place + 1]).permutation(shelf.stop - shelf.start)
            for numbers in self._cut(shelf.start + order, tokens):
                # The run that is resumed may have cut its pieces elsewhere.
                ends = np.cumsum(self.spans(numbers).lengths)
                if skip <= 0:
                    yield numbers, int(ends[-1])
                elif skip < ends[-1]:
                    yield numbers[ends > skip], int(ends[-1]) - skip
                skip -= int(ends[-1])

    def release(self) -> None:
        for spool in self._spools:
            spool.release()

    def _cut(self, numbers: Counts, tokens: int) -> Iterator[Counts]:
        self.release()
        for group in group_by_length(self.spans(numbers).lengths, tokens, PIECE_DOCUMENTS):
            abandon_if_stopping()
            yield numbers[group]

    def _spool(self, dtype: type[np.generic], share: float) -> GrowingArray:
        self._spools.append(GrowingArray(dtype, int(share * self._allowance), self._resources))
        return self._spools[-1]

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
        owners, places = number_members(parts)
        return bounds[owners] + (places + 1) * lengths[owners] // parts[owners], owners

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

    def _find_shelves(self) -> Iterator[slice]:
        edges = [0]
        while (start := edges[-1]) < len(self):
            nearby = self._bounds[start + 1 : start + 1 + SHELF_DOCUMENTS]
            full = int(np.searchsorted(nearby, self._bounds[start] + SHELF_TOKENS)) + 1
            edges.append(start + min(full, len(nearby)))
            self.release()
        return itertools.starmap(slice, itertools.pairwise(edges))

    def _blank_mixtures(self) -> Mixtures:
        width = self._settings.mixture_width
        topics, shares = self._spool(np.uint16, 0.05), self._spool(np.float32, 0.1)
        for part in slices(len(self) * width, 1 << 18):
            topics.append(np.zeros(part.stop - part.start, np.uint16))
            shares.append(np.zeros(part.stop - part.start, np.float32))
        return Mixtures(topics.finish().reshape(-1, width), shares.finish().reshape(-1, width))
