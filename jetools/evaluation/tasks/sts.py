"""Semantic textual similarity: do cosines rank pairs of sentences as people do?"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import each_file
from jetools.evaluation.datasets.rated_pairs import RatedPair, read_sentence_pairs
from jetools.evaluation.probes.features import Documents, check_coverage, tfidf
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import StsTask
from jetools.models import Model
from jetools.runtime.arrays import AnyArray
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources

# Cosines are rounded to what float32 can tell apart, so that pairs of equal sentences tie.
_DECIMALS = 5


def prepare(
    data: Sequence[Location], task: StsTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = [
        RatedSentences(name, task.select(read_sentence_pairs(file, task.score_column)))
        for name, file in each_file(data, text).items()
    ]

    def measure(model: Model) -> list[Measure]:
        ours = [dataset.measure(model, resources) for dataset in datasets]
        return ours + [dataset.baseline for dataset in datasets if task.baseline]

    return measure


class RatedSentences:
    """One data set. In `_sentences`, the two of each pair follow one another."""

    def __init__(self, name: str, pairs: Sequence[RatedPair]) -> None:
        self._name, self._ratings = name, [pair.rating for pair in pairs]
        self._sentences = Documents(sentence for pair in pairs for sentence in pair[:2])

    def measure(self, model: Model, resources: Resources) -> Measure:
        tokens, known = self._sentences.known(model)
        coverage = check_coverage(model, self._name, tokens.lengths.reshape(-1, 2).min(axis=1))
        rows = self._sentences.embedded(model, resources)
        cosines = np.einsum("ij,ij->i", rows[::2], rows[1::2])
        return self._measure(cosines, details={"known_tokens": known}, coverage=coverage)

    @functools.cached_property
    def baseline(self) -> Measure:
        counts = self._sentences.terms("words")[1].counts()
        rows = tfidf(counts, np.arange(counts.shape[0]))
        cosines = np.ravel(rows[::2].multiply(rows[1::2]).sum(axis=1))
        return self._measure(cosines, labels={"baseline": "tfidf"})

    def _measure(self, cosines: AnyArray, **facts: Any) -> Measure:
        outcomes = np.column_stack([cosines.round(_DECIMALS), self._ratings])
        return Measure(self._name, "spearman", outcomes, statistic=spearman, **facts)
