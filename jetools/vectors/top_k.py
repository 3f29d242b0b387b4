"""The indices of the highest scores, found without sorting all of them."""

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts
from jetools.vectors._top_k import fill_top_k

# Up to so many float32 scores are kept in order as they are found, which is slow for more.
MOST_INSERTED = 32
# A long row is first reduced to the maxima of groups of this many scores. It affects only speed.
GROUP_SIZE = 24


def top_k(scores: AnyArray, count: int) -> Counts:
    """The indices of the `count` highest scores, best first; of equal scores, the earlier first.

    `scores` is one row of floats or signed integers, or a matrix, which gives a row of indices
    for each of its rows. A row with fewer than `count` scores gives them all. NaN ranks last.
    """
    if scores.ndim == 1:
        return np.asarray(top_k(scores[None], count)[0])
    count = min(max(count, 0), scores.shape[1])
    if scores.dtype == np.float32 and 0 < count <= MOST_INSERTED:
        fill_top_k(np.ascontiguousarray(scores), best := np.empty((len(scores), count), np.int64))
        return best
    groups = scores.shape[1] // GROUP_SIZE
    if not 0 < count <= groups:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count].astype(np.int64)
    # Each group's maximum is a different score, so at least `count` scores reach the count-th
    # highest maximum, and only the scores that reach it need sorting.
    grouped = scores[:, : GROUP_SIZE * groups].reshape(len(scores), GROUP_SIZE, groups)
    floors = -np.partition(-np.fmax.reduce(grouped, axis=1), count - 1)[:, count - 1]
    best = np.empty((len(scores), count), np.int64)
    for row, floor, indices in zip(scores, floors, best, strict=True):
        candidates = np.flatnonzero(~(row < floor))
        indices[:] = candidates[np.argsort(-row[candidates], kind="stable")[:count]]
    return best
