import itertools

import numpy as np
import pytest

from jetools.corpus.batches import TokenBatch
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.mpi import Ranks
from jetools.senses import passes, uses
from jetools.senses.contexts import ByteSpace, ContextSpace
from jetools.senses.induction import Judge, Sample
from jetools.senses.tagging import SenseTagger
from jetools.ste.core.spans import Spans
from tests.senses import twin

SUBJECTS, WORDS, DIM = 6, 30, 37


@pytest.fixture(scope="module")
def text():
    """Each subject has words with like vectors. Word 0 serves three subjects, and word 1 two."""
    random = np.random.default_rng(0)
    subjects = np.arange(900) % SUBJECTS
    ids = 2 + WORDS * subjects[:, None] + random.integers(WORDS, size=(900, 40))
    ids[subjects < 3, 9], ids[subjects > 3, 30], ids[subjects == 0, 25] = 0, 1, 0
    meanings = np.repeat(random.normal(size=(SUBJECTS, DIM)), WORDS, axis=0)
    vectors = np.vstack([meanings[:2], meanings]) + random.normal(size=(len(meanings) + 2, DIM))
    counts = np.bincount(ids.ravel())
    vocabulary = Vocabulary([f"w{n}" for n in range(len(counts))], counts)
    return ids.astype(np.uint32), vocabulary, vectors.astype(np.float32)


def find(text, batches=1, memory=1 << 30, threads=1):
    ids, vocabulary, vectors = text
    ends = np.arange(1, len(ids) + 1) * ids.shape[1]
    edges = np.linspace(0, ids.size, batches + 1).astype(int)
    cut = [
        TokenBatch(ids.ravel()[a:b], ends[(a < ends) & (ends <= b)] - a, None)
        for a, b in itertools.pairwise(edges)
    ]
    finder = passes.SenseFinder(
        lambda: uses.chunks_of(cut), vocabulary.counts, 0, 1, memory, threads, Ranks()
    )
    return finder.find(vocabulary, vectors)


def uses_of(ids, word):
    passages = Spans.end_to_end(ids.ravel(), np.full(len(ids), ids.shape[1]))
    [found] = uses.draw_uses(passages, np.eye(ids.max() + 1, dtype=np.float32)[word])
    return passages, found


def test_a_window_has_the_ten_words_on_each_side_but_not_the_word_itself(text):
    ids, (_, found) = text[0], uses_of(text[0], 5)
    padded = np.pad(np.where(ids == 5, -1, ids.astype(int)), [(0, 0), (10, 10)], constant_values=-1)
    expected = [np.delete(padded[d, p : p + 21], 10) for d, p in np.argwhere(ids == 5)]
    np.testing.assert_array_equal(found.windows, expected)
    np.testing.assert_array_equal(found.tokens, np.flatnonzero(ids == 5))


def test_the_bytes_are_the_weighted_rows(text):
    exact, space = ContextSpace(*text[1:]), ByteSpace(*text[1:], None)
    rows = space.rows[:, :DIM] * (space.weights / exact.weights)[:, None]
    np.testing.assert_allclose(rows, exact.rows[:, :DIM], atol=0.003)


def test_the_likeness_is_the_twins(text, build):
    space, (_, found) = ByteSpace(*text[1:], None), uses_of(text[0][:500], 0)
    size, documents = len(found.words), found.passages.copy()
    addresses = (found.windows.ctypes.data + 80 * np.arange(size)).astype(np.uintp)
    sample = Sample(np.array([0, size]), documents, addresses, [found.windows])
    likeness = Judge(space).verdicts(sample, slice(0, 1)).likeness
    assert likeness == pytest.approx(twin.last_likeness(space, found.windows, documents), abs=1e-3)


def test_planted_senses_get_their_true_counts_and_the_twins_chances(text, build):
    inventory = find(text)
    assert inventory.judged.all() and inventory.words.tolist() == [0, 0, 0, 1, 1]
    assert inventory.counts.tolist() == [300, 150, 150, 150, 150]
    space = ByteSpace(*text[1:], (inventory.centre, inventory.transform))
    # Shuffled text mixes the subjects, which leaves the senses in doubt.
    mixed = np.random.default_rng(0).permutation(text[0].ravel()).reshape(-1, 40)
    wanted = np.arange(len(inventory.judged)) == 0
    [(found, rows, confidences)] = SenseTagger(inventory, space).tag(uses_of(mixed, 0)[0], wanted)
    expected = twin.chances(space, inventory, 0, found.windows)
    assert confidences.min() < 0.9
    np.testing.assert_array_equal(rows, expected.argmax(axis=1))
    np.testing.assert_allclose(confidences, expected.max(axis=1), atol=2e-3)


def test_shuffled_text_has_no_senses(text):
    mixed = np.random.default_rng(0).permutation(text[0].ravel()).reshape(-1, 40)
    inventory = find((mixed, *text[1:]))
    assert inventory.judged.all() and not len(inventory.words)


def test_batches_memory_and_threads_change_no_byte(text, monkeypatch):
    for name, value in {"DRAWN_USES": 250, "USUAL_WORDS": 20}.items():
        monkeypatch.setattr(passes, name, value)
    monkeypatch.setattr(uses, "STRETCH_TOKENS", 32)
    whole, pieces = find(text).arrays(), find(text, batches=7, memory=0, threads=3).arrays()
    assert len(whole["senses.words"]) >= 5
    assert all(array.tobytes() == pieces[name].tobytes() for name, array in whole.items())
