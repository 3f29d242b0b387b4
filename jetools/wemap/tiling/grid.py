"""Deals the words into blocks of equal size and load. Words and contexts share one grid."""

import dataclasses
import math

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Ids, row_stride

# The size of a block's rows that fits a core's cache. It is fixed, and not read from this CPU,
# because the grid shapes the result.
BLOCK_BYTES = 512 << 10
# More blocks keep more threads busy. They are added while a tile still has about this many tokens'
# records, so that its work outweighs the cost of handing it out.
TOKENS_PER_TILE = 16_000
# A run is one context's records in one tile. Shorter runs than this would leave the kernel's
# batches of 16 pairs mostly empty.
SHORTEST_MEAN_RUN = 8
# The number of blocks is a multiple of the first, so that 2, 4 or 8 threads or ranks get equal
# shares. The second bounds the tables of tiles, which grow with its square.
FEWEST_BLOCKS, MOST_BLOCKS = 8, 512
# Tiles store a row's number in 16 bits.
LARGEST_BLOCK = 1 << 16


def choose_blocks(counts: Counts, dim: int) -> int:
    """Enough for a block's rows to stay in a core's cache, and more as the corpus grows.

    Too many would leave each context only a record or two per tile. The choice rests on the
    vocabulary alone, because a pipe does not say how many records will come.
    """
    words, tokens = len(counts), float(counts.sum(dtype=np.float64))
    for_cache = words * row_stride(dim) * 4 / BLOCK_BYTES
    for_threads = math.sqrt(min(tokens, words**2) / TOKENS_PER_TILE)
    # This takes a token to give about three distinct records.
    for_runs = 3 * tokens / words / SHORTEST_MEAN_RUN
    wanted = min(max(for_cache, for_threads), for_runs, MOST_BLOCKS)
    return FEWEST_BLOCKS * max(1, round(wanted / FEWEST_BLOCKS))


@dataclasses.dataclass(frozen=True)
class Grid:
    """Word `words[b, r]` has row r of block b. A block's last row may be empty, marked -1."""

    words: Counts

    @classmethod
    def deal(cls, by_frequency: Counts, blocks: int, seed: int) -> "Grid":
        """Deal word ids, most frequent first, back and forth; then shuffle each block's rows."""
        size = len(by_frequency)
        blocks = cls.possible_blocks(size, blocks)
        words = np.append(by_frequency, np.full(-size % blocks, -1)).reshape(-1, blocks)
        words[1::2] = words[1::2, ::-1]
        words = words.T
        # NumPy keeps a bit generator's stream the same across versions, but not its shuffles.
        keys = np.random.PCG64(seed).random_raw(words.size).reshape(words.shape) >> np.uint64(1)
        keys[words < 0] = np.iinfo(np.uint64).max
        order = np.argsort(keys, axis=1, kind="stable")
        return cls(np.ascontiguousarray(np.take_along_axis(words, order, axis=1)))

    @staticmethod
    def possible_blocks(words: int, wanted: int) -> int:
        """The number nearest to `wanted` at which no block is empty or too large."""
        return min(max(wanted, -(-words // LARGEST_BLOCK)), words)

    @property
    def blocks(self) -> int:
        return len(self.words)

    @property
    def block_size(self) -> int:
        return int(self.words.shape[1])

    def sizes(self) -> Counts:
        return np.asarray((self.words >= 0).sum(axis=1), np.int64)

    def block_words(self, block: int) -> Counts:
        """The word id of each of the block's rows."""
        words: Counts = self.words[block]
        return words[words >= 0]

    def by_word(self, values: AnyArray) -> AnyArray:
        """From the grid's layout to one entry per word id."""
        places = self.places()
        return np.asarray(values[places >> 16, places & 0xFFFF])

    def places(self) -> Ids:
        """For each word id, its block << 16 | its row."""
        blocks, rows = np.nonzero(self.words >= 0)
        places = np.empty(len(rows), np.uint32)
        places[self.words[blocks, rows]] = blocks << 16 | rows
        return places
