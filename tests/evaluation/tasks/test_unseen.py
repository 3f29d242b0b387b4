import dataclasses

import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.evaluation.settings import AnalogyTask, OutlierTask, ScwsTask, SimilarityTask
from jetools.models import Model
from jetools.vectors.table import WordVectors

ROWS = {"x": [1, 0], "near": [9, 1], "half": [1, 1], "up": [0, 5], "far_off": [-1, 1]}


class Guesser:
    """Guesses that a word with an s at its end means what it does without."""

    def guess(self, words):
        return np.array([ROWS.get(word[:-1], [0, 0]) for word in words], np.float32).reshape(-1, 2)

    def memory_bytes(self):
        return 0


@pytest.fixture
def score(tmp_path):
    table = WordVectors(list(ROWS), np.float32(list(ROWS.values())), "toy", guesser=Guesser())

    def score(task, data):
        (tmp_path / "data").write_text(data)
        tasks = task, dataclasses.replace(task, unseen="guess")
        rows = [evaluate(t, Model(table, "glove", "toy"), tmp_path / "data")[0] for t in tasks]
        assert "guessed" not in rows[0].as_dict() and rows[1].as_dict()["model"] == "toy"
        return [(pytest.approx(row.value), row.covered, row.guessed) for row in rows]

    return score


def test_similarity(score):
    # "ups" ties with "up", below "halfs"; the ranks are 5 4 2.5 2.5 1 and 5 3 4 2 1.
    data = "x\tnear\t5\nx\thalfs\t3\nx\tups\t4\nx\tup\t2\nx\tFar Off\t1\nx\tnothing\t9\n"
    assert score(SimilarityTask(), data) == [(1, 3, None), (8 / np.sqrt(9.5 * 10), 5, 2)]


def test_analogy_guesses_the_question_but_not_the_answer(score):
    data = "x near up far_off\nxs near up far_off\nxs near up half\nx near up halfs\n"
    assert score(AnalogyTask(), data) == [(1, 1, None), (2 / 3, 3, 2)]


def test_outlier(score):
    assert score(OutlierTask(), "x\nnear\nhalf\n\nfar off\nxs\n") == [(1, 1, None), (0.5, 2, 1)]


def test_scws(score):
    rated = {"near": 3, "halfs": 1, "up": 2}
    data = "".join(f"1\tx\tn\t{w}\tn\t<b>x</b>\tx <b>{w}</b>\t{r}\n" for w, r in rated.items())
    assert score(ScwsTask(), data) == [(1, 2, None), (0.5, 3, 1)]
