"""Lays out rows in a plane by t-SNE, for the maps of words and of documents."""

import numpy as np

from jetools.report._tsne import descend
from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros, row_stride
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans
from jetools.vectors.top_k import top_k

# Coordinates are sent as integers up to this, which are short in JSON. map.js has the same number.
GRID = 10_000
# A point is drawn equally to so many neighbours. That gives much the same picture as the usual
# perplexity of 30, with a sixth of the pairs.
NEIGHBORS = 15
# The steps, the exaggeration of the attraction, and the momentum. Clusters form in the first phase.
PHASES = ((60, 12.0, 0.5), (190, 1.0, 0.8))
# The spread of the first places. It is small, so that the points can still pass each other.
START_SPREAD = 1e-2
# The noise that is added to the rows, as a part of their spread.
NOISE = 0.02
# The place of the padding, from where it repels nothing.
FAR_AWAY = 1e8


def lay_out(rows: AnyArray) -> Counts:
    """The x and y of each row, from 0 to GRID. Rows at a small distance get close places."""
    size = len(rows)
    if size < 2:
        return np.full((size, 2), GRID // 2)
    centred = np.asarray(rows - rows.mean(axis=0), np.float32)
    # A little noise gives equal rows different neighbours, so that they do not hide each other.
    random = np.random.default_rng(0)
    centred += NOISE * (centred.std() or 1) * random.standard_normal(centred.shape, np.float32)
    neighbors = _nearest(centred, min(NEIGHBORS, -(-size // 4)))
    arrays = paged_zeros((4, 2, row_stride(size)), np.float32)
    places, _, gains, _ = arrays
    places[:, :size], places[:, size:], gains[:] = _start(centred, random).T, FAR_AWAY, 1
    for steps, exaggeration, momentum in PHASES:
        # The largest rate at which the attraction does not overshoot (Belkina et al. 2019).
        rate = size / exaggeration
        descend(active_build(), arrays, neighbors, steps, exaggeration, rate, momentum)
    found = places[:, :size].T - places[:, :size].min(axis=1)
    return np.asarray(np.rint(found * GRID / np.maximum(found.max(axis=0), 1e-9)), np.int64)


def _nearest(rows: Floats, count: int) -> Counts:
    halves = np.einsum("ij,ij->i", rows, rows) / 2
    nearest = np.empty((len(rows), count), np.int64)
    for part in spans(len(rows), 128):
        closeness = rows[part] @ rows.T
        closeness -= halves
        np.fill_diagonal(closeness[:, part], -np.inf)
        nearest[part] = top_k(closeness, count)
    return nearest


def _start(centred: Floats, random: np.random.Generator) -> AnyArray:
    """The first two principal components, by power iteration."""
    places = random.standard_normal((len(centred), 2), np.float32)
    for _ in range(10):
        places = np.linalg.qr(centred @ (centred.T @ places))[0]
    return np.asarray(START_SPREAD * np.sqrt(len(centred)) * places)
