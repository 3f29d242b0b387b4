import itertools

import numpy as np
import pytest

from jetools.runtime.mpi import Ranks
from jetools.wemap.tiling.pairing import Square, Triangle


@pytest.mark.parametrize("blocks", [1, 3, 5, 15, 31])
def test_a_triangle_meets_every_pair_once_and_every_block_in_each_round(blocks):
    pairing = Triangle(blocks)
    words, contexts = pairing.tiles(range(pairing.stripes), np.arange(blocks))
    met = sorted(tuple(sorted(pair)) for pair in zip(words.flat, contexts.flat, strict=True))
    assert met == list(itertools.combinations_with_replacement(range(blocks), 2))
    for number in range(blocks):
        assert sorted([*words[:, number], *contexts[1:, number]]) == list(range(blocks))


@pytest.mark.parametrize("pairing", [Square(6), Triangle(11)])
@pytest.mark.parametrize("size", [2, 4, 6])
def test_the_moves_bring_each_rank_its_next_blocks(pairing, size):
    ranks = [Ranks() for _ in range(size)]
    for number, rank in enumerate(ranks):
        rank.rank, rank.size = number, size
    for number in range(2 * pairing.blocks):
        moves = [pairing.moves(rank, number) for rank in ranks]
        for rank, own in zip(ranks, moves, strict=True):
            now, then = (set(pairing.held(rank.share(6), n)) for n in (number, number + 1))
            assert now - then == {move.leaving for move in own}
            assert then - now == {move.arriving for move in own}
            for move in own:
                assert (move.arriving, rank.rank) in [(m.leaving, m.to) for m in moves[move.source]]
