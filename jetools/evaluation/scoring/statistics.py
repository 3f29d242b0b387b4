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
    # The items below a value plus those up to and including it, less all the items: that is twice
    # its mean rank, centred on zero. The factor of two cancels in a correlation.
    ranks = below.take(np.searchsorted(ordered, values, "left"), axis=1)
    ranks += below.take(np.searchsorted(ordered, values, "right"), axis=1)
    ranks -= below[:, -1:]
    return ranks
