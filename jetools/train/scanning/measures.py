"""Compares the runs of a scan."""

import itertools
import math
import statistics
from collections.abc import Iterable, Sequence

from jetools.topic_analysis.matching import match_topics


def stability(runs: Sequence[Sequence[Sequence[str]]]) -> float:
    """The mean share of a topic's top words that its match in another run has too."""
    pairs = itertools.combinations(runs, 2)
    return statistics.fmean(match.agreement for pair in pairs for match in match_topics(*pair))


def mean_and_spread(values: Iterable[float]) -> tuple[float | None, float | None]:
    """The mean and the standard deviation of those that are not NaN; None if there are too few."""
    known = [float(value) for value in values if not math.isnan(value)]
    mean = round(statistics.fmean(known), 6) if known else None
    return mean, round(statistics.stdev(known), 6) if known[1:] else None
