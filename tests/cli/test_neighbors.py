import json
from pathlib import Path

import numpy as np
import pytest

from jetools import Model, UsageError, load, neighbors
from jetools.runtime.arrays import unit_rows
from jetools.vectors.table import WordVectors
from tests.vectors.subwords.planted import language

STE = Path(__file__).parents[1] / "fixtures" / "v1" / "ste.bin"
WORDS, _, VECTORS, _ = language(60)
TYPO = WORDS[0][:3] + "z" + WORDS[0][3:]


@pytest.fixture
def model():
    return Model(WordVectors(WORDS, VECTORS), "glove")


@pytest.fixture
def vectors(tmp_path):
    lines = (" ".join([w, *map(str, row)]) + "\n" for w, row in zip(WORDS, VECTORS, strict=True))
    (tmp_path / "v.txt").write_text("".join(lines), encoding="utf-8")
    return "v.txt"


def test_words_come_from_standard_input_and_a_guess_is_marked(jetools, vectors):
    asked = f"\ufeff{WORDS[1]}\r\n\r\n {TYPO} \r\n".encode()
    command = ("neighbors", vectors, "--top", 1, "--unseen", "guess")
    rows = list(map(json.loads, jetools(*command, "--json", input=asked).stdout.splitlines()))
    assert [(row["word"], row["guessed"], row["sense"]) for row in rows] == [
        (WORDS[1], False, None),
        (TYPO, True, None),
    ]
    assert rows[1]["neighbor"] == WORDS[0]
    assert f"{TYPO} (guess)" in jetools(*command, input=asked).stdout.decode()


def test_an_unseen_word_fails_only_after_the_others_are_printed(jetools, vectors):
    result = jetools("neighbors", vectors, TYPO, WORDS[1], "--top", 2, "--json", status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "--unseen guess" in result.stderr


def test_skipped_words_are_counted(model, caplog):
    assert [found.word for found in neighbors(model, [TYPO, WORDS[1]], unseen="skip")] == WORDS[1:2]
    assert "skipped 1 word" in caplog.text


def test_a_sum_of_words_agrees_with_brute_force(model):
    units, (a, b, c) = unit_rows(VECTORS), WORDS[:3]
    ranked = np.argsort(-units @ (units[0] + units[1] - units[2]))
    (given,) = neighbors(model, a, plus=b, minus=c, top=5)
    assert [word for word, _ in given.neighbors] == [WORDS[i] for i in ranked if i > 2][:5]
    assert given.word == f"{a} + {b} - {c}"
    assert list(neighbors(model, plus=[a, b], minus=[c], top=5)) == [given]
    assert next(neighbors(model, b, minus=TYPO, unseen="guess")).guessed


def test_a_vector_is_a_query(model):
    assert model.neighbors(VECTORS[4].tolist(), 1) == [(WORDS[4], pytest.approx(1))]
    assert next(neighbors(model, VECTORS[4], top=3)).neighbors == model.neighbors(VECTORS[4], 3)


@pytest.mark.parametrize("query", [[1.0], VECTORS[:2], 0 * VECTORS[0], np.nan * VECTORS[0], WORDS])
def test_an_impossible_vector_is_refused(model, query):
    with pytest.raises(UsageError, match="vector"):
        model.neighbors(query)


def test_a_picked_sense_keeps_its_number(monkeypatch):
    # No two topics count as one sense, so that words have several.
    monkeypatch.setattr("jetools.senses.grouped.SAME_SENSE_COSINE", 2)
    model = load(STE)
    senses = list(neighbors(model, model.words))
    assert max(sense.sense for sense in senses) > 0
    for sense in senses:
        assert model.senses(sense.word)[sense.sense].topics == sense.topics
        assert next(neighbors(model, sense.word, topic=sense.topics[-1])).sense == sense.sense
    with pytest.raises(UsageError, match="sense of one word"):
        next(neighbors(model, "fish", plus="crew", topic=0))
