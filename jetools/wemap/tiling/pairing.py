"""Which two blocks of words each tile has, and in which round of an epoch it is trained.

A stripe has one tile for each round, and its tiles are numbered by their blocks of contexts. No two
tiles of a round share a row. A rank keeps some consecutive stripes, and the blocks come to them.
"""

import dataclasses
from typing import ClassVar

import numpy as np

from jetools.runtime.arrays import Counts
from jetools.runtime.mpi import Ranks


@dataclasses.dataclass(frozen=True)
class Move:
    """After a round, block `leaving` goes to rank `to`, and `arriving` comes from `source`."""

    leaving: int
    to: int
    arriving: int
    source: int


@dataclasses.dataclass(frozen=True)
class Square:
    """All records. A stripe is one block of words, past which the blocks of contexts rotate."""

    is_triangle: ClassVar[bool] = False
    blocks: int

    @property
    def stripes(self) -> int:
        return self.blocks

    def tiles(self, stripes: range, rounds: Counts) -> tuple[Counts, Counts]:
        """The block of words and the block of contexts, by [stripe, round]."""
        own = np.array(stripes)[:, None]
        return own + 0 * rounds, (own + rounds) % self.blocks

    def held(self, stripes: range, round_number: int) -> Counts:
        """The travelling blocks that these stripes need in this round."""
        return self.tiles(stripes, np.array([round_number]))[1][:, 0]

    def moves(self, ranks: Ranks, round_number: int) -> list[Move]:
        stripes = ranks.share(self.stripes)
        leaving, arriving = (
            (end + round_number) % self.blocks for end in (stripes.start, stripes.stop)
        )
        below, above = ((ranks.rank + step) % ranks.size for step in (-1, 1))
        return [Move(leaving, below, arriving, above)]


class Triangle(Square):
    """One of (i, j) and (j, i), for a model with a single row for each word.

    The blocks play a round-robin tournament, so their number is odd. In stripe k, the block of
    words is k past that of contexts. Stripe 0 pairs each block with itself, and has both records.
    """

    is_triangle = True

    @property
    def stripes(self) -> int:
        return self.blocks // 2 + 1

    def tiles(self, stripes: range, rounds: Counts) -> tuple[Counts, Counts]:
        # Multiplying by the number of stripes halves a number, modulo that of the blocks.
        own = np.array(stripes)[:, None]
        contexts = (rounds - own) * self.stripes % self.blocks
        return (contexts + own) % self.blocks, contexts

    def held(self, stripes: range, round_number: int) -> Counts:
        return np.unique(self.tiles(stripes, np.array([round_number])))

    def moves(self, ranks: Ranks, round_number: int) -> list[Move]:
        """Blocks of words pass down the stripes, and come back up as blocks of contexts."""
        rounds = np.array([round_number, round_number + 1])
        words, contexts = (side.tolist() for side in self.tiles(ranks.share(self.stripes), rounds))
        below, above = ranks.rank - 1, ranks.rank + 1
        moves = [Move(words[0][0], below, contexts[0][1], below)] * (below >= 0)
        moves += [Move(contexts[-1][0], above, words[-1][1], above)] * (above < ranks.size)
        # Every other rank turns first to the one above, so that none waits for a chain of swaps.
        return moves[:: 1 if ranks.rank % 2 else -1]


Pairing = Square | Triangle
