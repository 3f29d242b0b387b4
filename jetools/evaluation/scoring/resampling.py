"""The bootstrap: weights for items that are independent, or that share units such as words."""

import dataclasses
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from statistics import NormalDist

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles
from jetools.runtime.threads import spans

# The customary significance level, which gives 95% intervals.
LEVEL = 0.05
# Weights drawn at a time: few enough to stay in cache.
_BLOCK_WEIGHTS = 1 << 16
# Where units are drawn, a weight is a small integer, and long rows of them are quicker.
_BLOCK_COUNTS = 1 << 21


@dataclasses.dataclass(frozen=True)
class Units:
    """What is independent, where the items are not.

    `of_items` has a row for each item: its one unit, such as a document, or its two, such as the
    words of a pair. Units are drawn within their `strata`, if items have those.
    """

    of_items: Counts
    strata: Counts | None = None

    def __getitem__(self, items: AnyArray | list[int]) -> "Units":
        return Units(self.of_items[items], None if self.strata is None else self.strata[items])


def numbered(keys: Iterable[Hashable], width: int = 1) -> Counts:
    """The same number for equal `keys`, counted in order of appearance, in rows of this `width`."""
    numbers: dict[Hashable, int] = {}
    found = [numbers.setdefault(key, len(numbers)) for key in keys]
    return np.array(found, np.int64).reshape(-1, width)


def resample(
    statistics: Callable[[Counts, Doubles], Doubles],
    outcomes: Doubles,
    units: Units | None,
    resamples: int,
    generator: np.random.Generator,
) -> Doubles:
    """A row for each statistic: its value, and then its value on each resample.

    `statistics` gets one item for each distinct row of `outcomes`, and rows of weights for them.
    """
    order = np.lexsort(outcomes.T)
    starts = np.flatnonzero(np.r_[True, np.diff(outcomes[order], axis=0).any(axis=1)])
    counts = np.diff(np.r_[starts, len(order)])
    values = statistics(order[starts], counts[None].astype(np.float64))
    if not resamples:
        return values

    def drawn(weights: Iterator[Doubles]) -> Doubles:
        return np.hstack([statistics(order[starts], block) for block in weights])

    if units is None:
        draws = drawn(_item_weights(counts, resamples, generator))
        return np.hstack([values, _spread(draws, _small_sample_factor(len(order), 1), draws)])
    of_items, sizes = _by_stratum(units[order])
    draws = plain = drawn(_unit_weights(of_items, sizes, starts, resamples, generator))
    factor: float | Doubles = _small_sample_factor(int(sizes.sum()), len(sizes))
    if of_items.shape[1] > 1:
        # The product of two units' weights has three times the variance of one. So it counts the
        # noise and the bias of single items thrice (Owen, 2007), and the excess is taken out.
        plain = drawn(_item_weights(counts, resamples, generator))
        alone, total = _variance(plain), _variance(draws)
        factor = factor * np.sqrt(np.maximum(total - 2 * alone, alone) / np.maximum(total, 1e-300))
    return np.hstack([values, _spread(draws, factor, plain)])


def _item_weights(
    counts: Counts, resamples: int, generator: np.random.Generator
) -> Iterator[Doubles]:
    """Resamples of the items, as the number of times that each distinct row is drawn."""
    items, distinct = int(counts.sum()), len(counts)
    row_of_item = np.repeat(np.arange(distinct), counts)
    for block in spans(resamples, max(1, _BLOCK_WEIGHTS // distinct)):
        rows = block.stop - block.start
        # Both ways draw from the same distribution. The first is quicker if many items are alike.
        if distinct * 8 < items:
            drawn = generator.multinomial(items, counts / items, rows)
        else:
            drawn = _times_drawn(
                row_of_item[generator.integers(items, size=(rows, items))], distinct
            )
        yield drawn.astype(np.float64)


def _by_stratum(units: Units) -> tuple[Counts, Counts]:
    """The items' units, renumbered stratum by stratum, and how many each stratum has."""
    strata = np.zeros_like(units.of_items[:, :1]) if units.strata is None else units.strata
    span = int(units.of_items.max()) + 1
    keys, of_items = np.unique((strata * span + units.of_items).ravel(), return_inverse=True)
    return of_items.reshape(units.of_items.shape), np.unique(keys // span, return_counts=True)[1]


def _unit_weights(
    of_items: Counts, sizes: Counts, starts: Counts, resamples: int, generator: np.random.Generator
) -> Iterator[Doubles]:
    """Resamples of the units. An item weighs the product of the times that its units are drawn.

    The weights are summed over the runs of items that begin at `starts`.
    """
    firsts, widths = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
    step = min(_BLOCK_COUNTS // len(of_items), _BLOCK_WEIGHTS // max(len(starts), len(firsts)))
    for block in spans(resamples, max(1, step)):
        picks = firsts + generator.integers(widths, size=(block.stop - block.start, len(firsts)))
        times = _times_drawn(picks, len(firsts)).astype(np.float32)
        weights = math.prod(times.take(column, axis=1) for column in of_items.T)
        yield np.add.reduceat(weights, starts, axis=1).astype(np.float64)


def _times_drawn(picks: Counts, choices: int) -> Counts:
    places = picks + np.arange(len(picks))[:, None] * choices
    return np.bincount(places.ravel(), minlength=len(picks) * choices).reshape(-1, choices)


def _small_sample_factor(units: int, strata: int) -> float:
    """How much too narrow a percentile interval of so few units is (Hesterberg, 2015).

    It divides their variance by n, not n - 1, and has the normal quantile in place of Student's,
    which the series here gives.
    """
    free, z = max(units - strata, 1), NormalDist().inv_cdf(1 - LEVEL / 2)
    student = 1 + (z**2 + 1) / (4 * free) + (5 * z**4 + 16 * z**2 + 3) / (96 * free**2)
    return math.sqrt(units / free) * student


def _variance(draws: Doubles) -> Doubles:
    return np.asarray(np.ma.masked_invalid(draws).var(axis=1, keepdims=True).filled(0))


def _spread(draws: Doubles, factor: float | Doubles, around: Doubles) -> Doubles:
    """Each row of `draws` stretched, and centred as in `around`, within the range that it had."""
    defined = np.ma.masked_invalid(draws)
    centre, mean, low, high = (
        summary(axis=1, keepdims=True).filled(0)
        for summary in (np.ma.masked_invalid(around).mean, defined.mean, defined.min, defined.max)
    )
    return np.asarray(np.clip(centre + factor * (draws - mean), low, high))
