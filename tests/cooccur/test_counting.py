import itertools
import os
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from jetools.cooccur import matrix
from jetools.cooccur.counting import count_records, fixed_point_scale
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.batches import TokenBatch
from jetools.formats.records import RECORD
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources


def brute_force(documents, settings):
    sums = Counter()
    for document in documents:
        for distance in range(1, settings.window + 1):
            weight = Fraction(1, distance if settings.distance_weighting else 1)
            for (a, b), times in Counter(zip(document, document[distance:], strict=False)).items():
                sums[a, b] += weight * times
                if settings.symmetric:
                    sums[b, a] += weight * times
    return np.array([(*pair, float(value)) for pair, value in sorted(sums.items())], RECORD)


def random_documents(random, words, tokens):
    """Zipfian, with empty, short and long documents."""
    ids = (words ** random.random(tokens) * random.uniform(1, 2, tokens) - 1).astype(int) % words
    ends = np.sort((tokens * random.random(tokens // 40) ** 4).astype(int))
    return [document.tolist() for document in np.split(ids, ends)]


def in_batches(documents, size):
    ids = np.array(list(itertools.chain(*documents)), np.uint32)
    ends = np.cumsum([len(document) for document in documents], dtype=np.int64)
    for start in range(0, len(ids) + 1, size):
        inside = ends[(start <= ends) & (ends < start + size)]
        yield TokenBatch(ids[start : start + size], inside - start, None)


def count(documents, words, settings, folder, threads=1, batch=1 << 30):
    resources = Resources(threads=threads, temp_dir=folder)
    pieces = count_records(
        in_batches(documents, batch),
        words,
        settings,
        resources,
        Plan(resources.threads, 200 << 20),
        np.asarray,
    )
    return np.concatenate([piece.copy() for piece in pieces])


def test_a_case_worked_by_hand(tmp_path):
    records = count([[0, 0, 1], [], [2], [1, 2]], 4, CooccurSettings(window=2), tmp_path)
    assert records.tolist() == [(0, 0, 2), (0, 1, 1.5), (1, 0, 1.5), (1, 2, 1), (2, 1, 1)]


@pytest.mark.parametrize("window", [1, 3, 10, 22])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("weighting", [True, False])
def test_counts_are_exact(tmp_path, window, symmetric, weighting):
    settings = CooccurSettings(window, symmetric, weighting)
    documents = random_documents(np.random.default_rng(window), 9000, 800)
    assert np.array_equal(
        count(documents, 9000, settings, tmp_path), brute_force(documents, settings)
    )


def test_the_widest_window_is_close(tmp_path):
    settings = CooccurSettings(window=1000)
    documents = [[1, *[0] * 999, 2, 3]]
    ours, expected = count(documents, 4, settings, tmp_path), brute_force(documents, settings)
    assert np.array_equal(ours[["word", "context"]], expected[["word", "context"]])
    np.testing.assert_allclose(ours["value"], expected["value"], rtol=2.2e-6)


@pytest.mark.parametrize("seed", range(12))
def test_any_batches_threads_and_spills_give_the_same_counts(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    words = int(random.choice([1, 7, 300, 5000]))
    settings = CooccurSettings(int(random.integers(1, 12)), seed % 3 > 0, seed % 4 > 0)
    documents = random_documents(random, words, 1500)
    monkeypatch.setattr(matrix, "MAX_PART_ITEMS", int(random.integers(40, 400)))
    monkeypatch.setattr(matrix, "TASK_ENTRIES", int(random.integers(500, 5000)))
    monkeypatch.setattr(matrix, "FAN_IN", int(random.integers(2, 6)))
    threads, batch = int(random.integers(1, 6)), int(random.integers(1, 300))
    records = count(documents, words, settings, tmp_path, threads, batch)
    assert np.array_equal(records, brute_force(documents, settings))


def test_rows_larger_than_a_read_buffer_survive_spilling(tmp_path, monkeypatch):
    ids = np.random.default_rng(0).integers(0, 100_000, 300_000)
    ids[::2] = 0
    documents, settings = [ids.tolist()], CooccurSettings(window=3)
    whole = count(documents, 100_000, settings, tmp_path)
    monkeypatch.setattr(matrix, "MAX_PART_ITEMS", 110_000)
    assert np.array_equal(count(documents, 100_000, settings, tmp_path, threads=2), whole)


def test_hundreds_of_runs_need_few_files_and_leave_none(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "MAX_PART_ITEMS", 12)
    documents, settings = [[0, 1, 2] * 1000], CooccurSettings(window=1)
    before, most = len(os.listdir("/dev/fd")), 0

    def watched():
        nonlocal most
        for batch in in_batches(documents, 10):
            most = max(most, len(os.listdir("/dev/fd")) - before)
            yield batch

    resources = Resources(threads=1, temp_dir=tmp_path)
    (records,) = count_records(watched(), 3, settings, resources, Plan(1, 50 << 20), np.asarray)
    assert np.array_equal(records, brute_force(documents, settings))
    assert 2 <= most <= 3
    assert len(os.listdir("/dev/fd")) == before
    assert not os.listdir(tmp_path)


def repeated(tokens, size=1 << 20):
    batch = TokenBatch(np.zeros(size, np.uint32), np.zeros(0, np.int64), None)
    return itertools.repeat(batch, tokens // size)


def test_sums_pass_32_bits(tmp_path):
    tokens, resources = 1 << 20, Resources(threads=1, temp_dir=tmp_path)
    (records,) = count_records(
        repeated(tokens), 1, CooccurSettings(), resources, Plan(1, 30 << 20), np.asarray
    )
    expected = 2 * sum(Fraction(tokens - distance, distance) for distance in range(1, 11))
    assert expected * fixed_point_scale(10, True) > 2**32
    assert records.tolist() == [(0, 0, np.float32(float(expected)))]


@pytest.mark.full
def test_a_document_of_more_than_32_bits_of_tokens(tmp_path):
    tokens, settings = 2**32 + 2**24, CooccurSettings(window=1, symmetric=False)
    resources = Resources(temp_dir=tmp_path)
    (records,) = count_records(
        repeated(tokens), 1, settings, resources, Plan(resources.threads, 200 << 20), np.asarray
    )
    assert records.tolist() == [(0, 0, np.float32(tokens - 1))]
