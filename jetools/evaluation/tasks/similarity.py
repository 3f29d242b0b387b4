"""Word similarity: do cosines rank pairs of words as people do?"""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import each_file
from jetools.evaluation.datasets.word_pairs import RatedPair, read_rated_pairs
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import SimilarityTask
from jetools.runtime.arrays import unit_rows
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.table import WordVectors


def prepare(
    data: Sequence[Location], task: SimilarityTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = {
        name: task.select(read_rated_pairs(file, task.score_column))
        for name, file in each_file(data, text).items()
    }
    return lambda model: [measure(model.table, name, pairs) for name, pairs in datasets.items()]


def measure(table: WordVectors, dataset: str, pairs: Sequence[RatedPair]) -> Measure:
    first = table.vectors_for((pair.first for pair in pairs), ignore_case=True)
    second = table.vectors_for((pair.second for pair in pairs), ignore_case=True)
    cosines = np.einsum("ij,ij->i", unit_rows(first.vectors), unit_rows(second.vectors))
    # Pairs of a word with itself must tie, which rounding errors in the cosine would prevent.
    cosines[first.known & (first.ids == second.ids)] = 1
    outcomes = np.column_stack([cosines, [pair.rating for pair in pairs]])
    covered = first.known & second.known
    return Measure(dataset, "spearman", outcomes, covered, spearman)
