"""Informed priors: Gaussians on the rows, each with a mean and a precision for every word."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats

# The spread of the rows is measured on so many of the commonest words, which carry most weight.
SAMPLED_WORDS = 2000

# The name of a side that serves for words and for contexts. The others are "word" and "context".
BOTH = "both"

# Given some word ids and their rows on each side, their precisions and their means on each side.
# Any thread may call it.
Terms = Callable[[Counts, Mapping[str, Floats]], tuple[Doubles, list[Floats]]]


@dataclasses.dataclass(frozen=True)
class EpochState:
    """Training between two epochs.

    `vectors` gives a new array of each word's mean row, and all ranks must call it together.
    `weights` is each word's sum of f in an epoch, and `decay` the precision of --weight-decay.
    """

    vectors: Callable[[], Floats]
    weights: Doubles
    decay: float


class Prior(Protocol):
    """If one `is_start`, the rows mean something from the first, and all priors act at once.

    Otherwise gradient descent applies them from its second epoch. If one `follows_rows`, all must
    be renewed every epoch.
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


def joint_prior(
    all_terms: Sequence[Terms], ids: Counts, sides: Mapping[str, Floats]
) -> tuple[Doubles, list[Floats]]:
    """The terms of the product of some priors: precisions add up, and weight the means."""
    priors = [terms(ids, sides) for terms in all_terms]
    total = np.sum([precisions for precisions, _ in priors], axis=0)
    joint = [np.zeros_like(rows) for rows in sides.values()]
    for precisions, means in priors:
        shares = (precisions / np.where(total > 0, total, 1)).astype(np.float32)[:, None]
        for sums, side_means in zip(joint, means, strict=True):
            sums += shares * side_means
    return total, joint
