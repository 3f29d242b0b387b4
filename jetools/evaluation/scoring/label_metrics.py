"""Precision, recall and F1, as statistics that the bootstrap can resample."""

import functools

import numpy as np

from jetools.evaluation.scoring.statistics import Statistic
from jetools.runtime.arrays import Doubles


def _ratio(numerator: Doubles, denominator: Doubles) -> Doubles:
    """Zero where nothing was guessed or nothing is true, as in scikit-learn and conlleval."""
    return np.asarray(numerator / np.maximum(denominator, 1))


def _from_counts(metric: str, right: Doubles, guessed: Doubles, true: Doubles) -> Doubles:
    if metric == "f1":
        return _ratio(2 * right, guessed + true)
    return _ratio(right, guessed if metric == "precision" else true)


def _accuracy(outcomes: Doubles, weights: Doubles) -> Doubles:
    return np.asarray(weights @ (outcomes[:, 0] == outcomes[:, 1]) / weights.sum(axis=1))


def _macro(metric: str, outcomes: Doubles, weights: Doubles) -> Doubles:
    """The mean over the classes that are true of, or guessed for, some item."""
    is_true, is_guess = (column[:, None] == np.unique(outcomes) for column in outcomes.T)
    right, guessed, true = (weights @ flags for flags in (is_true & is_guess, is_guess, is_true))
    present = (guessed + true > 0).sum(axis=1)
    return np.asarray(_from_counts(metric, right, guessed, true).sum(axis=1) / present)


def _micro(metric: str, outcomes: Doubles, weights: Doubles) -> Doubles:
    return _from_counts(metric, *(weights @ outcomes).T)


# An item's outcome is (true class, guessed class).
CLASS_METRICS: dict[str, Statistic] = {
    "accuracy": _accuracy,
    **{metric: functools.partial(_macro, metric) for metric in ("precision", "recall", "f1")},
}
# A sentence's outcome is (entities right, entities guessed, true entities).
ENTITY_METRICS: dict[str, Statistic] = {
    metric: functools.partial(_micro, metric) for metric in ("f1", "precision", "recall")
}
