import numpy as np
import pytest

import jetools
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import unit_rows
from jetools.wemap.finishing import spelling
from tests.wemap.synthetic import family_name, load, records_of, write_records, zipf_counts

ENDINGS = ("", "s", "ed", "ing", "ness")
DIM = 64


def families(count=300, noise=1.0, seed=0):
    """Words in no order, their noisy vectors, and their stems' true vectors."""
    random = np.random.default_rng(seed)
    stems = ["".join(random.choice(list("abcdeäöß"), random.integers(5, 9))) for _ in range(count)]
    words = list(dict.fromkeys(stem + ending for stem in stems for ending in ENDINGS))
    meanings = {stem: random.normal(size=DIM) for stem in stems}
    owners = {stem + ending: stem for stem in stems for ending in ENDINGS}
    random.shuffle(words)
    truth = np.array([meanings[owners[word]] for word in words])
    return words, (truth + noise * random.normal(size=truth.shape)).astype(np.float32), truth


def blended(words, vectors, strength=1.2, threads=1):
    vocabulary = Vocabulary(words, np.ones(len(words), np.int64))
    blend = spelling.blend_relatives(vocabulary, vectors.__getitem__, DIM, strength, threads)
    return blend and blend[:]


def by_the_manual(words, vectors, strength):
    units, result = unit_rows(vectors), []
    words = [word.casefold() for word in words]
    order = sorted(range(len(words)), key=words.__getitem__)
    for number, word in enumerate(words):
        place, offers = order.index(number), []
        for other in order[max(place - 16, 0) : place + 17]:
            shared = max(n for n in range(len(word) + 1) if words[other].startswith(word[:n]))
            likeness = (2 * shared / len(word + words[other])) ** 2
            if other != number and shared >= 3:
                offers.append((max(likeness * (units[number] @ units[other]), 0), other))
        best = sorted(offers, reverse=True)[:8]
        borrowed = sum(weight * units[other] for weight, other in best)
        turned = units[number] + strength * borrowed / (1 + sum(weight for weight, _ in best))
        result.append(unit_rows(turned) * np.linalg.norm(vectors[number]))
    return np.array(result)


@pytest.mark.parametrize(("piece_floats", "threads"), [(1 << 17, 1), (1, 1), (3000, 3)])
def test_the_blend_is_the_manuals_whatever_the_pieces(monkeypatch, piece_floats, threads):
    monkeypatch.setattr(spelling, "PIECE_FLOATS", piece_floats)
    words, vectors, _ = families(120)
    words[::3] = [word.capitalize() for word in words[::3]]
    expected = by_the_manual(words, vectors, 0.9)
    np.testing.assert_allclose(blended(words, vectors, 0.9, threads), expected, atol=1e-4)


def test_relatives_bring_noisy_vectors_nearer_the_truth():
    words, vectors, truth = families()
    before, after = (
        np.sum(unit_rows(rows) * unit_rows(truth), axis=1).mean()
        for rows in (vectors, blended(words, vectors))
    )
    assert before < 0.72 < 0.82 < after


@pytest.mark.parametrize("common", [0, 3])
def test_spelling_that_says_nothing_is_left_out(common):
    words, vectors, _ = families()
    assert blended(words, np.random.default_rng(1).permutation(vectors) + common) is None


def test_words_with_digits_and_words_without_relatives_stay_as_they_are():
    words, vectors, _ = families()
    alone = ["1980", "1980s", "a320", "a320neo", "of", "off", "zebra", "x" * 500, "中文"]
    vectors = np.concatenate([vectors[0] + vectors[: len(alone)], vectors])
    result = blended(alone + words, vectors)
    np.testing.assert_allclose(result[: len(alone)], vectors[: len(alone)], atol=1e-5)


@pytest.mark.parametrize("words", [["one"], ["walk", "walks"]])
def test_a_few_words_are_too_little_evidence(words):
    assert blended(words, np.ones((len(words), DIM), np.float32)) is None


def test_a_model_keeps_its_plain_sums_beside_the_blend(tmp_path):
    records = write_records(tmp_path / "r", records_of(zipf_counts(500)), 500, name=family_name)
    for name, strength in ("blend", 1.2), ("plain", 0):
        settings = jetools.WemapSettings(dim=DIM, epochs=3, deterministic=True, spelling=strength)
        jetools.train_wemap(records, tmp_path / name, settings=settings)
    blend, plain = load(tmp_path / "blend"), load(tmp_path / "plain")
    assert plain.vectors is None
    np.testing.assert_array_equal(blend.word_vectors("sum"), plain.word_vectors())
    expected = by_the_manual(blend.vocabulary.words, plain.word_vectors(), 1.2)
    np.testing.assert_allclose(jetools.load(tmp_path / "blend").vectors, expected, atol=1e-4)
