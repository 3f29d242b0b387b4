"""The exact nearest rows of many queries, found without keeping a table of their cosines."""

import numpy as np

from jetools.runtime.arrays import LINE_FLOATS, Counts, Floats, unit_rows
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors._nearest import PANEL, search

# One task has at most this many queries, which share a pass over the rows. It affects only speed.
TASK_QUERIES = 4 * PANEL


def nearest_rows(
    queries: Floats,
    rows: Floats,
    count: int,
    threads: int = 1,
    *,
    scales: Floats | None = None,
    owners: Counts | None = None,
    skipped: Counts | None = None,
) -> tuple[Counts, Floats]:
    """For each of `queries`, the `count` nearest of `rows`, best first, and their cosines.

    The rows must have length 1 once multiplied by `scales`, in which NaN leaves a row out. With
    `owners`, which must not fall, a row goes by its owner, and an owner is listed once, with its
    highest cosine. A query does not get its entry of `skipped`. Places that are left over have -1
    and minus infinity, and there are never more places than rows.
    """
    rows, count = np.ascontiguousarray(rows, np.float32), min(count, len(rows))
    factors = np.ones(len(rows), np.float32) if scales is None else scales
    names = np.arange(len(rows)) if owners is None else np.ascontiguousarray(owners, np.int64)
    own = np.full(len(queries), -1) if skipped is None else np.ascontiguousarray(skipped, np.int64)
    found = np.full((len(queries), count), -1, np.int64)
    cosines, build = np.full(found.shape, -np.inf, np.float32), active_build()

    def answer(part: slice) -> None:
        panels = _panels(unit_rows(queries[part]))
        floors = np.full(len(panels) * PANEL, np.inf, np.float32)
        floors[: part.stop - part.start] = -np.inf
        search(build, rows, factors, names, panels, own[part], floors, found[part], cosines[part])
        order = np.lexsort((found[part], -cosines[part]))
        for results in found[part], cosines[part]:
            results[:] = np.take_along_axis(results, order, axis=1)

    if count:
        size = min(TASK_QUERIES, (len(queries) // (threads * PANEL) + 1) * PANEL)
        list(parallel_map(answer, spans(len(queries), size), threads))
    return found, cosines


def _panels(units: Floats) -> Floats:
    """[panel, column, query], padded with zeros, and starting on a cache line."""
    padded = np.zeros((-(-len(units) // PANEL), PANEL, units.shape[1]), np.float32)
    padded.reshape(-1, units.shape[1])[: len(units)] = units
    panels = lined_zeros(padded.size).reshape(len(padded), -1, PANEL)
    panels[:] = padded.swapaxes(1, 2)
    return panels


def lined_zeros(size: int) -> Floats:
    """So many zeros that start on a cache line."""
    flat = np.zeros(size + LINE_FLOATS, np.float32)
    return flat[-flat.ctypes.data // 4 % LINE_FLOATS :][:size]
