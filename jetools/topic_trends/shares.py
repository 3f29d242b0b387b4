"""Each topic's mean share in each group of documents, with an interval."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.threads import spans
from jetools.topic_trends.groups import LEFT_OUT
from jetools.topic_trends.store import DocumentStore

CONFIDENCE = 0.95
# Enough that an interval's ends move by about 2% of its width between seeds.
RESAMPLES = 2000
# A larger group's documents are pooled at random into so many units, which are resampled. Their
# variance is then known to 9%, and the time and memory no longer grow with the corpus.
MOST_UNITS = 256
# A small group may hold no document that is mostly about some topic, and plain resampling then
# gives far too short an interval. So each end counts the corpus's most extreme document on its side
# with this weight. A weight of 1 would give the cautious interval of Clopper and Pearson for shares
# of 0 and 1; a half keeps the stated coverage in simulations with a shorter one.
EXTREME_WEIGHT = 0.5
# Bounds the pooled sums and the resampled means that are held at once.
CELLS_AT_ONCE = 1 << 21
SHARES_BYTES = 4 * 8 * CELLS_AT_ONCE


@dataclasses.dataclass(frozen=True)
class GroupShares:
    """Rows are groups, and columns are shown topics."""

    documents: Counts
    means: Doubles
    lows: Doubles
    highs: Doubles


def group_shares(store: DocumentStore, of_document: Counts, group_count: int) -> GroupShares:
    """Each document counts once, however long it is. Every group must have a document."""
    random, topics = np.random.default_rng(0), store.topic_count
    sizes = np.bincount(of_document[of_document != LEFT_OUT], minlength=group_count)
    firsts = np.concatenate([[0], np.cumsum(np.minimum(sizes, MOST_UNITS))])
    units = _units(of_document, firsts, random)
    unit_sizes = np.bincount(units[units != LEFT_OUT], minlength=firsts[-1])
    weights = random.exponential(size=(RESAMPLES, MOST_UNITS))
    extra = random.gamma(EXTREME_WEIGHT, size=(RESAMPLES, 1))
    results = np.empty((3, group_count, topics))
    for columns in spans(topics, max(CELLS_AT_ONCE // max(firsts[-1], RESAMPLES), 1)):
        sums = np.zeros((firsts[-1], columns.stop - columns.start))
        for documents, shares in store.shares():
            kept = units[documents] != LEFT_OUT
            np.add.at(sums, units[documents][kept], shares[kept, columns])
        extremes = store.lowest[columns], store.highest[columns]
        for group in range(group_count):
            rows = slice(firsts[group], firsts[group + 1])
            results[:, group, columns] = _interval(
                sums[rows], unit_sizes[rows], extremes, weights, extra
            )
    return GroupShares(sizes, *results)


def _units(of_document: Counts, firsts: Counts, random: np.random.Generator) -> Counts:
    """Deals each group's documents in random order to its units, which start at `firsts`."""
    order = random.permutation(np.flatnonzero(of_document != LEFT_OUT))
    order = order[np.argsort(of_document[order], kind="stable")]
    groups, units = of_document[order], np.full(len(of_document), LEFT_OUT)
    units[order] = firsts[groups] + np.arange(len(order)) % np.diff(firsts)[groups]
    return units


def _interval(
    sums: Doubles,
    sizes: Counts,
    extremes: tuple[Doubles, Doubles],
    weights: Doubles,
    extra: Doubles,
) -> tuple[Doubles, Doubles, Doubles]:
    """The mean, and the percentiles of a Bayesian bootstrap (Rubin 1981) of the units."""
    weights, mean = weights[:, : len(sums)], sums.sum(axis=0) / sizes.sum()
    totals, mass = weights @ sums, (weights @ sizes)[:, None] + extra
    tail = round(RESAMPLES * (1 - CONFIDENCE) / 2)
    low, high = (
        np.partition((totals + extra * extreme) / mass, rank, axis=0)[rank]
        for extreme, rank in zip(extremes, (tail - 1, RESAMPLES - tail), strict=True)
    )
    return mean, np.minimum(low, mean), np.maximum(high, mean)
