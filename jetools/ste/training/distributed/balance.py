"""Moves the component that all words share from the input vectors to the output vectors.

Only the product of the two sides' components is trained, so the ranks' exchanges can drift from
one side to the other at no cost in loss. On the input side, it blurs the cosines between words.
"""

import math

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.runtime.threads import spans
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.sampling import NOISE_POWER

# The input side's component is cut to at most this part of the output side's. A single process,
# which does not drift, ends near a fifth.
LARGEST_RATIO = 1 / 8
BLOCK_ROWS = 4096


def balance_sides(vectors: TopicVectors, counts: Counts) -> None:
    """Leaves every product of an input and an output vector as it is."""
    weights = counts.astype(np.float64) ** NOISE_POWER
    common, opposite = (_mean(side.shared, weights) for side in (vectors.input, vectors.output))
    square, product = common @ common, abs(common @ opposite)
    if not 0 < LARGEST_RATIO * product < square:
        return
    direction = (common / math.sqrt(square)).astype(np.float32)
    stretch_inputs(vectors, direction, math.sqrt(LARGEST_RATIO * product / square))


def stretch_inputs(vectors: TopicVectors, direction: Floats, factor: float) -> None:
    """Multiplies the inputs along a unit `direction` by `factor`, and divides the outputs there."""
    for side, stretch in ((vectors.input, factor), (vectors.output, 1 / factor)):
        for table in (side.shared, side.offsets):
            for part in spans(len(table), BLOCK_ROWS):
                table[part] += np.outer(table[part] @ direction, (stretch - 1) * direction)


def _mean(rows: Floats, weights: Doubles) -> Doubles:
    total = np.zeros(rows.shape[1])
    for part in spans(len(rows), BLOCK_ROWS):
        total += weights[part] @ rows[part]
    return total / max(float(weights.sum()), 1)
