"""Named entity recognition: what do the vectors add to a tagger?"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.conll import Sentence, read_tagged_sets
from jetools.evaluation.datasets.entities import entity_counts
from jetools.evaluation.datasets.splits import Fold, Parts, check_distinct, cross_validation
from jetools.evaluation.probes.features import check_coverage
from jetools.evaluation.probes.tagger import LinearTagger, TaggedText
from jetools.evaluation.scoring.label_metrics import ENTITY_METRICS
from jetools.evaluation.scoring.resampling import Units, numbered
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import NerTask
from jetools.models import Model
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, note
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources

# The linear tagger holds a feature value in SciPy's layout twice, and in LIBLINEAR's once.
_BYTES_PER_VALUE = 40
# A token's feature values besides its own vector: its neighbours' vectors, and the spelling.
_OTHER_VALUES = 64
_FEWEST_DOCUMENTS = 5


def prepare(
    data: Sequence[Location], task: NerTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = read_tagged_sets(data, text)
    check_distinct([parts.name for parts in datasets])
    problems = [Tagging(parts, task, resources) for parts in datasets]
    return lambda model: [measure for problem in problems for measure in problem.measure(model)]


class Tagging:
    """One data set: its training, test and development sentences, in that order."""

    def __init__(self, parts: Parts[list[Sentence]], task: NerTask, resources: Resources) -> None:
        self._name, self._task, self._resources = parts.name, task, resources
        pieces = [parts.train, parts.test or [], parts.dev or []]
        self._text = TaggedText([sentence for piece in pieces for sentence in piece])
        ends = np.cumsum(list(map(len, pieces)))
        train, test, self._dev = np.split(np.arange(ends[-1]), ends[:-1])
        if len(test):
            self._folds = [Fold(train, test)]
            split = f"{len(train):,} to train and {len(test):,} to test"
        else:
            # A document repeats its names, so it should not straddle training and test.
            groups = np.unique([s.document for s in parts.train], return_inverse=True)[1]
            unit = "document" if groups.max() + 1 >= task.folds else "sentence"
            groups = groups if unit == "document" else train
            strata = np.zeros(groups.max() + 1, np.int64)
            self._folds = cross_validation(self._name, strata, groups, task.folds, task.seed)
            split = f"{task.folds}-fold cross-validation by {unit}"
        self._tested: Counts = np.concatenate([fold.test for fold in self._folds])
        # The sentences of a document share names, so the bootstrap draws documents if it can.
        documents = numbered(self._text.sentences[n].document for n in self._tested.tolist())
        self._units = Units(documents) if documents.max() + 1 >= _FEWEST_DOCUMENTS else None
        note(f"{self._name}: {counted(int(ends[1]), 'sentence')}; {split}")

    def measure(self, model: Model) -> list[Measure]:
        text = self._text
        found = model.vectors_for(text.words)
        known = found.known
        covered = np.logical_or.reduceat(known[text.word_of], text.offsets[:-1])[self._tested]
        coverage = check_coverage(model, self._name, covered)
        if self._task.probe == "linear":
            values = len(text.word_of) * (model.table.dim + _OTHER_VALUES)
            needs = Needs(f"tagging {self._name}", fixed=values * _BYTES_PER_VALUE)
            plan_memory(self._resources, needs)
        ours = self._measures(
            found.vectors,
            details={"known_tokens": float(known[text.word_of].mean())},
            coverage=coverage,
        )
        return ours + (self._baseline if self._task.baseline else [])

    @functools.cached_property
    def _baseline(self) -> list[Measure]:
        return self._measures(None, labels={"baseline": "no-vectors"})

    def _measures(self, vectors: Floats | None, **facts: Any) -> list[Measure]:
        if self._task.probe == "neural":
            from jetools.evaluation.probes.neural.entity_lstm import LstmTagger

            tag = LstmTagger(self._text, vectors, self._dev, self._task, self._resources).tag
        else:
            tag = LinearTagger(self._text, vectors).tag
        outcomes = np.array(
            [
                entity_counts(self._text.sentences[number].tags, guessed)
                for fold in self._folds
                for number, guessed in zip(fold.test, tag(fold), strict=True)
            ]
        )
        return [
            Measure(self._name, metric, outcomes, statistic=statistic, units=self._units, **facts)
            for metric, statistic in ENTITY_METRICS.items()
        ]
