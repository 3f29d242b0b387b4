"""Keeps tokens or their ids for later passes, so that a corpus is read once and may be a pipe."""

import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from jetools.corpus.reading.documents import Piece
from jetools.formats.decoding import count_lines
from jetools.runtime.arrays import AnyArray, Counts, Ids
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.memory import SMALLEST_LIMIT, machine_limit
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map

Result = TypeVar("Result")
# Bytes that are kept in memory, or else their offset and size in the spill file.
Kept = bytes | tuple[int, int]

# The store takes one of this many shares of --memory. It stays small, since training needs the
# rest, and the system caches a spill file anyway.
_MEMORY_SHARES = 16


class StoredBlock(NamedTuple):
    """`documents` end in this block, and `first_document` is how many ended before it.

    Once it `has_ids`, its `text` holds the documents' ends and then the ids.
    """

    text: Kept
    names: Kept
    documents: int
    first_document: int = 0
    has_ids: bool = False


class TokenizedCorpus(SpillFile):
    """Threads `put` blocks in any order, and one of them calls `add` in the corpus's order.

    A block holds separated words, whose phrases are not yet joined, and stops outside a phrase.
    `named` says that the documents' names are wanted too. `room` is the most memory that it takes.
    """

    def __init__(self, resources: Resources, named: bool = False, room: int | None = None) -> None:
        super().__init__(resources)
        self.named, self.room = named, _room(resources) if room is None else room
        self.blocks: list[StoredBlock] = []
        self.documents = self._held = 0
        self._holding, self._numbering = threading.Lock(), list[threading.Lock]()

    def __enter__(self) -> "TokenizedCorpus":
        return self

    def put(self, text: bytes | AnyArray, names: Sequence[str]) -> StoredBlock:
        packed = pickle.dumps(names) if names else b""
        return StoredBlock(self._keep(text), self._keep(packed), count_lines(text))

    def add(self, block: StoredBlock) -> None:
        self.blocks.append(block._replace(first_document=self.documents))
        self._numbering.append(threading.Lock())
        self.documents += block.documents

    def piece(self, block: StoredBlock) -> Piece:
        return Piece(self._get(block.text), self.names(block), lines=block.documents)

    def names(self, block: StoredBlock) -> Sequence[str]:
        return pickle.loads(packed) if (packed := self._get(block.names)) else ()

    def ids(self, index: int, encode: Callable[[bytes], tuple[Ids, Counts]]) -> tuple[Ids, Counts]:
        """Any block's ids and ends, on any thread. The first call puts them where its text was."""
        with self._numbering[index]:
            block = self.blocks[index]
            data = self._get(block.text)
            if block.has_ids:
                ends = np.frombuffer(data, np.int64, block.documents)
                return np.frombuffer(data, np.uint32, offset=ends.nbytes), ends
            ids, ends = encode(data)
            packed = np.concatenate([ends.view(np.uint8), ids.view(np.uint8)])
            kept = self._replace(block.text, packed)
            self.blocks[index] = block._replace(text=kept, has_ids=True)
            return ids, ends

    def map_blocks(
        self, work: Callable[[bytes], Result], threads: int, label: str
    ) -> Iterator[Result]:
        """`work` on each block's text, with a progress bar of this `label`."""
        with Progress(label, len(self.blocks), "blocks") as progress:
            for result in parallel_map(lambda b: work(self._get(b.text)), self.blocks, threads):
                yield result
                progress.advance(1)

    def growth(self, resources: Resources) -> int:
        """The further bytes that it would hold under a larger limit, which a refusal may name."""
        return min(self.size, max(_room(resources) - self.room, 0))

    def close(self) -> None:
        self.blocks.clear()
        self._numbering.clear()
        super().close()

    def _keep(self, data: bytes | AnyArray) -> Kept:
        with self._holding:
            if fits := self._held + len(data) <= self.room:
                self._held += len(data)
        return bytes(data) if fits else (self.append(np.frombuffer(data, np.uint8)), len(data))

    def _replace(self, old: Kept, data: AnyArray) -> Kept:
        """Ids nearly always fit where their text was, so the spill file hardly grows."""
        if isinstance(old, bytes):
            with self._holding:
                self._held -= len(old)
        elif len(data) <= old[1]:
            self.write(old[0], data)
            return old[0], len(data)
        return self._keep(data)

    def _get(self, kept: Kept) -> bytes:
        if isinstance(kept, bytes):
            return kept
        self.read(kept[0], data := np.empty(kept[1], np.uint8))
        return data.tobytes()


def _room(resources: Resources) -> int:
    """The smallest limit leaves it all to counting, so that a trainer can learn its whole need."""
    return max((resources.memory or machine_limit() // 4) - SMALLEST_LIMIT, 0) // _MEMORY_SHARES
