"""WeMAP in plain NumPy, from the formulas of the paper and of docs/wemap.md."""

import numpy as np

from jetools.wemap.training.parameters import ADAGRAD_SUM, BIAS, PRECISION, SQUARED_ERROR, WEIGHT

BATCH = 16


def targets_and_weights(counts, recipe):
    """For every pair, observed or not."""
    size, total, theta = len(counts), counts.sum(), recipe.theta
    word_sums, context_sums = counts.sum(axis=1), counts.sum(axis=0)
    smoothed = counts + theta
    if recipe.target == "pmi":
        joint = smoothed / (total + size**2 * theta)
        apart = np.outer(word_sums + theta, context_sums + theta) / (total + size * theta) ** 2
        smoothed = joint / apart
    kept = np.ones((2, size))
    with np.errstate(divide="ignore"):
        if recipe.sample:
            threshold = max(recipe.sample * total, 1000)
            kept = np.minimum(1, np.sqrt(threshold / np.array([word_sums, context_sums])))
        weights = np.minimum(1, (counts * np.outer(*kept) / recipe.x_max) ** recipe.alpha)
        return np.log(smoothed), np.where(counts > 0, weights, recipe.negative_weight)


def residuals(state, targets, context, words):
    scores = state["word.rows"][words] @ state["context.rows"][context]
    biases = state["word.states"][words, BIAS] + state["context.states"][context, BIAS]
    return scores + biases - targets[words, context]


def train_round(state, runs, counts, settings, blocks, rate):
    """Changes `state`, and returns the sum of the losses and that of the weights."""
    targets, weights = targets_and_weights(counts, settings.resolved())
    scale = (settings.optimizer == "adagrad") / 100
    decay = settings.resolved().weight_decay * min(1, np.count_nonzero(counts) / len(counts) / 500)
    for side in ("word", "context"):
        rates = rate / np.sqrt(state[f"{side}.states"][:, [ADAGRAD_SUM]])
        state[f"{side}.rows"] /= 1 + rates * decay / blocks
    word_rows, word_states = state["word.rows"], state["word.states"]
    loss = total = 0
    for context, run, _ in runs:
        row, own = state["context.rows"][context], state["context.states"][context]
        for words in np.split(run, range(BATCH, len(run), BATCH)):
            r, f = residuals(state, targets, context, words), weights[words, context]
            own[[SQUARED_ERROR, WEIGHT]] += f @ r**2, f.sum()
            loss, total = loss + own[PRECISION] * f @ r**2 / 2, total + f.sum()
            g = own[PRECISION] * f * r
            squares = g**2 * (row @ row + 1) * scale
            steps = rate * g / np.sqrt(word_states[words, ADAGRAD_SUM] + squares)
            pull, scored = np.zeros_like(row), row.copy()
            for word, gradient, step, square in zip(words, g, steps, squares, strict=True):
                pull += gradient * word_rows[word]
                word_rows[word] -= step * scored
                word_states[word, [BIAS, ADAGRAD_SUM]] += -step, square
            own[ADAGRAD_SUM] += (pull @ pull + g.sum() ** 2) * scale
            row -= rate / np.sqrt(own[ADAGRAD_SUM]) * pull
            own[BIAS] -= rate / np.sqrt(own[ADAGRAD_SUM]) * g.sum()
    for side in ("word", "context") * ("word.means" in state):
        # The minimum of |row - stepped row|^2 / (2 rate) + pull |row - mean|^2 / 2.
        rates = rate / np.sqrt(state[f"{side}.states"][:, [ADAGRAD_SUM]])
        pulls = rates * state[f"{side}.pulls"][:, None]
        state[f"{side}.rows"] = (state[f"{side}.rows"] + pulls * state[f"{side}.means"]) / (
            1 + pulls
        )
    return loss, total
