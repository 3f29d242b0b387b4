"""Word similarity: do cosines rank pairs of words as people do?"""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import each_file
from jetools.evaluation.datasets.rated_pairs import RatedPair, read_rated_pairs
from jetools.evaluation.scoring.resampling import Units, numbered
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import SimilarityTask
from jetools.evaluation.tasks.unseen import look_up
from jetools.models import Model
from jetools.runtime.arrays import unit_rows
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources


def prepare(
    data: Sequence[Location], task: SimilarityTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = {
        name: task.select(read_rated_pairs(file, task.score_column, task.word_columns), _as_unit)
        for name, file in each_file(data, text).items()
    }
    return lambda model: [
        measure(model, name, pairs, task.unseen) for name, pairs in datasets.items()
    ]


def _as_unit(pair: RatedPair) -> list[frozenset[str]]:
    return [frozenset(map(str.lower, pair[:2]))]


def measure(model: Model, dataset: str, pairs: Sequence[RatedPair], unseen: str) -> Measure:
    first = look_up(model, [pair.first for pair in pairs], unseen)
    second = look_up(model, [pair.second for pair in pairs], unseen)
    cosines = np.einsum("ij,ij->i", unit_rows(first.vectors), unit_rows(second.vectors))
    # Pairs of a word with itself must tie, which rounding errors in the cosine would prevent.
    cosines[(first.vectors == second.vectors).all(axis=1) & first.vectors.any(axis=1)] = 1
    outcomes = np.column_stack([cosines, [pair.rating for pair in pairs]])
    guessed = first.guessed | second.guessed if unseen == "guess" else None
    covered = first.found & second.found
    # A poor vector spoils every pair that has its word, and some sets use a word many times.
    units = Units(numbered((word.lower() for pair in pairs for word in pair[:2]), 2))
    return Measure(dataset, "spearman", outcomes, covered, spearman, guessed=guessed, units=units)
