import csv
import io
import json

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

from jetools.api.evaluate import evaluate
from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.rated_pairs import read_sentence_pairs
from jetools.evaluation.settings import StsTask
from jetools.runtime.errors import JetoolsError
from tests.evaluation.downstream_data import values
from tests.text_search.planted import planted, texts

PAIRS = [
    ('"Stop, he said; now.', "A man says stop.", 3.5),
    ("Two dogs, running.", 'A "cat" sleeps', 0),
    ("A girl sings a song.", "A girl is singing.", 5),
]


def read(text, score_column=None):
    return read_sentence_pairs(DataFile("pairs", "pairs", text.split("\n")), score_column)


def as_csv(rows, separator=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def lines(form, header=""):
    return header + "".join(form.format(*pair, n=n) + "\n" for n, pair in enumerate(PAIRS))


@pytest.mark.parametrize(
    "text",
    [
        lines("main-news\tMSRpar\t2015\t000{n}\t{2:.3f}\t{0}\t{1}")[:-1] + "\tsource\tsource\n",
        lines("{2}\t{0}\t{1}"),
        lines("{n}\t{0}\t{1}\t{2}"),
        lines("7\t{0}\t{1}\t{2}\tNO", "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tx\n"),
        as_csv(PAIRS),
        "sep=,\n" + as_csv(PAIRS),
        "Ratings,,\n,,\n" + as_csv([("Sentence 1", "Sentence 2", "score"), *PAIRS]),
        as_csv([("a", "b", "mean"), *((a, b, str(r).replace(".", ",")) for a, b, r in PAIRS)], ";"),
        "\n".join(json.dumps({"score": r, "sentence1": a, "sentence2": b}) for a, b, r in PAIRS),
    ],
)
def test_layouts(text):
    assert read(text) == PAIRS


def test_two_columns_of_ratings_need_a_choice():
    text = lines("{0}\t{1}\t1.5\t{2}")
    with pytest.raises(JetoolsError, match=r"columns 3 and 4 could each .* --score-column"):
        read(text)
    assert read(text, 4) == PAIRS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "do not have two texts"),
        (lines("{0}\t{1}\t{2}") + "One more.\tAnd more.\n", "line 4: two texts and a number"),
        ("It is not rated.\tNor is this.\tn/a\n" + lines("{0}\t{1}\t{2}"), "line 1: .* 'n/a'"),
        (lines("{0}\t{1}\t{2}") + "Total\t\t8.5\n", "line 4: .* not 'Total', ''"),
        ("score,s1,s2\n1,a b,c d\n2,a, b,c d\n3,a b,c d", "line 3: it has 4 columns"),
        ('{"a": "x", "b": "y", "score": 1}\n{"a": "x"}', "line 2: two texts"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(JetoolsError, match=message):
        read(text)


def test_scores_are_scipys_and_scikit_learns(tmp_path):
    model, first, other = planted(), texts(40), texts(40, seed=1)
    first = [text or "\u2026" for text in first]
    second = [f"{a[:20]} {b}" for a, b in zip(first, other, strict=True)]
    ratings = np.random.default_rng(0).integers(0, 11, 40) / 2
    (tmp_path / "sts.csv").write_text(as_csv(zip(first, second, ratings, strict=True)), "utf-8")
    scores = evaluate(StsTask(), model, tmp_path / "sts.csv")
    tfidf = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit_transform(first + second)
    for baseline, rows in {None: model.embed(first + second), "tfidf": tfidf.toarray()}.items():
        wanted = spearmanr((rows[:40] * rows[40:]).sum(axis=1).round(5), ratings)[0]
        assert values(scores, baseline)["spearman"] == pytest.approx(wanted, abs=1e-3)
    assert scores[0].covered < scores[0].total == 40
