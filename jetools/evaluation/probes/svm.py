"""scikit-learn's linear SVM (LIBLINEAR): one class against the rest, with squared hinge loss."""

import dataclasses
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from jetools.evaluation.probes.features import Matrix
from jetools.runtime.arrays import Counts, Floats

# The values of C to choose from: steps of about half a decade, from LIBLINEAR's default of 1.
COSTS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
FIRST_COST = 1.0
# Half of LIBLINEAR's own default for this solver. scikit-learn's 1e-4 takes many more passes.
TOLERANCE = 0.05
# Bounds the time at a large C, where the dual solver converges slowly.
MAX_PASSES = 300
# Fitting copies each feature value twice: as a float64, and into LIBLINEAR's (index, value) pairs.
FITTING_BYTES_PER_VALUE = 8 + 16


@dataclasses.dataclass(frozen=True)
class LinearModel:
    """`weights` has a column for each of `classes`; its last row holds the biases."""

    classes: Counts
    weights: Floats

    def margins(self, features: Matrix) -> Floats:
        return np.asarray(features @ self.weights[:-1] + self.weights[-1])

    def predict(self, features: Matrix) -> Counts:
        return np.asarray(self.classes[self.margins(features).argmax(axis=1)])


def fit_svm(features: Matrix, labels: Counts, cost: float) -> LinearModel:
    """Unlike LinearSVC, the result has a margin for each class even with only one or two."""
    classes = np.unique(labels)
    if len(classes) == 1:
        return LinearModel(classes, np.zeros((features.shape[1] + 1, 1), np.float32))
    machine = LinearSVC(C=cost, dual=True, tol=TOLERANCE, max_iter=MAX_PASSES, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        machine.fit(features, labels)
    weights = np.vstack([machine.coef_.T, machine.intercept_])
    if len(classes) == 2:
        weights = np.hstack([-weights, weights])
    return LinearModel(classes, weights.astype(np.float32))


def choose_cost(features: Matrix, labels: Counts, seed: int) -> float:
    """Step up, or else down, through COSTS while accuracy on a held-out fifth of the rows rises."""
    order = np.random.default_rng(seed).permutation(len(labels))
    held, kept = order[: len(order) // 5], order[len(order) // 5 :]
    if not len(held):
        return FIRST_COST
    training, validation = features[kept], features[held]

    def correct(position: int) -> int:
        model = fit_svm(training, labels[kept], COSTS[position])
        return int((model.predict(validation) == labels[held]).sum())

    best = first = COSTS.index(FIRST_COST)
    best_correct = correct(first)
    for step in (1, -1):
        while 0 <= best + step < len(COSTS) and (tried := correct(best + step)) > best_correct:
            best, best_correct = best + step, tried
        if best != first:
            break
    return COSTS[best]
