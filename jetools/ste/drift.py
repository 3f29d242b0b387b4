"""Separates what a topic does to one word from what it does to every word.

Within a topic, all vectors drift the same way: towards predicting that topic's vocabulary. That
helps to tell topics apart, but makes a word with one meaning look different in each of them.
"""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.usage import WordUsage
from jetools.ste.vectors import Side, TopicVectors, sum_rows

RIDGE = 10.0
# A pair seen so often has made about half of its topic's drift.
HALF_DRIFT_COUNT = 30.0
ROWS_AT_ONCE = 4096


def averaged_rows(vectors: TopicVectors, side: Side, usage: WordUsage) -> Floats:
    """Each word's vectors on one side, averaged by p(z|w)."""
    if not len(vectors.index):
        return side.shared
    rows, pairs = side.shared.copy(), usage.pairs
    offsets = vectors.index.find(pairs.words, pairs.topics)
    sum_rows(rows, pairs.words, side.offsets, offsets, usage.shares)
    return rows


def sense_offsets(vectors: TopicVectors, usage: WordUsage, threads: int) -> Floats:
    """For each pair with an offset: U[w,z] less the word's average, and less the topic's drift.

    The drift is an affine map of the word's average, fitted to the topic's other words.
    """
    index, side, dim = vectors.index, vectors.input, vectors.dim
    if not len(index):
        return side.offsets
    averages = averaged_rows(vectors, side, usage)
    entries = usage.pairs.find(index.words, index.topics)
    counts = np.where(entries >= 0, usage.counts[entries], 0)
    result = paged_zeros(side.offsets.shape, np.float32)

    def regression_rows(rows: Counts) -> tuple[AnyArray, AnyArray]:
        words = index.words[rows]
        features = np.column_stack([averages[words, :dim], np.ones(len(rows), np.float32)])
        features *= (counts[rows] / (counts[rows] + HALF_DRIFT_COUNT))[:, None]
        return features, (side.shared[words] + side.offsets[rows] - averages[words])[:, :dim]

    def remove_drift(rows: Counts) -> None:
        parts = [rows[part] for part in spans(len(rows), ROWS_AT_ONCE)]
        gram, moments = RIDGE * np.eye(dim + 1), np.zeros((dim + 1, dim))
        for features, targets in map(regression_rows, parts):
            gram += features.T @ features
            moments += features.T @ targets
        inverse = np.linalg.inv(gram)
        drift, inverse = (inverse @ moments).astype(np.float32), inverse.astype(np.float32)
        for part in parts:
            features, targets = regression_rows(part)
            # Leave-one-out residuals: in a small topic the map could explain every word away.
            leverages = np.einsum("ij,ij->i", features @ inverse, features).clip(0, 0.9)
            result[part, :dim] = (targets - features @ drift) / (1 - leverages[:, None])

    order = np.argsort(index.topics, kind="stable")
    by_topic = np.split(order, np.flatnonzero(np.diff(index.topics[order])) + 1)
    for _ in parallel_map(remove_drift, by_topic, threads):
        pass
    return result
