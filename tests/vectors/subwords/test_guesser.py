import tracemalloc

import numpy as np
import pytest

from jetools.runtime.arrays import unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.vectors.subwords import guesser
from jetools.vectors.table import WordVectors
from tests.vectors.subwords import twin
from tests.vectors.subwords.planted import DIM, cosines, language


@pytest.fixture(scope="module")
def table():
    words, counts, vectors, _ = language()
    return WordVectors(words, vectors + 0.3, counts=counts)


@pytest.mark.parametrize("common", [0, 12, 10**6])
def test_a_guess_is_the_manuals_however_its_ngrams_are_summed(monkeypatch, common, build):
    monkeypatch.setattr(guesser, "COMMON_NGRAM", common)
    words, counts, vectors, _ = language(60)
    unseen = ["zz" + word + "zz" for word in words[:20]]
    _, targets, _, predicted = twin.regress(words, counts, vectors + 0.3, unseen)
    parts = [
        [(len(part) / len(whole)) ** 3 * (part in whole) for part in words] for whole in unseen
    ]
    predicted = unit_rows(predicted) + parts @ unit_rows(targets)
    mean = unit_rows(vectors + 0.3)[len(words) // 2 :].mean(0)
    expected = mean + np.sqrt(1 - mean @ mean) * unit_rows(predicted)
    guesses = WordVectors(words, vectors + 0.3, counts=counts).guess(unseen)
    assert cosines(guesses, expected).min() > 0.999


def test_words_left_out_are_guessed_near_their_true_vectors_without_counts():
    words, _, vectors, truth = language()
    guesses = WordVectors(words[50:], vectors[50:]).guess(words[:50])
    assert cosines(guesses, truth[:50]).mean() > 0.75
    assert np.linalg.norm(guesses) == pytest.approx(np.linalg.norm(vectors[:50]), rel=0.1)


def test_a_typo_is_nearest_to_the_word_that_was_meant(table):
    meant = table.words[:100]
    guesses = table.guess([word[:2] + word[3] + word[2] + word[4:] for word in meant])
    assert [table.nearest(guess, 1)[0][0] for guess in guesses] == meant


def test_corrections_and_parts_are_those_of_brute_force():
    random = np.random.default_rng(0)
    strings = ["".join(random.choice(list("abcé"), random.integers(3, 7))) for _ in range(400)]
    words = list(dict.fromkeys(strings[:200]))
    counts, rows = random.permutation(len(words)) + 1, np.eye(len(words), dtype=np.float32)
    # With weights of zero, the n-grams add nothing. A string with a digit is not corrected.
    made = guesser.make_guesser(words, counts, rows, np.zeros(rows.shape, np.float16))
    strings += [word + "7" for word in words[:20]]
    for string, guess in zip(strings, made.guess(strings), strict=True):
        starts = range(len(string))
        inside = [string[a:b] for a in starts for b in range(a + 4, len(string) + 1)]
        weights = np.array([inside.count(w) * (len(w) / len(string)) ** 3 for w in words])
        edits = set() if "7" in string else twin.one_edit_away(string, "abcé")
        if near := [i for i, word in enumerate(words) if word in edits]:
            weights[max(near, key=counts.__getitem__)] += 0.8 * (len(string) - 2) / 4
        expected = unit_rows(made.mean + made.spread * unit_rows(weights @ (rows - rows.mean(0))))
        np.testing.assert_allclose(guess, expected * weights.any(), atol=1e-5)


def test_a_guess_depends_on_neither_its_batch_nor_its_case(table):
    asked = [word + "ab" for word in table.words[:30]] + ["", "\0", "\ud800", "ä" * 10**5]
    together = table.guess(asked)
    assert together.tobytes() == np.concatenate([table.guess([word]) for word in asked]).tobytes()
    assert table.guess([]).shape == (0, DIM)
    plain = [place for place, word in enumerate(asked) if "ß" not in word]
    np.testing.assert_array_equal(table.guess([asked[n].upper() for n in plain]), together[plain])


def test_a_look_up_marks_its_guesses(table):
    asked = [table.words[3], table.words[3] + "zz", "ψψψψ"]
    rows = table.vectors_for(asked, guess=True)
    assert (rows.known.tolist(), rows.guessed.tolist()) == ([1, 0, 0], [0, 1, 0])
    np.testing.assert_array_equal(rows.vectors[0], table.vectors[3])
    assert table.vectors_for(asked).found.tolist() == [1, 0, 0]


def test_an_unseen_phrase_is_the_mean_of_its_words(table):
    first, second = table.words[:2]
    guesses = table.guess([f"{first} {second}", f"{first}_ψψψ_{second}", "_"])
    np.testing.assert_allclose(guesses[:2], [table.vectors[:2].mean(0)] * 2, atol=1e-6)
    assert not guesses[2].any()


def test_there_is_no_guess_where_spelling_says_nothing(table):
    shuffled = WordVectors(table.words, np.random.default_rng(0).permutation(table.vectors))
    assert not shuffled.vectors_for([table.words[0] + "s"], guess=True).guessed.any()


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_guesses_draw_on_the_most_frequent_words_whatever_their_ids(monkeypatch, table, order):
    monkeypatch.setattr(guesser, "MOST_WORDS", 500)
    words, vectors, counts = table.words[:700], table.vectors[:700], np.arange(800, 100, -1)
    asked = [word + "s" for word in words[490:510]]
    expected = WordVectors(words[:500], vectors[:500], counts=counts[:500]).guess(asked)
    # Stored weights belong to the first words, so they must not serve for any others.
    stored = np.ones((500, table.dim), np.float16) if order.step else None
    whole = WordVectors(words[order], vectors[order], counts=counts[order], subword_weights=stored)
    assert expected.any(axis=1).all()
    np.testing.assert_allclose(whole.guess(asked), expected, atol=2e-3)


def test_damaged_weights_are_refused(table):
    weights = np.full(table.vectors.shape, np.nan, np.float16)
    with pytest.raises(JetoolsError, match="NaN"):
        WordVectors(table.words, table.vectors, subword_weights=weights).guess(["word"])


def test_the_planned_memory_covers_what_the_first_guess_takes():
    words, _, vectors, _ = language(2000)
    table = WordVectors(words, vectors)
    planned = table.guess_bytes()
    tracemalloc.start()
    table.guess(["word"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < planned < 2 * peak
    assert table.guess_bytes() == 0
