"""The loss's curvature, or stiffness: how quickly a row converges in each direction.

The loss's curvature for any word's input row is close to one multiple of the second moments of
the output rows that it meets, and the other way round. A few directions are far stiffer than the
rest: the one that all words share is about fifty times as stiff as the median.
"""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Floats
from jetools.ste.training.distributed._exchange import DIRECTIONS

# Steps of subspace iteration. Few are needed, as the stiffest directions stand far above the rest.
POWER_STEPS = 3
# The other directions share their mean stiffness times this. Some are stiffer than the mean, and
# too large a step does more harm than too small a one.
REST_MARGIN = 1.5


@dataclasses.dataclass(frozen=True)
class Curvature:
    """As je_curvature in csrc/ste/exchange.h."""

    directions: Floats
    stiffness: Floats

    @classmethod
    def against(cls, rows: Floats, dim: int) -> "Curvature":
        """`rows` is a sample of the other side's, drawn by use."""
        count, sample = min(DIRECTIONS - 1, dim), rows[:, :dim]
        basis = sample[np.linspace(0, len(sample) - 1, count).astype(int)].T
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        along = sample @ basis
        moments, rotation = np.linalg.eigh(along.T @ along / len(sample))
        left = float(np.einsum("ij,ij->", sample, sample)) / len(sample) - moments.sum()
        directions = np.zeros((DIRECTIONS, rows.shape[1]), np.float32)
        stiffness = np.full(DIRECTIONS, REST_MARGIN * left / max(dim - count, 1), np.float32)
        directions[:count, :dim], stiffness[:count] = (basis @ rotation).T, moments
        return cls(directions, stiffness)
