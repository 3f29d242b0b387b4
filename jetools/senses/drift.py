"""Separates what a topic does to one word from what it does to every word.

Within a topic, all vectors drift the same way: towards predicting that topic's vocabulary. That
helps to tell topics apart, but makes a word with one meaning look different in each of them.
"""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros
from jetools.runtime.threads import spans
from jetools.ste.core.parameters import Side
from jetools.ste.model import SteModel

# What is left of an offset once its topic's drift is removed is partly noise, so it is shrunk.
DRIFT_RESIDUAL_WEIGHT = 0.6
# Ridge penalty, which keeps the fit of the drift solvable in a topic with few words.
DRIFT_RIDGE = 10.0
# Offsets start at zero, so a pair seen n times is taken to have made n / (n + this) of the
# drift.
DRIFT_HALF_COUNT = 30.0

# Caps the leave-one-out correction at tenfold, for a word that alone decides part of the fit.
MAX_LEVERAGE = 0.9
ROWS_AT_ONCE = 4096


class DriftFreeSenses:
    """Senses to mix with a context vector, which already says what the topic is."""

    def __init__(self, model: SteModel) -> None:
        self._model, self._side = model, model.vectors.input
        if model.settings.tied and len(model.vectors.index):
            self._side = Side(model.average_rows, _residual_offsets(model))

    def __call__(self, word: int) -> Floats:
        """The word's vector in every topic."""
        topics = np.arange(self._model.topic_count)
        return self._model.vectors.rows(self._side, np.full_like(topics, word), topics)


def _residual_offsets(model: SteModel) -> Floats:
    """For each pair with an offset: U[w,z] less the word's average, and less the topic's drift.

    The drift is an affine map of the word's average, fitted to the topic's other words.
    """
    index, side, dim = model.vectors.index, model.vectors.input, model.vectors.dim
    averages, usage = model.average_rows, model.usage
    entries = usage.pairs.find(index.words, index.topics)
    counts = np.where(entries >= 0, usage.counts[entries], 0)
    result = paged_zeros(side.offsets.shape, np.float32)

    def regression_rows(rows: Counts) -> tuple[AnyArray, AnyArray]:
        words = index.words[rows]
        features = np.column_stack([averages[words, :dim], np.ones(len(rows), np.float32)])
        features *= (counts[rows] / (counts[rows] + DRIFT_HALF_COUNT))[:, None]
        return features, (side.shared[words] + side.offsets[rows] - averages[words])[:, :dim]

    def remove_drift(rows: Counts) -> None:
        parts = [rows[part] for part in spans(len(rows), ROWS_AT_ONCE)]
        gram, moments = DRIFT_RIDGE * np.eye(dim + 1), np.zeros((dim + 1, dim))
        for features, targets in map(regression_rows, parts):
            gram += features.T @ features
            moments += features.T @ targets
        inverse = np.linalg.inv(gram)
        drift, inverse = (inverse @ moments).astype(np.float32), inverse.astype(np.float32)
        for part in parts:
            features, targets = regression_rows(part)
            # Leave-one-out residuals: in a small topic the map could explain every word away.
            leverages = np.einsum("ij,ij->i", features @ inverse, features).clip(0, MAX_LEVERAGE)
            result[part, :dim] = (targets - features @ drift) / (1 - leverages[:, None])

    order = np.argsort(index.topics, kind="stable")
    by_topic = np.split(order, np.flatnonzero(np.diff(index.topics[order])) + 1)
    for rows in by_topic:
        remove_drift(rows)
    result *= DRIFT_RESIDUAL_WEIGHT
    return result
