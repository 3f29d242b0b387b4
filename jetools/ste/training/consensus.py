"""Combines many clusterings of the same documents into the one that they agree on most.

Clusterings of about equal quality differ much between seeds, and their consensus far less.
"""

import functools
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, row_stride
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.parameters import sum_rows

MAX_ROUNDS = 10
# The rounds stop once a smaller part of the documents moves.
SETTLED = 1e-3
DOCUMENTS_AT_ONCE = 4096


def consensus(
    clusterings: Sequence[AnyArray], weights: AnyArray, labels: Counts, count: int, threads: int
) -> Counts:
    """Spherical k-means from `labels`, where a document is its one-hot rows in all `clusterings`.

    Every clustering has `count` clusters, and each document counts with one of the `weights`.
    """
    stride = row_stride(count)
    for _ in range(MAX_ROUNDS):
        # The weight that cluster i of clustering c shares with each of ours, at [c, i].
        cells = (other.astype(np.int64) * stride + labels for other in clusterings)
        shared = np.array([np.bincount(one, weights, count * stride) for one in cells], np.float32)
        shared = shared.reshape(len(clusterings), count, stride)
        shared /= np.maximum(np.sqrt(np.square(shared).sum(axis=(0, 1))), 1e-9)
        nearest = functools.partial(_nearest, clusterings, shared)
        parts = parallel_map(nearest, spans(len(labels), DOCUMENTS_AT_ONCE), threads)
        moved = np.concatenate(list(parts))
        # A cluster that would lose all of its documents keeps them.
        labels, before = np.where(np.isin(labels, moved), moved, labels), labels
        if (labels != before).mean() < SETTLED:
            break
    return labels


def _nearest(clusterings: Sequence[AnyArray], centroids: Floats, part: slice) -> Counts:
    size = part.stop - part.start
    cosines, ones = np.zeros((size, centroids.shape[2]), np.float32), np.ones(size, np.float32)
    for other, table in zip(clusterings, centroids, strict=True):
        sum_rows(cosines, np.arange(size), table, other[part], ones)
    return np.asarray(cosines.argmax(axis=1))
