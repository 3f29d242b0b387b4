"""Each topic's mean share in each group of documents, with an interval, and where it peaks."""

import dataclasses

import numpy as np

from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.threads import spans
from jetools.topic_trends._passes import add_shares
from jetools.topic_trends.groups import LEFT_OUT
from jetools.topic_trends.rows import FEW_DOCUMENTS
from jetools.topic_trends.store import DocumentStore

# The level of every test, and the normal quantile that gives an interval of that level.
SIGNIFICANCE, NORMAL_QUANTILE = 0.05, 1.959964
# Enough that an interval's ends move by about 2% of its width between seeds.
RESAMPLES = 2000
# A larger group's documents are pooled at random into so many units, which are resampled. Their
# variance is then known to 9%, and the time and memory no longer grow with the corpus.
MOST_UNITS = 256
# Plain resampling gives too short an interval where a small group has few or no documents about a
# topic. So each end counts an extreme document on its side with this weight. For shares of 0 and 1,
# a weight of 1 would give the cautious interval of Clopper and Pearson, and a half gives Jeffreys'.
EXTREME_WEIGHT = 0.5
# That document is the corpus's most extreme for at most so many words, and the group's own for the
# rest of its length. Long documents that never touch a topic thus rule out a large share of it.
EXTREME_WORDS = 1000
# Bounds the pooled sums and the resampled means that are held at once.
CELLS_AT_ONCE = 1 << 21
SHARES_BYTES = 4 * 8 * CELLS_AT_ONCE
NO_PEAK = -1


@dataclasses.dataclass(frozen=True)
class GroupShares:
    """Rows are groups. Columns are the shown topics, and then the text that no topic explains."""

    documents: Counts
    means: Doubles
    lows: Doubles
    highs: Doubles
    variances: Doubles

    def peaks(self) -> Counts:
        """For each column, the highest group that stands out from the rest, or else NO_PEAK.

        Chernoff's bound on the chance of a gap also holds for a rare topic in a small group, where
        a normal approximation does not. It is corrected for all groups and columns.
        """
        sizes, means = self.documents[:, None], np.clip(self.means, 1e-9, 1 - 1e-9)
        total, others = sizes.sum(), sizes.sum() - sizes
        mean = (sizes * means).sum(axis=0) / total
        variance = (sizes * (self.variances + np.square(means - mean))).sum(axis=0) / total
        rest = np.clip((total * mean - sizes * means) / np.maximum(others, 1), 1e-9, 1 - 1e-9)
        # Shares between 0 and 1 vary less than coins do, so each is worth several tosses.
        spread = np.maximum(variance / (mean * (1 - mean)), self.variances / (means * (1 - means)))
        surprise = (sizes * _divergence(means, mean) + others * _divergence(rest, mean)) / (
            spread + 1e-6
        )
        clear = (means > rest) & (surprise > np.log(means.size / SIGNIFICANCE))
        clear &= (sizes >= FEW_DOCUMENTS) & (others >= FEW_DOCUMENTS)
        return np.where(clear.any(axis=0), (means * clear).argmax(axis=0), NO_PEAK)


def group_shares(store: DocumentStore, of_document: Counts, group_count: int) -> GroupShares:
    """Each document counts once, however long it is. Every group must have a document.

    For a group of under FEW_DOCUMENTS, the interval lies within its own documents' shares.
    """
    random = np.random.default_rng(0)
    kept = of_document != LEFT_OUT
    sizes = np.bincount(of_document[kept], minlength=group_count)
    lengths = np.bincount(of_document[kept], store.lengths[kept], group_count) / sizes
    reaches = np.minimum(EXTREME_WORDS / lengths, 1)[:, None] * (sizes >= FEW_DOCUMENTS)[:, None]
    firsts = np.concatenate([[0], np.cumsum(np.minimum(sizes, MOST_UNITS))])
    units = _units(of_document, firsts, random)
    unit_sizes = np.bincount(units[units != LEFT_OUT], minlength=firsts[-1])
    weights = random.exponential(size=(RESAMPLES, MOST_UNITS))
    extra = random.gamma(EXTREME_WEIGHT, size=(RESAMPLES, 1))
    results = np.empty((4, group_count, store.columns))
    for columns in spans(store.columns, max(CELLS_AT_ONCE // max(firsts[-1], RESAMPLES), 1)):
        sums = np.zeros((firsts[-1], columns.stop - columns.start))
        lowest, highest, squares = moments = np.zeros((3, group_count, sums.shape[1]))
        lowest[:] = np.inf
        for documents, shares in store.shares():
            add_shares(shares[:, columns], of_document[documents], units[documents], sums, moments)
        lowest += reaches * (store.lowest[columns] - lowest)
        highest += reaches * (store.highest[columns] - highest)
        for group in range(group_count):
            rows, extremes = (
                slice(firsts[group], firsts[group + 1]),
                (lowest[group], highest[group]),
            )
            results[:3, group, columns] = _interval(
                sums[rows], unit_sizes[rows], extremes, weights, extra
            )
        results[3, :, columns] = np.maximum(
            squares / sizes[:, None] - results[0, :, columns] ** 2, 0
        )
    return GroupShares(sizes, *results)


def _divergence(share: Doubles, expected: Doubles) -> Doubles:
    """Of Kullback and Leibler, between two coins."""
    rest = (1 - share) * np.log((1 - share) / (1 - expected))
    return np.asarray(share * np.log(share / expected) + rest)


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
    tail = round(RESAMPLES * SIGNIFICANCE / 2)
    low, high = (
        np.partition((totals + extra * extreme) / mass, rank, axis=0)[rank]
        for extreme, rank in zip(extremes, (tail - 1, RESAMPLES - tail), strict=True)
    )
    return mean, np.minimum(low, mean), np.maximum(high, mean)
