import contextlib
import ctypes
import os

import numpy as np
import pytest

from jetools.cooccur import matrix
from jetools.cooccur.compact import CompactRows
from jetools.cooccur.counting import count_rows
from jetools.cooccur.merging import sum_rows
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.stream import RecordsHeader
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from tests.cooccur.test_counting import brute_force, in_batches, random_documents
from tests.wemap.synthetic import records_of, vocabulary_of


@contextlib.contextmanager
def compacted(counts, folder, room):
    resources, header = Resources(1, temp_dir=folder), RecordsHeader(vocabulary_of(len(counts)))
    with CompactRows(np.arange(len(counts)), Ranks(), room, resources) as rows:
        sum_rows([records_of(counts)], header, rows, resources, Plan(1, 8 << 20))
        yield rows


def dense(rows):
    """Decodes the records as csrc/counting/compact.h describes them."""
    counts, fraction_bits = np.zeros((len(rows.order),) * 2), rows.count_bits - 6
    for row, address in enumerate(rows.addresses.tolist()):
        size = 4 * int(rows.lengths[row])
        if rows.is_spilled[row]:
            data = os.pread(rows.descriptor, size, address)
        else:
            data = ctypes.string_at(address, size)
        contexts, codes = np.divmod(np.frombuffer(data, np.uint32), 1 << rows.count_bits)
        assert (np.diff(contexts.astype(int)) > 0).all()
        exponents, fractions = np.divmod(codes.astype(int), 1 << fraction_bits)
        counts[row, contexts] = (1 + fractions / 2**fraction_bits) * 2.0 ** (exponents - 24)
    return counts


@pytest.mark.parametrize(
    ("threads", "room", "part", "rank"), [(1, 1 << 30, 1 << 20, 0), (7, 40_000, 1500, 1)]
)
def test_rows_hold_the_counts_of_brute_force(tmp_path, monkeypatch, threads, room, part, rank):
    monkeypatch.setattr(matrix, "MAX_PART_ITEMS", part)
    monkeypatch.setattr(matrix, "_TASK_ROWS", 37)
    monkeypatch.setattr(matrix, "_FEWEST_SHARED_TOKENS", 10)
    random, settings, ranks = np.random.default_rng(0), CooccurSettings(), Ranks()
    documents, order = random_documents(random, 300, 5000), random.permutation(300)
    ranks.rank, ranks.size, resources = rank, rank + 1, Resources(1, temp_dir=tmp_path)
    records, expected = brute_force(documents, settings), np.zeros((300, 300))
    expected[records["word"], records["context"]] = records["value"]
    expected = expected[np.ix_(order, order)] * (np.arange(300) // 4 % ranks.size == rank)[:, None]
    with CompactRows(order, ranks, room, resources) as rows:
        count_rows(in_batches(documents, 700), rows, settings, resources, Plan(threads, 50 << 20))
        np.testing.assert_allclose(dense(rows), expected, rtol=1e-5)
        np.testing.assert_allclose(rows.sums, expected.sum(axis=1), rtol=1e-6)
        assert (0 < rows.is_spilled.mean() < 1) == (room < 1 << 30)


def test_counts_beyond_the_range_are_brought_into_it(tmp_path):
    with compacted(np.array([[1e-9, 0.3], [3e10, 0]]), tmp_path, 1 << 20) as rows:
        np.testing.assert_allclose(dense(rows), [[2**-24, 0.3], [3e10, 0]], rtol=1e-5)
