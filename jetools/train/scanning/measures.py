"""Compares the runs of a scan."""

import itertools
import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from jetools.runtime.arrays import Counts

# Runs are compared by so many top words of each topic (Greene et al. 2014).
COMPARED_WORDS = 20


def stability(runs: Sequence[Sequence[Counts]]) -> float:
    """The mean share of a topic's top words that its match in another run has too."""
    return float(np.mean([_agreement(*pair) for pair in itertools.combinations(runs, 2)]))


def _agreement(first: Sequence[Counts], second: Sequence[Counts]) -> float:
    """Topics are matched one to one, the most alike first."""
    ours, theirs = ([set(words.tolist()) for words in run] for run in (first, second))
    overlaps = [
        (len(a & b) / max(len(a), len(b)), i, j)
        for (i, a), (j, b) in itertools.product(enumerate(ours), enumerate(theirs))
        if not a.isdisjoint(b)
    ]
    matches: dict[int, float] = {}
    taken = set()
    for overlap, i, j in sorted(overlaps, reverse=True):
        if i not in matches and j not in taken:
            matches[i] = overlap
            taken.add(j)
    return sum(matches.values()) / len(ours)


def mean_and_spread(values: Iterable[float]) -> tuple[float | None, float | None]:
    """The mean and the standard deviation of those that are not NaN; None if there are too few."""
    known = [float(value) for value in values if not math.isnan(value)]
    mean = round(statistics.fmean(known), 6) if known else None
    return mean, round(statistics.stdev(known), 6) if known[1:] else None
