"""Word similarity: do cosines rank pairs of words as people do?"""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import each_file
from jetools.evaluation.datasets.word_pairs import RatedPair, read_rated_pairs
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import SimilarityTask
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.table import MISSING, WordVectors


def prepare(
    data: Sequence[Location], task: SimilarityTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = {
        name: task.select(read_rated_pairs(file, task.score_column))
        for name, file in each_file(data, text).items()
    }
    return lambda model: [measure(model.table, name, pairs) for name, pairs in datasets.items()]


def measure(table: WordVectors, dataset: str, pairs: Sequence[RatedPair]) -> Measure:
    first = table.find_folded(pair.first for pair in pairs)
    second = table.find_folded(pair.second for pair in pairs)
    cosines = np.einsum("ij,ij->i", table.unit(first), table.unit(second))
    # Rounding must not rank one word's likeness to itself above another's.
    cosines[first == second] = 1
    outcomes = np.column_stack([cosines, [pair.rating for pair in pairs]])
    covered = (first != MISSING) & (second != MISSING)
    return Measure(dataset, "spearman", outcomes, covered, spearman)
