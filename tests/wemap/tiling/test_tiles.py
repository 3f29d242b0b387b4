import os

import numpy as np
import pytest

from jetools.formats.records import RECORD
from jetools.runtime.errors import JetoolsError
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.wemap.tiling.grid import LARGEST_BLOCK, Grid, choose_blocks
from jetools.wemap.tiling.tiles import PAIR, load_tiles
from tests.wemap.synthetic import in_chunks, records_of, zipf_counts


def tiled(records, grid, budget, folder, threads=1):
    """All the tiles as one array of records, the sums, and how many stripes were in memory."""
    chunks = in_chunks(np.array_split(records, 7))
    with load_tiles(
        chunks, grid, Ranks(), Resources(temp_dir=folder), Plan(threads, budget)
    ) as tiles:
        pieces = []
        for (block, column), size in np.ndenumerate(tiles.sizes):
            start = tiles.starts[block, column]
            if tiles.resident[block] is None:
                pairs = np.frombuffer(os.pread(tiles.descriptor, size * 8, start * 8), PAIR)
            else:
                pairs = tiles.resident[block][start : start + size].view(PAIR)
            order = pairs["context"].astype(int) << 16 | pairs["word"]
            assert (np.diff(order) > 0).all()
            ids = grid.words[block, pairs["word"]], grid.words[column, pairs["context"]]
            pieces.append(np.rec.fromarrays([*ids, pairs["count"]], RECORD))
        sums = grid.by_word(tiles.word_sums), grid.by_word(tiles.context_sums)
        assert tiles.records == len(np.unique(records[["word", "context"]]))
        return np.concatenate(pieces), sums, sum(pairs is not None for pairs in tiles.resident)


@pytest.mark.parametrize(
    ("bytes_per_record", "threads", "resident"),
    [(100, 3, [12]), (7, 2, range(1, 12)), (0.9, 1, [0])],
)
def test_tiles_are_the_same_in_any_order_and_budget(tmp_path, bytes_per_record, threads, resident):
    counts = np.triu(zipf_counts(400), -50)
    records, grid = records_of(counts), Grid.deal(np.arange(400), 12, 0)
    expected = tiled(records, grid, 1 << 30, tmp_path)[0]
    np.testing.assert_array_equal(np.sort(expected), records)

    shuffled = np.random.default_rng(0).permutation(records)
    budget = int(bytes_per_record * len(records))
    found, sums, in_memory = tiled(shuffled, grid, budget, tmp_path, threads)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(sums, [counts.sum(axis=1), counts.sum(axis=0)])
    assert in_memory in resident
    assert not list(tmp_path.iterdir())


def test_repeated_pairs_are_summed_in_the_largest_blocks(tmp_path):
    size = 2 * LARGEST_BLOCK
    words = np.random.default_rng(0).integers(size, size=20_000)
    records = np.rec.fromarrays([words, words % 3, np.full(len(words), 0.5)], RECORD).view(
        np.ndarray
    )
    grid = Grid.deal(np.arange(size), 1, 0)
    assert grid.words.shape == (2, LARGEST_BLOCK)
    found = np.sort(tiled(records, grid, 1 << 30, tmp_path)[0])
    distinct, repeats = np.unique(words, return_counts=True)
    np.testing.assert_array_equal([found["word"], found["value"]], [distinct, repeats / 2])


def test_a_tile_larger_than_the_memory_is_refused(tmp_path):
    with pytest.raises(JetoolsError, match="--blocks"):
        tiled(records_of(zipf_counts(400)), Grid.deal(np.arange(400), 1, 0), 10_000, tmp_path)


def test_blocks_have_every_word_once_and_equal_loads():
    loads = (zipf_counts(1001) > 0).sum(axis=1)
    grid = Grid.deal(np.arange(1001), 8, 3)
    np.testing.assert_array_equal(grid.by_word(grid.words), np.arange(1001))
    assert sorted(set(grid.sizes())) == [125, 126]
    totals = np.where(grid.words >= 0, loads[grid.words], 0).sum(axis=1)
    assert totals.max() < 1.03 * totals.min()


def test_a_large_corpus_has_blocks_for_a_large_server():
    counts = (3.5e8 / np.arange(1, 118_000)).astype(np.int64)
    assert counts.sum() > 2**32 * 0.99
    assert choose_blocks(counts, 300) >= 4 * 64
    assert choose_blocks(np.zeros(3, np.int64), 300) == 8
