"""Analogies by 3CosAdd (Mikolov et al., 2013) and 3CosMul (Levy and Goldberg, 2014)."""

import collections
import functools
from collections.abc import Sequence

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.analogy_sets import Question, read_analogy_sets
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import AnalogyTask
from jetools.models import Model
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.analogies import solve_analogies
from jetools.vectors.table import MISSING, WordVectors

METRICS = ("accuracy", "accuracy_3cosmul")


def prepare(
    data: Sequence[Location], task: AnalogyTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = read_analogy_sets(data, text)

    def measurer(model: Model) -> list[Measure]:
        table = model.table.first(task.restrict)
        return [
            row
            for name, questions in datasets.items()
            for row in measure(table, name, task.select(questions), resources)
        ]

    return measurer


def measure(
    table: WordVectors, dataset: str, questions: Sequence[Question], resources: Resources
) -> list[Measure]:
    """The whole data set's rows, then each section's."""
    words = list({word for q in questions for word in (q.a, q.b, q.c, *q.answers)})
    id_of = dict(zip(words, table.find_folded(words).tolist(), strict=True))

    @functools.cache
    def known(answers: tuple[str, ...]) -> set[int]:
        return {id_of[answer] for answer in answers} - {MISSING}

    given = np.array([(id_of[q.a], id_of[q.b], id_of[q.c]) for q in questions], np.int64)
    given = given.reshape(-1, 3)
    right = [known(question.answers) for question in questions]
    covered = (given != MISSING).all(axis=1) & np.array(list(map(bool, right)), np.bool_)
    guesses = np.full((len(METRICS), len(questions)), MISSING)
    guesses[:, covered] = solve_analogies(table, given[covered], resources)
    correct = np.array([list(map(set.__contains__, right, row)) for row in guesses.tolist()])

    members = collections.defaultdict(list)
    for place, question in enumerate(questions):
        for section in question.sections:
            members[section].append(place)
    parts = [({}, list(range(len(questions)))), *(({"section": s}, m) for s, m in members.items())]
    return [
        Measure(dataset, metric, outcomes[places], covered[places], labels=labels)
        for labels, places in parts
        for metric, outcomes in zip(METRICS, correct, strict=True)
    ]
