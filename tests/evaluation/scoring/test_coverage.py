"""Each task's intervals, on made-up data sets whose items depend on each other as real ones do."""

import itertools

import numpy as np
import pytest

from jetools.evaluation.datasets.analogy_sets import Question
from jetools.evaluation.datasets.rated_pairs import RatedPair
from jetools.evaluation.scoring.label_metrics import CLASS_METRICS, ENTITY_METRICS
from jetools.evaluation.scoring.resampling import Units
from jetools.evaluation.scoring.scores import Measure, score_measures
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import AnalogyTask, Bootstrap, HeldoutTask
from jetools.evaluation.tasks import analogy, outlier, similarity
from jetools.models import Model
from jetools.runtime.resources import Resources
from jetools.vectors.table import WordVectors

QUESTIONS = [
    Question(f"a{s}{i}", f"b{s}{i}", f"a{s}{j}", (f"b{s}{j}",), (s,))
    for s in "xy"
    for i, j in itertools.permutations(range(16), 2)
]
PAIRS = list(itertools.combinations(range(60), 2))[::5]
GROUPS = [
    outlier.Group([f"m{g}-{n}" for n in range(4)], [f"o{g}-{n}" for n in range(8)])
    for g in range(12)
]


def as_model(words, vectors):
    return Model(WordVectors(list(words), np.array(vectors, np.float32)), "glove")


def analogies(draw):
    """A model knows each pair with a chance of 0.7."""
    words = [f"{side}{s}{i}" for side in "ab" for s in "xy" for i in range(16)]
    a, shift = draw.normal(size=(32, 48)), draw.normal(size=48)
    b = np.where(draw.random((32, 1)) < 0.7, a + shift, draw.normal(size=a.shape) - a - shift)
    model = as_model(words, [*a, *b])
    return analogy.measure(model, model.table, "d", QUESTIONS, "skip", Resources(1))[0]


def similarities(draw):
    """A third of the words have useless vectors."""
    truth = draw.normal(size=(60, 4))
    vectors = np.where(draw.random((60, 1)) < 1 / 3, draw.normal(size=truth.shape), truth)
    rated = [RatedPair(f"w{a}", f"w{b}", truth[a] @ truth[b]) for a, b in PAIRS]
    return similarity.measure(as_model((f"w{n}" for n in range(60)), vectors), "d", rated, "skip")


def outliers(draw):
    """Some groups are compact, and others are not."""
    words = [word for group in GROUPS for word in (*group.members, *group.outliers)]
    vectors = draw.normal(size=(12, 12, 16))
    vectors[:, :4] += draw.normal(size=(12, 1, 16)) * draw.uniform(0, 1.2, (12, 1, 1))
    return outlier.measure(as_model(words, vectors.reshape(-1, 16)), "d", GROUPS, "skip")[0]


def entities(draw):
    """Some documents are harder than others."""
    documents = np.repeat(np.arange(25), 12)
    right = draw.binomial(2, draw.beta(2, 1, 25)[documents])
    outcomes = np.column_stack([right, right + draw.integers(2, size=300), np.full(300, 2)])
    return Measure("d", "f1", outcomes, None, ENTITY_METRICS["f1"], units=Units(documents[:, None]))


def classes(draw):
    true = draw.integers(4, size=150)
    guessed = np.where(draw.random(150) < 0.6, true, draw.integers(4, size=150))
    return Measure("d", "f1", np.column_stack([true, guessed]), None, CLASS_METRICS["f1"])


def ratings(draw):
    """As in sts and scws."""
    return Measure("d", "m", draw.normal(size=(80, 2)) + draw.normal(size=(80, 1)), None, spearman)


def few_scores(draw):
    """As for the topics of coherence, the queries of retrieval and the documents of heldout."""
    return Measure("d", "m", draw.beta(2, 3, 10))


def flags(draw):
    """As in wic."""
    return Measure("d", "m", draw.random(200) < 0.6)


@pytest.mark.parametrize(
    "task", [analogies, similarities, outliers, entities, classes, ratings, few_scores, flags]
)
@pytest.mark.parametrize(
    ("trials", "least", "most"),
    [(60, 0.85, 1), pytest.param(600, 0.915, 0.98, marks=pytest.mark.full)],
)
def test_intervals_cover_and_equal_models_seldom_differ(task, trials, least, most):
    draw = np.random.default_rng(0)
    rows = [
        score_measures(HeldoutTask(), [task(draw)], [task(draw)], Bootstrap(400, seed))[0]
        for seed in range(trials)
    ]
    truth = np.mean([(row.value, row.comparison.against) for row in rows])
    assert least <= np.mean([row.low <= truth <= row.high for row in rows]) <= most
    assert least <= np.mean([not row.comparison.significant for row in rows]) <= most


def test_analogies_for_tuning_and_for_reporting_share_no_pair():
    again = [Question(q.b.upper(), q.a, *q.answers, (q.c,), ("again",)) for q in QUESTIONS[::7]]
    tune, report = (
        {frozenset((a.lower(), b)) for q in chosen for a, b in [q[:2], (q.c, *q.answers)]}
        for split in ("tune", "report")
        for chosen in [AnalogyTask(split).select(QUESTIONS + again, analogy._pairs)]
    )
    assert not tune & report and len(tune | report) == 32 and 5 <= len(tune) <= 8
