import itertools

import numpy as np
import pytest

from jetools.runtime.arrays import unit_rows
from jetools.text_search import adapting
from jetools.text_search.adapting import Sample, Tuning, tune, word_weights
from jetools.text_search.stems import Heads, learn_stems

SUBJECTS, WORDS, DIM = 8, 85, 19


def planted(texts, length, seed=0):
    """The first five words are in texts on any subject, and each subject has ten of the rest."""
    random = np.random.default_rng(seed)
    own = (
        5 + 10 * (np.arange(texts)[:, None] % SUBJECTS) + random.integers(10, size=(texts, length))
    )
    ids = np.where(random.random(own.shape) < 0.3, random.integers(5, size=own.shape), own)
    rows = unit_rows(random.normal(size=(WORDS, DIM)))
    return ids, Sample(ids.ravel().astype(np.uint32), np.full(texts, length)), rows


def test_weights_are_those_of_the_formula_and_low_for_function_words(build, monkeypatch):
    monkeypatch.setattr(adapting, "BATCH_DOCUMENTS", 16)
    ids, sample, rows = planted(64, 12)
    counts = np.array([np.bincount(text, minlength=WORDS) for text in ids])
    factors = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)
    sums, texts, agreement = factors @ rows, (counts > 0).sum(axis=0), np.zeros(WORDS)
    for word in np.flatnonzero(texts > 1):
        rest = unit_rows(sums - np.outer(factors[:, word], rows[word])) - unit_rows(sums).mean(0)
        pairs = itertools.combinations(rest[counts[:, word] > 0], 2)
        agreement[word] = np.mean([a @ b for a, b in pairs])
    texts, median = texts * (texts > 1), np.median(agreement[texts >= 5])
    wanted = np.maximum((texts * agreement / median + 5) / (texts + 5), 1e-4) ** 0.5
    weights = word_weights(sample, rows)
    np.testing.assert_allclose(weights, wanted, atol=2e-3)
    assert weights[:5].max() < weights[5:].min()


def test_gradients_agree_with_finite_differences():
    def loss(sums):
        queries, targets = np.split(sums / np.linalg.norm(sums, axis=1, keepdims=True), 2)
        logits = queries @ targets.T / 0.15
        return 0.15 * (np.log(np.exp(logits).sum(axis=1)) - logits.diagonal()).sum()

    sums, step = np.random.default_rng(0).normal(size=(2, 8, 5))
    slope = (loss(sums + 1e-6 * step) - loss(sums - 1e-6 * step)) / 2e-6
    assert (adapting._gradients(sums, 0.15) * step).sum() == pytest.approx(slope, rel=1e-5)


def test_tuning_draws_the_words_of_a_subject_together_and_moves_a_stem_as_one(monkeypatch):
    monkeypatch.setattr(adapting, "STEP_TEXTS", 16)
    _, sample, rows = planted(64, 8)
    stems, before = np.arange(WORDS, dtype=np.uint32), rows.copy()
    stems[6] = 5
    tune(sample, rows, np.ones(WORDS, np.float32), stems, 0, Tuning())
    subjects = np.arange(WORDS - 5) // 10
    together = (subjects[:, None] == subjects) & ~np.eye(len(subjects), dtype=bool)
    old, new = ((unit_rows(r[5:]) @ unit_rows(r[5:]).T)[together].mean() for r in (before, rows))
    assert new > old + 0.2
    np.testing.assert_allclose(rows[6] - before[6], rows[5] - before[5], atol=1e-6)
    assert not sample.gains_from_tuning and planted(64, 64)[1].gains_from_tuning


def test_forms_join_the_head_that_is_most_alike():
    meanings = {"flow": 0, "flower": 1, "flows": 0, "flowers": 1, "flowed": 0, "häuser": 2}
    words = [*meanings, "häusern", "flowerpotsherd", "flo", "flow2", "flowing"]
    stems = learn_stems(words, np.eye(3, dtype=np.float32)[list(meanings.values())])
    wanted = "flow flower flow flower flow häuser häuser flowerpotsherd flo flow2 flow"
    assert [words[stem] for stem in stems] == wanted.split()
    found = map(Heads(words, stems).find, ["flowery", "flown", "flow3", "float"])
    assert list(found) == [1, 0, None, None]
