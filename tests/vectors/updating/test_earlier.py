import numpy as np
import pytest

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING, WordVectors
from jetools.vectors.updating.earlier import EarlierModel
from jetools.vectors.updating.movement import measure_movement, report_movement
from tests.wemap.synthetic import family_name


def earlier_model(words, vectors, trained=True):
    counts = 10 * np.arange(len(words), 0, -1)
    table = WordVectors(words, np.array(vectors, np.float32), counts=counts)
    own = object() if trained else None
    return EarlierModel("old.bin", "wemap", "", Vocabulary(words, counts), table, 2.0 * counts, own)


@pytest.fixture
def earlier():
    return earlier_model(["a", "B", "c"], np.eye(3))


def test_words_are_matched_by_spelling_and_keep_their_evidence(earlier):
    vocabulary = Vocabulary(["c", "b", "a"], np.array([5, 3, 1]))
    match = earlier.match(vocabulary, Resources())
    assert match.old_ids.tolist() == [2, MISSING, 0]
    assert [match.evidence(anchor).tolist() for anchor in (0.5, 1, 9)] == [
        [15, 3, 31],
        [25, 3, 61],
        [25, 3, 61],
    ]
    foreign = earlier_model(["a", "B", "c"], np.eye(3), trained=False)
    assert foreign.match(vocabulary, Resources()).old_ids.tolist() == [2, 1, 0]


def test_only_a_vocabulary_that_extends_this_model_has_the_old_counts_taken_off(earlier):
    for digest, expected in (earlier.vocabulary.digest(), [1, 0, 5, 7]), ("other", [31, 20, 15, 7]):
        counts = np.array([31, 20, 15, 7])
        vocabulary = Vocabulary(["a", "B", "c", "d"], counts, options={"extends": digest})
        assert earlier.match(vocabulary, Resources()).new_counts.tolist() == expected


def test_new_words_start_near_the_words_that_are_spelt_like_them():
    groups = np.arange(420) % 4
    vectors = np.eye(8)[groups] + np.random.default_rng(0).normal(size=(420, 8)) / 10
    words = list(map(family_name, range(420)))
    match = earlier_model(words[:400], vectors[:400]).match(
        Vocabulary(words, np.ones(420, int)), Resources()
    )
    rows = match.vectors(np.arange(420))
    np.testing.assert_allclose(rows[:400], vectors[:400], rtol=1e-6)
    np.testing.assert_array_equal(rows.argmax(axis=1), groups)


def test_another_tokenizer_or_language_is_refused_or_named(earlier, caplog):
    with pytest.raises(UsageError, match=r"--tokenizer whitespace.*vocab --extend old\.bin"):
        earlier.match(Vocabulary(["a"], np.array([1]), Tokenizer("words")), Resources())
    with pytest.raises(JetoolsError, match="none of the new vocabulary's words"):
        earlier.match(Vocabulary(["x"], np.array([1])), Resources())
    earlier.match(Vocabulary(["x", "a"], np.array([9, 1])), Resources())
    assert "knows only 10%" in caplog.text


def test_movement_is_the_cosine_of_the_shared_words(earlier, caplog):
    match = earlier.match(Vocabulary(["c", "new", "a"], np.array([5, 3, 1])), Resources())
    vectors = np.array([[0, 0, 7], [1, 1, 1], [0, 4, 3]], np.float32)
    movement = measure_movement(match, vectors)
    assert (movement.words, movement.mean_cosine) == (2, 0.5)
    assert movement.moved_most == [("a", 0), ("c", 1)]
    report_movement(match, vectors)
    assert "moved far" in caplog.text
