"""Places short texts by a pretrained model, so that STE's first topics can be clusters of them.

A few words tell little by themselves, and a small corpus cannot teach what they mean.
"""

import numpy as np

from jetools.runtime.arrays import Floats, row_stride, unit_rows
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.spans import Spans, number_members
from jetools.text_search.adapting import TUNED_LENGTH, Sample, Tuning, tune
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.top_k import top_k

# Gentler than a search index's, as clusters need the subject of a text and not the text itself.
TUNING = Tuning(temperature=0.3, shared=0, epochs=5, fewest_steps=100)
# A text's point has this share of its own vector, and the rest from so many nearest texts.
OWN_SHARE, NEIGHBORS = 0.3, 10
# Those are sought among at most so many evenly spaced texts, for so many texts at a time.
MOST_SEARCHED, PIECE_TEXTS = 20_000, 256


def pretrained_points(
    pretrained: Pretrained, words: list[str], seed: int, resources: Resources, documents: Spans
) -> Floats | None:
    """A padded unit row for each of `documents`, whose ids are places in `words`.

    None if they are long, as their own words then place them better.
    """
    if np.median(documents.lengths) >= TUNED_LENGTH:
        return None
    owners, indices = number_members(documents.lengths)
    used, ids = np.unique(documents.ids[documents.starts[owners] + indices], return_inverse=True)
    count, dim = len(documents), pretrained.dim
    needs = Needs(
        f"placing texts by {pretrained.label}",
        fixed=4 * dim * (3 * len(used) + 5 * count) + 16 * len(ids),
        per_thread=4 * PIECE_TEXTS * (min(count, MOST_SEARCHED) + NEIGHBORS * dim),
    )
    threads = plan_memory(resources, needs).threads
    sample = Sample(ids.astype(np.uint32), documents.lengths)
    rows = pretrained.guess([words[word] for word in used.tolist()])
    rows /= np.median(np.linalg.norm(rows, axis=1)) or 1
    points = _centred(sample.sums(rows))
    if (sample.lengths > 1).any():
        stems = np.arange(len(rows), dtype=np.uint32)
        tune(sample, rows, np.linalg.norm(rows, axis=1), stems, seed, TUNING)
        points = unit_rows(points + _centred(sample.sums(rows)))
    stride = -(-count // MOST_SEARCHED)
    searched, smoothed = points[::stride], np.zeros((count, row_stride(dim)), np.float32)

    def smooth(piece: slice) -> None:
        cosines, numbers = points[piece] @ searched.T, np.arange(piece.start, piece.stop)
        own = numbers[numbers % stride == 0]
        cosines[own - piece.start, own // stride] = -1
        around = searched[top_k(cosines, NEIGHBORS)].mean(axis=1)
        smoothed[piece, :dim] = unit_rows(OWN_SHARE * points[piece] + (1 - OWN_SHARE) * around)

    list(parallel_map(smooth, spans(count, PIECE_TEXTS), threads))
    return smoothed


def _centred(sums: Floats) -> Floats:
    units = unit_rows(sums)
    return unit_rows(units - units.mean(axis=0))
