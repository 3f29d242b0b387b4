import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.analogy_sets import read_analogy_sets
from jetools.evaluation.settings import AnalogyTask
from jetools.runtime.arrays import unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from jetools.vectors import analogies
from jetools.vectors.table import WordVectors

# With a, b, c along the axes, a word's cosines with them are its coordinates. "sum" scores
# 1 + 0 - 0 = 1 by 3CosAdd and 1 * 0.5 / 0.501 = 1.0 by 3CosMul; "product" scores 0.6 and
# 0.5 * 0.5 / 0.201 = 1.24.
ROWS = {
    "a": [1, 0, 0, 0],
    "b": [0, 1, 0, 0],
    "c": [0, 0, 1, 0],
    "B": [-1, 1, 1, 0],
    "sum": [0, 1, 0, 0],
    "product": [-0.6, 0, 0, 0.8],
}


def values(scores):
    return {(s.labels.get("section"), s.metric): (s.value, s.covered, s.total) for s in scores}


def test_both_rules_on_paper(tmp_path, table_model):
    path = tmp_path / "questions.txt"
    path.write_text(": family\na b c sum\nA B C SUM\n: gram1\na b c product\na b c unknown\n")
    scores = evaluate(AnalogyTask(), table_model(ROWS), path)
    found = values(scores)
    assert (scores[0].metric, scores[0].labels) == ("accuracy", {})
    assert found[None, "accuracy"] == (2 / 3, 3, 4)
    assert found[None, "accuracy_3cosmul"] == (1 / 3, 3, 4)
    assert found["family", "accuracy"] == found["semantic", "accuracy"] == (1, 2, 2)
    assert found["gram1", "accuracy_3cosmul"] == found["syntactic", "accuracy_3cosmul"] == (1, 1, 2)
    restricted = values(evaluate(AnalogyTask(restrict=5), table_model(ROWS), path))
    assert restricted[None, "accuracy_3cosmul"] == (1, 2, 4)


def test_msrs_two_files_are_one_data_set(tmp_path, table_model):
    questions, answers = tmp_path / "w.questions", tmp_path / "w.answers"
    questions.write_text("a b c\na b c\n")
    answers.write_text("JJ sum\nNN product\n")
    for data in (tmp_path, questions, [answers, questions]):
        found = values(evaluate(AnalogyTask(), table_model(ROWS), data))
        assert [found[s, "accuracy"][0] for s in (None, "JJ", "NN")] == [0.5, 1, 0]
    answers.write_text("JJ sum\n")
    with pytest.raises(JetoolsError, match="do not belong together"):
        evaluate(AnalogyTask(), table_model(ROWS), questions)


def test_bats_accepts_any_listed_answer(tmp_path, table_model):
    for folder, lines in {
        "1_one": "a\tb/c\nc\tunknown/product/sum/",
        "2_two": "a\tb\nc\tproduct",
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder[0]} [x - y].txt").write_text(lines)
    (tmp_path / "metadata.json").write_text("{}")
    found = values(evaluate(AnalogyTask(), table_model(ROWS), tmp_path))
    # The reverse question has "unknown" as its b, so it is not covered.
    assert found["1_one", "accuracy"] == found["1 [x - y]", "accuracy"] == (1, 1, 2)
    assert found[None, "accuracy"][1:] == (3, 4)


def test_a_malformed_question_is_named_by_its_line(tmp_path, table_model):
    (tmp_path / "q").write_text(": s\na b c sum\n\na b c\n")
    with pytest.raises(JetoolsError, match="line 4: four words were expected, not 3"):
        evaluate(AnalogyTask(), table_model(ROWS), tmp_path / "q")


@pytest.mark.parametrize("threads", [1, 3])
def test_the_blocked_search_matches_brute_force(monkeypatch, threads):
    monkeypatch.setattr(analogies, "BATCH_QUESTIONS", 70)
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(1300, 12)).astype(np.float32)
    questions = generator.integers(1300, size=(300, 3))
    table = WordVectors(list(map(str, range(1300))), vectors)
    a, b, c = (unit_rows(vectors[ids]) @ unit_rows(vectors).T for ids in questions.T)
    scores = np.array([b + c - a, (1 + b) / 2 * (1 + c) / 2 / ((1 + a) / 2 + 0.001)])
    scores[:, np.arange(300)[:, None], questions] = -np.inf
    answers = analogies.solve_analogies(table, questions, Resources(threads=threads))
    assert np.array_equal(answers, scores.argmax(axis=2))


def test_agrees_with_gensim(tmp_path, table_model):
    generator = np.random.default_rng(1)
    stems, plural = generator.normal(size=(20, 10)), generator.normal(size=10)
    rows = {
        f"{letter}{i}{ending}": stem + plural * len(ending) + generator.normal(size=10) * 0.6
        for letter in "wW"
        for i, stem in enumerate(stems)
        for ending in ("", "s")
    }
    path, model = tmp_path / "questions.txt", table_model(rows)
    lines = [f"w{i} w{i}s W{j} w{j}s\n" for i in range(21) for j in range(21) if i != j]
    path.write_text(": plural\n" + "".join(lines))
    for restrict in (30, 50):
        theirs, _ = model.to_gensim().evaluate_word_analogies(path, restrict_vocab=restrict)
        assert 0.2 < theirs < 0.9
        assert evaluate(AnalogyTask(restrict=restrict), model, path)[0].value == theirs


@pytest.mark.parametrize(
    "content",
    [
        ": cities\nnew_york a b c\n",
        '": cities",,,\n"new york",a,b,c\n',
        "word1\tword2\tword3\tword4\n# one more comment\n: cities\t\t\t\nnew york\ta\tb\tc\n",
    ],
)
def test_questions_need_no_answers_file_and_may_hold_phrases(tmp_path, content):
    (path := tmp_path / "de.questions").write_text(content)
    ((question,),) = read_analogy_sets([path], TextOptions()).values()
    assert (question.a.replace(" ", "_"), *question[1:]) == (
        "new_york",
        "a",
        "b",
        ("c",),
        ("cities",),
    )
