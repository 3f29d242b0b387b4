"""Analogies by 3CosAdd (Mikolov et al., 2013) and 3CosMul (Levy and Goldberg, 2014)."""

import collections
import functools
from collections.abc import Sequence

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.analogy_sets import Question, read_analogy_sets
from jetools.evaluation.scoring.resampling import Units, numbered
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import AnalogyTask
from jetools.evaluation.tasks.unseen import look_up
from jetools.models import Model
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.analogies import solve_analogies
from jetools.vectors.table import MISSING, WordVectors

METRICS = ("accuracy", "accuracy_3cosmul")


def prepare(
    data: Sequence[Location], task: AnalogyTask, text: TextOptions, resources: Resources
) -> Measurer:
    read = read_analogy_sets(data, text)
    datasets = {name: task.select(questions, _pairs) for name, questions in read.items()}

    def measurer(model: Model) -> list[Measure]:
        table = model.table.most_frequent(task.restrict)
        return [
            row
            for name, questions in datasets.items()
            for row in measure(model, table, name, questions, task.unseen, resources)
        ]

    return measurer


def _pairs(question: Question) -> list[frozenset[str]]:
    pairs = (question.a, question.b), (question.c, question.answers[0])
    return [frozenset(map(str.lower, pair)) for pair in pairs]


def measure(
    model: Model,
    table: WordVectors,
    dataset: str,
    questions: Sequence[Question],
    unseen: str,
    resources: Resources,
) -> list[Measure]:
    """The whole data set's rows, then each section's. Answers come from `table`, never a guess."""
    words = list({word for q in questions for word in (q.a, q.b, q.c, *q.answers)})
    id_of = dict(zip(words, table.find_folded(words).tolist(), strict=True))

    @functools.cache
    def known(answers: tuple[str, ...]) -> set[int]:
        return {id_of[answer] for answer in answers} - {MISSING}

    others = [word for word in words if id_of[word] == MISSING and unseen == "guess"]
    extra = look_up(model, others, unseen)
    row_of = id_of | {others[i]: len(table) + i for i in np.flatnonzero(extra.found).tolist()}
    given = np.array([(row_of[q.a], row_of[q.b], row_of[q.c]) for q in questions], np.int64)
    given = given.reshape(-1, 3)
    guessed = np.asarray(np.isin(given, len(table) + np.flatnonzero(extra.guessed)).any(axis=1))
    right = [known(question.answers) for question in questions]
    covered = (given != MISSING).all(axis=1) & np.array(list(map(bool, right)), np.bool_)
    chosen = np.full((len(METRICS), len(questions)), MISSING)
    chosen[:, covered] = solve_analogies(table, given[covered], resources, extra.vectors)
    correct = np.array([list(map(set.__contains__, right, row)) for row in chosen.tolist()])

    # Thousands of questions are made from a few dozen pairs, and a model knows a pair or does not.
    pairs = numbered((pair for question in questions for pair in _pairs(question)), 2)
    units = Units(pairs, numbered(question.sections for question in questions))
    members = collections.defaultdict(list)
    for place, question in enumerate(questions):
        for section in question.sections:
            members[section].append(place)
    parts = [({}, list(range(len(questions)))), *(({"section": s}, m) for s, m in members.items())]
    return [
        Measure(
            dataset,
            metric,
            outcomes[places],
            covered[places],
            labels=labels,
            guessed=guessed[places] if unseen == "guess" else None,
            units=units[places],
        )
        for labels, places in parts
        for metric, outcomes in zip(METRICS, correct, strict=True)
    ]
