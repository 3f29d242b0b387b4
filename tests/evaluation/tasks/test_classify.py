import json
import sys

import numpy as np
import pytest
import scipy.sparse
from sklearn.metrics import precision_recall_fscore_support
from sklearn.svm import LinearSVC

from jetools.api.evaluate import evaluate
from jetools.api.training import train_ste
from jetools.api.vocab import vocab
from jetools.evaluation.datasets.splits import cross_validation
from jetools.evaluation.probes import svm
from jetools.evaluation.probes.features import tfidf
from jetools.evaluation.scoring.label_metrics import CLASS_METRICS
from jetools.evaluation.settings import ClassifyTask
from jetools.runtime.arrays import unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from tests.evaluation.downstream_data import (
    FILLERS,
    KINDS,
    WORDS_OF,
    labelled_lines,
    planted_model,
    values,
    write_files,
    write_model,
)


@pytest.fixture
def split(tmp_path):
    files = {"train.txt": labelled_lines(90, 0), "test.txt": labelled_lines(60, 1)}
    return write_files(tmp_path / "kinds", files)


@pytest.fixture(scope="module")
def ste_files(tmp_path_factory):
    generator, folder = np.random.default_rng(0), tmp_path_factory.mktemp("ste")
    texts = [(kind, generator.choice(WORDS_OF[kind] + FILLERS, 60).tolist()) for kind in KINDS * 80]
    corpus = [words for _, words in texts]
    vocab(corpus, folder / "vocab.bin")
    settings = SteSettings(topics=3, dim=16, sample=0, epochs=4, deterministic=True)
    train_ste(corpus, folder / "ste.bin", vocab=folder / "vocab.bin", settings=settings)
    write_files(folder, {"x.txt": "".join(f"{k}\t{' '.join(words)}\n" for k, words in texts)})
    return folder / "ste.bin", folder / "x.txt"


def metrics(outcomes, weights=None):
    weights = np.ones(len(outcomes)) if weights is None else weights
    return {
        name: f(np.array(outcomes, float), weights[None])[0] for name, f in CLASS_METRICS.items()
    }


def test_metrics_of_a_case_worked_on_paper():
    # Class 0: 2 right of 3 guessed and 3 true. Class 1: 1 of 3 and 2. Class 2: 0 of 0 and 1.
    found = metrics([(0, 0), (0, 0), (0, 1), (1, 1), (1, 0), (2, 1)])
    assert found == pytest.approx(
        {
            "accuracy": 3 / 6,
            "precision": (2 / 3 + 1 / 3 + 0) / 3,
            "recall": (2 / 3 + 1 / 2 + 0) / 3,
            "f1": (4 / 6 + 2 / 5 + 0) / 3,
        }
    )


def test_a_resample_scores_as_its_items_do_in_scikit_learn():
    generator = np.random.default_rng(0)
    outcomes = np.vstack([generator.integers(6, size=(40, 2)), [9, 9]])
    weights = np.append(generator.integers(3, size=40), 0)
    drawn = np.repeat(outcomes, weights, axis=0)
    wanted = precision_recall_fscore_support(*drawn.T, average="macro", zero_division=0)
    found = metrics(outcomes, weights)
    assert [found[name] for name in ("precision", "recall", "f1")] == pytest.approx(wanted[:3])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_matrix])
def test_the_svm_finds_liblinears_optimum(classes, layout):
    generator = np.random.default_rng(0)
    labels = generator.integers(classes, size=300)
    features = (generator.normal(0, 0.2, (300, 12)) + 0.3 * np.eye(12)[labels]).astype(np.float32)
    wanted = LinearSVC(C=2, tol=1e-8).fit(features, labels).decision_function(features)
    found = svm.fit_svm(layout(features), labels, 2.0).margins(features)
    assert (found[:, 1] if classes == 2 else found) == pytest.approx(wanted, abs=0.03)


def test_tfidf_learns_its_frequencies_from_the_training_rows():
    counts = scipy.sparse.csr_matrix(np.random.default_rng(0).poisson(0.5, (20, 9)).astype("f"))
    dense = counts.toarray()
    idf = 1 + np.log(13 / (1 + np.count_nonzero(dense[:12], axis=0)))
    wanted = unit_rows((dense > 0) * (1 + np.log(np.maximum(dense, 1))) * idf)
    found = tfidf(counts, np.arange(12))
    assert found.toarray() == pytest.approx(wanted, abs=1e-6) and found.dtype == np.float32


def test_folds_are_seeded_stratified_and_disjoint():
    labels = np.repeat([0, 1], [40, 10])
    folds, again, other = (cross_validation("x", labels, np.arange(50), 5, s) for s in (0, 0, 1))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(50))
    for fold in folds:
        assert np.bincount(labels[fold.test]).tolist() == [8, 2]
        assert sorted([*fold.train, *fold.test]) == list(range(50))
    assert folds[0].test.tolist() == again[0].test.tolist() != other[0].test.tolist()


def test_vectors_classify_unseen_words_and_the_bag_of_words_cannot(split):
    scores = evaluate(ClassifyTask(), planted_model(), split, against=planted_model(False))
    assert values(scores)["accuracy"] > 0.95
    assert values(scores, "tfidf")["accuracy"] < 0.55
    assert scores[0].comparison.significant and scores[0].comparison.against < 0.6
    assert scores[-1].comparison is None


def test_cross_validation_never_tests_what_it_trained_on(tmp_path):
    noise = "".join(f"{'ab'[n % 2]}\tfiller0 unique{n}\n" for n in range(100))
    scores = evaluate(ClassifyTask(), planted_model(), write_files(tmp_path, {"x.txt": noise}))
    assert values(scores, "tfidf")["accuracy"] < 0.65
    assert (scores[0].total, scores[0].details["known_tokens"]) == (100, 0.5)


@pytest.mark.parametrize("features", ["mean", "per-topic", "topics"])
def test_every_kind_of_ste_feature_tells_planted_classes(ste_files, features):
    task = ClassifyTask(features=features, folds=3, cost=1, baseline=False)
    assert values(evaluate(task, *ste_files, resources=Resources(threads=2)))["accuracy"] > 0.9


def test_labels_that_look_like_slips_get_a_warning(tmp_path, caplog):
    write_files(tmp_path, {"x.txt": labelled_lines(30, 0) + "City.\tfiller0\n"})
    evaluate(ClassifyTask(cost=1, baseline=False), planted_model(), tmp_path)
    assert "spelt almost alike: 'City.', 'city'" in caplog.text


def test_no_coverage_is_an_error(tmp_path):
    write_files(tmp_path, {"x.txt": "a\tuno\nb\tdos\n" * 10})
    with pytest.raises(JetoolsError, match="covers none of its 20"):
        evaluate(ClassifyTask(), planted_model(), tmp_path)


def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(JetoolsError, match=r"pip install '\.\[neural\]'"):
        ClassifyTask(probe="neural")


def test_command(jetools, tmp_path, split):
    write_files(split, {"test.txt": labelled_lines(60, 1) + "city\tunknown words\n"})
    model = write_model(tmp_path / "vectors.txt", planted_model())
    output = jetools("eval", "classify", model, split / "train.txt", split / "test.txt", "--json")
    rows = [json.loads(line) for line in output.stdout.splitlines()]
    assert [row["metric"] for row in rows] == ["accuracy", "precision", "recall", "f1"] * 2
    assert (rows[0]["covered"], rows[0]["total"], rows[4]["baseline"]) == (60, 61, "tfidf")
    assert rows[0]["low"] <= rows[0]["value"] <= rows[0]["high"]
