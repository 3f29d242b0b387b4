import tracemalloc

import numpy as np
import pytest

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.vectors.subwords import gram, prior, regression, spellings
from tests.vectors.subwords import twin
from tests.vectors.subwords.planted import DIM, cosines, language


def fit(words, counts, vectors, threads=1, **more):
    return prior.fit_prior(Vocabulary(words, counts), vectors.__getitem__, DIM, threads, **more)


def test_the_vectors_are_those_of_the_exact_regression_and_the_manuals_rules(monkeypatch, build):
    monkeypatch.setattr(regression, "STEPS", 30)
    words, counts, vectors, _ = language(60)
    expected = twin.finished(words, counts, vectors + 0.3)
    np.testing.assert_allclose(fit(words, counts, vectors + 0.3).vectors, expected, atol=2e-3)


def test_the_usual_steps_come_close_to_the_exact_solution():
    words, counts, vectors, _ = language(60)
    exact = twin.finished(words, counts, vectors)
    assert cosines(fit(words, counts, vectors).vectors, exact).min() > 0.999


def test_noisy_vectors_come_nearer_the_truth_and_keep_their_lengths():
    words, counts, vectors, truth = language()
    moved = fit(words, counts, vectors).vectors
    assert cosines(vectors, truth).mean() < 0.85 < 0.9 < cosines(moved, truth).mean()
    np.testing.assert_allclose(*np.linalg.norm([moved, vectors], axis=2), rtol=1e-5)


def test_threads_and_pieces_change_no_byte(monkeypatch):
    words, counts, vectors, _ = language()
    alone = fit(words, counts, vectors)
    monkeypatch.setattr(prior, "PIECE_FLOATS", 1000)
    monkeypatch.setattr(gram, "FEWEST_WORDS", 100)
    monkeypatch.setattr(spellings, "SORTED_WORDS", 100)
    together = fit(words, counts, vectors, threads=9)
    for name, array in alone.arrays().items():
        assert array.tobytes() == together.arrays()[name].tobytes()


def test_rotated_rows_give_rotated_vectors():
    words, counts, vectors, _ = language()
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(DIM, DIM)))[0].astype(np.float32)
    turned = fit(words, counts, vectors @ rotation).vectors
    assert cosines(fit(words, counts, vectors).vectors @ rotation, turned).min() > 0.999


def test_evidence_stands_in_for_the_counts():
    words, counts, vectors, _ = language()
    given = fit(words, counts, vectors, evidence=counts * 1000.0).vectors
    np.testing.assert_array_equal(given, fit(words, counts * 1000, vectors).vectors)
    assert (
        cosines(given, vectors).mean()
        > cosines(fit(words, counts, vectors).vectors, vectors).mean()
    )


@pytest.mark.parametrize("common", [0, 3])
@pytest.mark.parametrize("names", ["shuffled", "items", "dna"])
def test_spelling_that_says_nothing_is_left_out(names, common):
    words, counts, vectors, _ = language()
    random = np.random.default_rng(1)
    if names == "items":
        words = [f"sku-{number}" for number in range(len(words))]
    elif names == "dna":
        bases = str.maketrans("0123", "acgt")
        words = [np.base_repr(n, 4).zfill(5).translate(bases) for n in range(len(words))]
    assert fit(words, counts, random.permutation(vectors) + common) is None


@pytest.mark.parametrize("words", [["one"], ["walk", "walks"], ["", " "]])
def test_a_few_words_are_too_little_evidence(words):
    assert fit(words, np.ones(len(words), np.int64), np.ones((len(words), DIM), np.float32)) is None


def test_words_with_digits_and_untrained_words_stay_as_they_are():
    words, counts, vectors, _ = language()
    words[:6] = ["1980", "1980s", "a320", "a320neo", words[9] + "x", "İ" * 500 + "\ud800"]
    vectors[4] = 0
    moved = fit(words, counts, vectors).vectors
    np.testing.assert_array_equal(moved[:5], vectors[:5])
    assert np.isfinite(moved).all()


def test_the_planned_memory_covers_what_the_fit_takes():
    words, counts, vectors, _ = language(2000)
    needs = prior.prior_needs(Vocabulary(words, counts), DIM)
    tracemalloc.start()
    fit(words, counts, vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < needs.fixed + needs.per_thread < 2 * peak
