"""Statistics of weighted items, for many bootstrap resamples at once.

Each takes `outcomes` [items, columns] and `weights` [resamples, items], which say how often each
item was drawn, and returns one value a resample: NaN where it is not defined.
"""

from collections.abc import Callable

import numpy as np

from jetools.runtime.arrays import Doubles

Statistic = Callable[[Doubles, Doubles], Doubles]


def mean(outcomes: Doubles, weights: Doubles) -> Doubles:
    return np.asarray(weights @ outcomes[:, 0] / weights.sum(axis=1))


def of_rows(function: Callable[[Doubles], float]) -> Statistic:
    """A statistic from a function of one resample's rows: simpler to write, but slower."""

    def statistic(outcomes: Doubles, weights: Doubles) -> Doubles:
        return np.array([function(outcomes.repeat(row, axis=0)) for row in weights.astype(int)])

    return statistic


def spearman(outcomes: Doubles, weights: Doubles) -> Doubles:
    """The rank correlation of two columns; tied values share their mean rank."""
    first, second = (_centred_ranks(column, weights) for column in outcomes.T)

    def moment(left: Doubles, right: Doubles) -> Doubles:
        return np.asarray(np.einsum("ri,ri,ri->r", weights, left, right))

    return moment(first, second) / np.sqrt(moment(first, first) * moment(second, second))


def _centred_ranks(values: Doubles, weights: Doubles) -> Doubles:
    order = np.argsort(values)
    ordered = values[order]
    below = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights.take(order, axis=1), axis=1, out=below[:, 1:])
    # Twice the distance of a tie's middle from the middle of all the items.
    ranks = below.take(np.searchsorted(ordered, values, "left"), axis=1)
    ranks += below.take(np.searchsorted(ordered, values, "right"), axis=1)
    ranks -= below[:, -1:]
    return ranks
