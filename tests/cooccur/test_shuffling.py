import itertools
import os
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from jetools.cooccur import _native, shuffling
from jetools.cooccur.stream import RecordsHeader, RecordWriter, open_records
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.records import RECORD
from jetools.runtime.io.outputs import open_output
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans


def numbered(count):
    records = np.empty(count, RECORD)
    records["word"], records["context"] = np.arange(count), np.arange(count)[::-1]
    records["value"] = np.arange(count) + 0.5
    return records


def shuffle(records, seed, folder, threads=1, memory=1 << 26, chunk=1 << 20):
    chunks = (records[span] for span in spans(len(records), chunk))
    pieces = shuffling.shuffled(chunks, seed, Resources(temp_dir=folder), Plan(threads, memory))
    return np.concatenate([records[:0], *(piece.copy() for piece in pieces)])


@pytest.fixture
def small_leaves(monkeypatch):
    """Makes a few thousand records go through every level, with memory counted to the record."""
    monkeypatch.setattr(shuffling, "BUCKETS", 4)
    monkeypatch.setattr(shuffling, "LEAF_RECORDS", 200)
    monkeypatch.setattr(shuffling, "_TASK_BYTES", 100)


@pytest.mark.parametrize("count", [0, 1, 2, 255, 70_001])
def test_every_record_comes_out_once(tmp_path, count):
    records = numbered(count)
    result = shuffle(records, 0, tmp_path, threads=3)
    assert np.array_equal(result[result["word"].argsort()], records)


@pytest.mark.parametrize("seed", range(8))
def test_threads_memory_and_chunks_do_not_change_the_order(
    tmp_path, small_leaves, far_spills, seed
):
    random = np.random.default_rng(seed)
    records = numbered(int(random.integers(500, 6000)))
    expected = shuffle(records, seed, tmp_path)
    assert np.array_equal(expected[expected["word"].argsort()], records)
    threads, chunk = int(random.integers(1, 6)), int(random.integers(30, 900))
    memory = int(len(records) * random.choice([1, 4, 12, 14, 18]))
    assert np.array_equal(shuffle(records, seed, tmp_path, threads, memory, chunk), expected)
    assert not np.array_equal(shuffle(records, seed + 1, tmp_path), expected)
    assert not os.listdir(tmp_path)


def test_all_orders_of_a_leaf_are_equally_likely():
    seen = Counter()
    for seed in range(12_000):
        _native.shuffle(records := numbered(4), _native.substream(seed, 0))
        seen[tuple(records["word"].tolist())] += 1
    assert stats.chisquare([seen[o] for o in itertools.permutations(range(4))]).pvalue > 1e-3


def test_all_orders_are_equally_likely_through_nested_buckets(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "BUCKETS", 2)
    monkeypatch.setattr(shuffling, "LEAF_RECORDS", 2)
    records = numbered(4)
    seen = Counter(tuple(shuffle(records, s, tmp_path)["word"].tolist()) for s in range(1200))
    assert stats.chisquare([seen[o] for o in itertools.permutations(range(4))]).pvalue > 1e-3


def test_a_place_says_nothing_of_the_origin_or_of_the_next_record(tmp_path):
    count, bins = 400_000, 40
    origins = shuffle(numbered(count), 5, tmp_path, threads=2)["word"].astype(int) * bins // count
    places = np.arange(count) * bins // count
    for a, b in [(origins, places), (origins[:-1], origins[1:])]:
        table = np.bincount(a * bins + b).reshape(bins, bins)
        assert 1e-3 < stats.chi2_contingency(table).pvalue < 1 - 1e-3


def test_the_order_of_a_seed_does_not_drift_between_versions(tmp_path):
    assert shuffle(numbered(1000), 0, tmp_path)["word"][:6].tolist() == [
        392,
        410,
        797,
        813,
        464,
        913,
    ]


@pytest.mark.full
def test_a_file_past_4_gib(jetools, tmp_path):
    """Its buckets are too large for a leaf, so they are dealt again at the real sizes."""
    words, block = 1 << 16, np.ones(1 << 16, RECORD)
    block["context"] = np.arange(words)
    rows = (4 << 30) // block.nbytes + 10
    vocabulary = Vocabulary([str(n) for n in range(words)], np.ones(words, np.int64))
    with open_output(tmp_path / "records") as output:
        writer = RecordWriter(output, RecordsHeader(vocabulary))
        for row in range(rows):
            block["word"] = row
            writer.write(block)
        writer.finish()
    jetools("shuffle", "records", "--memory", "256M", "-o", "out")
    os.remove(tmp_path / "records")
    seen = np.zeros(rows * words, bool)
    with open_records(tmp_path / "out") as reader:
        for chunk in reader.chunks():
            seen[chunk["word"] * words + chunk["context"]] = True
    os.remove(tmp_path / "out")
    assert reader.totals.records == len(seen)
    assert seen.all()
