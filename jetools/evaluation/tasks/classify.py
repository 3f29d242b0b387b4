"""Document classification: how well can a classifier tell the classes from the vectors?"""

import collections
import functools
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.labelled_texts import Examples, read_labelled_sets
from jetools.evaluation.datasets.splits import Parts, check_distinct, cross_validation, given_fold
from jetools.evaluation.probes.features import (
    Documents,
    Matrix,
    Tokens,
    check_coverage,
    standardize,
    tfidf,
)
from jetools.evaluation.probes.nearest import nearest_rows
from jetools.evaluation.probes.svm import FITTING_BYTES_PER_VALUE, choose_cost, fit_svm
from jetools.evaluation.scoring.label_metrics import CLASS_METRICS
from jetools.evaluation.scoring.scores import Measure, Measurer
from jetools.evaluation.settings import ClassifyTask
from jetools.models import Model, Spans
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans

# Every document's features, given the numbers of the training documents.
Featurizer = Callable[[Counts], Matrix]

# Documents in one piece of work for a thread. It affects only speed.
DOCUMENTS_AT_ONCE = 256
# If more documents than this each have a label of their own, the column holds ids, not classes.
MAX_SINGLETON_CLASSES = 20


def prepare(
    data: Sequence[Location], task: ClassifyTask, text: TextOptions, resources: Resources
) -> Measurer:
    datasets = read_labelled_sets(data, text, task.label_field)
    check_distinct([parts.name for parts in datasets])
    problems = [Classification(parts, task, resources) for parts in datasets]
    return lambda model: [measure for problem in problems for measure in problem.measure(model)]


class Classification:
    """One data set: its training documents, then its test documents."""

    def __init__(self, parts: Parts[Examples], task: ClassifyTask, resources: Resources) -> None:
        self.name, self._task, self._resources = parts.name, task, resources
        examples = parts.train + (parts.test or [])
        self.documents = Documents(example.text for example in examples)
        classes, self.labels = np.unique([e.label for e in examples], return_inverse=True)
        trained = set(self.labels[: len(parts.train)].tolist())
        if len(trained) < 2 or len(trained) == len(parts.train) > MAX_SINGLETON_CLASSES:
            raise JetoolsError(
                f"{self.name}: its {counted(len(parts.train), 'training document')} have "
                f"{counted(len(trained), 'label')}. It needs two or more, each with several "
                "documents; --label-field names the column."
            )
        _warn_of_odd_labels(self.name, classes.tolist(), self.labels, trained)
        if parts.test is None:
            each = np.arange(len(examples))
            self.folds = cross_validation(self.name, self.labels, each, task.folds, task.seed)
            split = f"{task.folds}-fold cross-validation"
        elif not parts.test:
            raise JetoolsError(f"{self.name}: its test part is empty. Check the files.")
        else:
            self.folds = given_fold(len(parts.train), len(examples))
            split = f"{len(parts.train):,} to train and {len(parts.test):,} to test"
        self.tested = np.concatenate([fold.test for fold in self.folds])
        note(f"{self.name}: {len(examples):,} documents in {len(classes):,} classes; {split}")

    def measure(self, model: Model) -> list[Measure]:
        tokens, known = self.documents.known(model)
        coverage = check_coverage(model, self.name, tokens.lengths[self.tested])
        details: dict[str, Any] = {"known_tokens": known}
        if self._task.probe == "neural":
            guesses = self._cnn_guesses(model, tokens)
        else:
            guesses, chosen = self.guesses(self._featurizer(model, tokens))
            details |= chosen
        ours = self.measures(guesses, details=details, coverage=coverage)
        return ours + (self.baseline if self._task.baseline else [])

    @functools.cached_property
    def baseline(self) -> list[Measure]:
        counts = self.documents.terms("words")[1].counts()
        guesses, chosen = self.guesses(functools.partial(tfidf, counts))
        return self.measures(guesses, labels={"baseline": "tfidf"}, details=chosen)

    def measures(self, guesses: Counts, **facts: Any) -> list[Measure]:
        """`guesses` has a class for each document of `tested`."""
        outcomes = np.column_stack([self.labels[self.tested], guesses])
        return [
            Measure(self.name, metric, outcomes, statistic=statistic, **facts)
            for metric, statistic in CLASS_METRICS.items()
        ]

    def guesses(self, featurize: Featurizer) -> tuple[Counts, dict[str, float]]:
        """The probe's guesses from document vectors, and the settings that it chose."""
        if self._task.probe != "nearest":
            guesses, cost = self.svm_guesses(featurize)
            return guesses, {"cost": cost}
        nearest = []
        for fold in self.folds:
            features = featurize(fold.train)
            found = nearest_rows(_rows(features, fold.train), _rows(features, fold.test))
            nearest.append(fold.train[found])
        return self.labels[np.concatenate(nearest)], {}

    def svm_guesses(self, featurize: Featurizer) -> tuple[Counts, float]:
        """The guesses and the cost, which is chosen once, within the first fold's training part."""
        cost, guesses = self._task.cost, []
        for fold in self.folds:
            features, labels = featurize(fold.train), self.labels[fold.train]
            training = _rows(features, fold.train)
            cost = cost or choose_cost(training, labels, self._task.seed)
            machine = fit_svm(training, labels, cost)
            guesses.append(machine.predict(_rows(features, fold.test)))
        return np.concatenate(guesses), cost or 0.0

    def _featurizer(self, model: Model, tokens: Tokens) -> Featurizer:
        kind = self._task.features
        if kind == "topics" and not model.has_topics:
            raise UsageError(f"{model.label}: it has no topics. Leave out --features.")
        if kind == "embed" or not model.has_topics:
            if kind == "per-topic":
                note(f"{model.label}: it has no topics, so its features are the one mean")
            rows = self.documents.embedded(model, self._resources, None if kind == "embed" else 0)
            self._check_memory(rows.shape[1])
            return lambda _train: rows
        topics = model.topic_model("--features")
        count, dim = len(topics.numbers), topics.dim
        self._check_memory(width := {"mean": dim, "per-topic": count * dim, "topics": count}[kind])
        vectors = self._infer(width, topics.document_vectors(kind), tokens)
        if len(self.folds) == 1:
            return functools.partial(standardize, vectors)
        return lambda train: standardize(vectors.copy(), train)

    def _check_memory(self, width: int) -> None:
        """The float32 features, and for the training rows a float32 copy and the SVM's own."""
        training = max(len(fold.train) for fold in self.folds)
        needed = width * (4 * len(self.labels) + (4 + FITTING_BYTES_PER_VALUE) * training)
        plan_memory(self._resources, Needs(f"classifying {self.name}", fixed=needed))

    def _infer(self, width: int, embed: Callable[[Spans], Floats], tokens: Tokens) -> Floats:
        documents = Spans(tokens.ids.view(np.uint32), tokens.offsets[:-1], tokens.offsets[1:])
        vectors = np.empty((len(documents), width), np.float32)

        def fill(block: slice) -> None:
            vectors[block] = embed(documents[block])

        list(parallel_map(fill, spans(len(vectors), DOCUMENTS_AT_ONCE), self._resources.threads))
        return vectors

    def _cnn_guesses(self, model: Model, tokens: Tokens) -> Counts:
        from jetools.evaluation.probes.neural.text_cnn import classify_with_cnn

        used, rows = np.unique(tokens.ids, return_inverse=True)
        vectors, documents = model.vectors[used], Tokens(rows, tokens.offsets, len(used)).split()
        return np.concatenate(
            [
                classify_with_cnn(
                    vectors, documents, self.labels, fold, self._task, self._resources
                )
                for fold in self.folds
            ]
        )


def _warn_of_odd_labels(name: str, classes: list[str], labels: Counts, trained: set[int]) -> None:
    """Such labels are scored as given, but are usually typing errors or a stray header row."""
    plain = [unicodedata.normalize("NFKC", label).casefold().strip(".") for label in classes]
    spellings, sizes = collections.Counter(plain), np.bincount(labels)
    odd = {
        "are only in the test part": [n for n in range(len(classes)) if n not in trained],
        "have one document each": [n for n in sorted(trained) if sizes[n] == 1],
        "are spelt almost alike": [n for n, label in enumerate(plain) if spellings[label] > 1],
    }
    for oddity, numbers in odd.items():
        if numbers:
            examples = ", ".join(repr(classes[number]) for number in numbers[:5])
            warn(f"{name}: some labels {oddity}: {examples}.")


def _rows(features: Matrix, numbers: Counts) -> Matrix:
    """Without a copy where the rows are consecutive, as those of a given split are."""
    consecutive = numbers[-1] - numbers[0] + 1 == len(numbers)
    return features[numbers[0] : numbers[-1] + 1] if consecutive else features[numbers]
