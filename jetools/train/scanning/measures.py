"""Compares the runs of a scan."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import Counts
from jetools.train.scanning.settings import ScanRow

# Runs are compared by so many top words of each topic (Greene et al. 2014).
COMPARED_WORDS = 20
# Exclusivity has no vote: by its definition it falls as the topics grow in number.
VOTING_MEASURES = ("stability", "coherence", "heldout")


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


def with_suggestion(rows: Sequence[ScanRow]) -> list[ScanRow]:
    """Marks the row with the highest sum of the measures, each scaled to 0..1 over the scan."""
    votes = np.zeros(len(rows))
    for name in VOTING_MEASURES:
        values = np.array([getattr(row, name) for row in rows], float)
        if np.isfinite(values).all() and np.ptp(values):
            votes += (values - values.min()) / np.ptp(values)
    best = int(votes.argmax())
    return [dataclasses.replace(row, suggested=n == best) for n, row in enumerate(rows)]
