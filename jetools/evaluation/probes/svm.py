"""A linear support vector machine, one class against the rest, with the squared hinge loss."""

import dataclasses
import warnings

import numpy as np
import scipy.optimize
import scipy.sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from jetools.evaluation.probes.features import Matrix
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.threads import parallel_map, spans

COSTS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
FIRST_COST = 1.0
MAX_STEPS = 300
BLOCK_VALUES = 1 << 22


@dataclasses.dataclass(frozen=True)
class LinearModel:
    """`weights` has a column for each of `classes`; its last row holds the biases."""

    classes: Counts
    weights: Floats

    def margins(self, features: Matrix) -> Floats:
        return np.asarray(features @ self.weights[:-1] + self.weights[-1])

    def predict(self, features: Matrix) -> Counts:
        return np.asarray(self.classes[self.margins(features).argmax(axis=1)])


def fit_svm(features: Matrix, labels: Counts, cost: float, threads: int = 1) -> LinearModel:
    """Minimise |w|²/2 + cost Σ max(0, 1 - y (w·x + b))² for each class, as LIBLINEAR does."""
    classes = np.unique(labels)
    if len(classes) == 1:
        return LinearModel(classes, np.zeros((features.shape[1] + 1, 1), np.float32))
    if scipy.sparse.issparse(features):
        weights = _fit_sparse(features, labels, cost)
    else:
        positive = classes[1:] if len(classes) == 2 else classes
        signs = np.where(labels[:, None] == positive, np.float32(1), np.float32(-1))
        weights = _fit_dense(features, signs, cost, threads)
    if len(classes) == 2:
        weights = np.hstack([-weights, weights])
    return LinearModel(classes, weights.astype(np.float32))


def choose_cost(features: Matrix, labels: Counts, seed: int, threads: int = 1) -> float:
    """Climb through COSTS for as long as accuracy on a held-out fifth of these rows rises."""
    order = np.random.default_rng(seed).permutation(len(labels))
    held, kept = order[: len(order) // 5], order[len(order) // 5 :]
    if not len(held):
        return FIRST_COST
    training, validation = features[kept], features[held]

    def correct(position: int) -> int:
        model = fit_svm(training, labels[kept], COSTS[position], threads)
        return int((model.predict(validation) == labels[held]).sum())

    best = first = COSTS.index(FIRST_COST)
    best_correct = correct(first)
    for step in (1, -1):
        while 0 <= best + step < len(COSTS) and (tried := correct(best + step)) > best_correct:
            best, best_correct = best + step, tried
        if best != first:
            break
    return COSTS[best]


def _fit_sparse(features: Matrix, labels: Counts, cost: float) -> AnyArray:
    machine = LinearSVC(C=cost, dual=True, tol=0.05, max_iter=MAX_STEPS, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        machine.fit(features, labels)
    return np.vstack([machine.coef_.T, machine.intercept_])


def _fit_dense(features: Floats, signs: Floats, cost: float, threads: int) -> AnyArray:
    """LIBLINEAR would copy dense rows at 16 bytes a value and pass over them once per class.

    Here one step serves every class with two float32 matrix products.
    """
    shape = (features.shape[1] + 1, signs.shape[1])
    # Blocks depend on the data alone, so the thread count changes nothing.
    blocks = list(spans(len(features), max(1, BLOCK_VALUES // features.shape[1])))
    # The biases' curvature dwarfs that of the weights; L-BFGS needs far fewer steps without that.
    curvature = np.append(np.einsum("ij,ij->j", features, features), len(features))
    scale = (1 / np.sqrt(1 + 2 * cost * curvature.astype(np.float64)))[:, None]

    def objective(point: Doubles) -> tuple[float, Doubles]:
        weights = point.reshape(shape) * scale
        single = weights.astype(np.float32)

        def loss_and_pull(block: slice) -> tuple[float, Floats]:
            rows, wanted = features[block], signs[block]
            slack = wanted * np.maximum(1 - wanted * (rows @ single[:-1] + single[-1]), 0)
            loss = float(np.square(slack).sum(dtype=np.float64))
            return loss, np.vstack([(slack.T @ rows).T, slack.sum(axis=0)])

        value, gradient = np.square(weights).sum() / 2, weights
        for loss, pull in parallel_map(loss_and_pull, blocks, min(threads, len(blocks))):
            value += cost * loss
            gradient -= 2 * cost * pull
        return float(value), (gradient * scale).ravel()

    found = scipy.optimize.minimize(
        objective,
        np.zeros(shape).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": MAX_STEPS, "ftol": 1e-5},
    )
    return np.asarray(found.x.reshape(shape) * scale)
