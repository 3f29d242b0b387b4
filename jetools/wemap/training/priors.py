"""Informed priors: Gaussians on the rows, each with a mean and a precision for every word."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.mpi import Ranks
from jetools.wemap.training.parameters import Parameters

# The spread of the rows is measured on so many of the commonest words, which carry most weight.
SAMPLED_WORDS = 2000

# Given a block, its words' precisions, and their means on each of the model's sides.
# Any thread may call it.
Terms = Callable[[int], tuple[Doubles, list[Floats]]]


@dataclasses.dataclass(frozen=True)
class EpochState:
    """Training between two epochs, when a rank holds the same blocks on both sides.

    `weights` is each word's sum of f in an epoch, and `decay` the precision of --weight-decay.
    """

    parameters: Parameters
    ranks: Ranks
    weights: Doubles
    decay: float


class Prior(Protocol):
    """If one `is_start`, the rows mean something from the first, and all priors act at once.

    Otherwise they act from the second epoch. If one `follows_rows`, all are renewed every epoch.
    """

    is_start: bool
    follows_rows: bool

    def terms(self, state: EpochState) -> Terms:
        """Every rank calls this at the same time."""


def spread_of(rows: Floats) -> tuple[Floats, float]:
    """The rows' mean, and their mean variance in a dimension.

    A pair of weight 1 adds about that variance to the curvature of the loss in a word's row.
    """
    return rows.mean(axis=0), float(rows.var(axis=0, dtype=np.float64).mean())


def set_priors(parameters: Parameters, block: int, all_terms: Sequence[Terms]) -> None:
    """Gives a block the product of the priors: precisions add up, and weight the means."""
    priors = [terms(block) for terms in all_terms]
    total = np.sum([precisions for precisions, _ in priors], axis=0)
    for number, side in enumerate(parameters.sides.values()):
        joint = side.block_part("means", block)
        joint[:] = 0
        for precisions, means in priors:
            shares = precisions / np.where(total > 0, total, 1)
            joint += shares.astype(np.float32)[:, None] * means[number]
        side.block_part("pulls", block)[:] = total / parameters.grid.blocks
