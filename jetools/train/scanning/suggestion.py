"""Finds a number of topics worth taking, whatever numbers a scan was asked to measure.

The sample is cut into many small clusters, which are then joined two at a time. At each rung of a
fixed ladder of numbers, the clusters serve as topics, and the first half of each held-out passage
predicts its second half. The suggestion is the rung beyond which that improves much more slowly.
"""

import dataclasses
import math

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import WordUsage
from jetools.ste.inference.table_fold_in import TableFoldIn
from jetools.ste.settings import SteSettings
from jetools.ste.training.clustering import best_clusters
from jetools.ste.training.summaries import Summarizer
from jetools.train.scanning.holding import HELD_SHARE, HeldOut

# Each rung is about a fifth above the last.
LADDER = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 25, 30, 35, 42, 50, 60, 70, 85, 100, 120, 150)
# The small clusters outnumber the top rung, and have at least so many passages on average.
SMALL_CLUSTERS, FEWEST_PASSAGES = 192, 8
# Only so many of the commonest words are predicted, which bounds the table of words by clusters.
PREDICTED_WORDS, MOST_CELLS = 1 << 14, 1 << 22
# A prediction is blended with the corpus's frequencies, by whichever of these weights does best.
BLENDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85)
# More topics are worth taking while doubling them gains at least this part of what the earlier
# doublings gained on average. That is where gain / log(topics) ** WORTHWHILE is highest.
WORTHWHILE = 0.25
# Subjects may come in families, which give an early bend. A bend that has under this part of the
# best rung's gain is passed over for that rung. In planted corpora, families have up to 0.91 of it,
# and the subjects themselves 0.95 or more.
ENOUGH = 0.93
# The held-out documents fall in so many groups, which are resampled so many times.
GROUPS, RESAMPLES = 64, 400
# The number is settled if nine resamples in ten find a gain, and choose within this factor of it.
SETTLED_FACTOR = 2
ENTRIES_AT_ONCE = 4096


@dataclasses.dataclass(frozen=True)
class Suggestion:
    """`topics` is None if the data do not settle the number. `verdict` says so in a sentence."""

    topics: int | None
    verdict: str


def small_cluster_count(passages: int) -> int:
    return max(min(SMALL_CLUSTERS, passages // FEWEST_PASSAGES), 1)


def suggest(
    summarizer: Summarizer, rows: Floats, held: HeldOut, settings: SteSettings
) -> Suggestion:
    """Clusters the summarizer's sample into `settings.topics`, by the words' vectors in `rows`."""
    ladder = [count for count in LADDER if count <= settings.topics]
    if len(ladder) < 2 or len(np.unique(held.lots)) < 10:
        return _unsettled("there are too few documents to hold any out")
    sample = summarizer.shared_sample()
    labels = best_clusters(summarizer, sample, rows, settings)
    joined = _join(summarizer.points(sample.documents, rows), labels, settings.topics)
    completion = Completion(summarizer.sample_usage(labels), summarizer.counts.idf, held)
    gains = parallel_map(completion.gains, (joined[count] for count in ladder), summarizer.threads)
    return _choose(np.array(ladder), np.array(list(gains)))


def _join(points: Floats, labels: Counts, count: int) -> dict[int, Counts]:
    """Ward's method. For each number of topics, the topic that each of the clusters is in."""
    sums = np.zeros((count, points.shape[1]), np.float32)
    sum_rows(sums, labels, points, np.arange(len(points)), np.ones(len(points)))
    sizes, topics = np.bincount(labels, minlength=count) + 1e-6, np.arange(count)
    joined = {count: topics}
    while len(sizes) > 2:
        means = sums / sizes[:, None]
        squares = np.square(means).sum(axis=1)
        costs = (squares + squares[:, None] - 2 * means @ means.T) / (
            1 / sizes + 1 / sizes[:, None]
        )
        np.fill_diagonal(costs, np.inf)
        first, second = sorted(np.unravel_index(costs.argmin(), costs.shape))
        sums[first] += sums[second]
        sizes[first] += sizes[second]
        sums, sizes = np.delete(sums, second, axis=0), np.delete(sizes, second)
        topics = joined[len(sizes)] = np.where(topics == second, first, topics - (topics > second))
    return joined


class Completion:
    """Predicts the second halves of the `held` passages from the clusters' `usage` of words."""

    def __init__(self, usage: WordUsage, idf: Floats, held: HeldOut) -> None:
        count = usage.pairs.topic_count
        most = min(PREDICTED_WORDS, MOST_CELLS // count)
        words = np.argsort(-usage.word_totals, kind="stable")[:most]
        words = words[usage.word_totals[words] > 0]
        ranks = np.full(len(usage.word_totals), -1)
        ranks[words] = np.arange(len(words))
        known = (rows := ranks[usage.pairs.words]) >= 0
        self._table = np.zeros((len(words), count), np.float32)
        self._table[rows[known], usage.pairs.topics[known]] = usage.counts[known]
        self._frequencies = self._table.sum(axis=1) / self._table.sum()
        self._idf = idf[words]

        passages = held.passages
        ids = ranks[passages.ids]
        earlier = np.concatenate([[0], np.cumsum(ids >= 0)])
        ids, starts, ends = ids[ids >= 0], earlier[passages.starts], earlier[passages.ends]
        self._firsts = Spans(ids.astype(np.uint32), starts, (starts + ends) // 2)
        self._seconds = Spans(self._firsts.ids, self._firsts.ends, ends).bags(len(words))
        self._groups = (held.lots / HELD_SHARE * 1e6).astype(np.int64)[
            self._seconds.owners
        ] % GROUPS

    def gain_per_word(self) -> float:
        """In nats, with each cluster as a topic. NaN if nothing is held out."""
        words = float(self._seconds.counts.sum())
        return self.gains(np.arange(self._table.shape[1])).sum() / words if words else math.nan

    def gains(self, topics: Counts) -> Doubles:
        """By how many nats these topics of the clusters beat plain frequencies, in each group."""
        table = self._table @ np.eye(topics.max() + 1, dtype=np.float32)[topics]
        usage, bags = (
            WordUsage.from_tables([table.astype(np.float64)], table.shape[1]),
            self._seconds,
        )
        mixtures = TableFoldIn(usage, self._idf).mixtures(self._firsts)
        table /= np.maximum(table.sum(axis=0), 1e-9) * self._frequencies[:, None]
        lifts = np.empty(len(bags.words), np.float32)
        for part in spans(len(lifts), ENTRIES_AT_ONCE):
            lifts[part] = np.einsum(
                "ik,ik->i", table[bags.words[part]], mixtures[bags.owners[part]]
            )
        gains = (bags.counts * np.log(blend + (1 - blend) * lifts) for blend in BLENDS)
        return np.asarray(np.bincount(self._groups, max(gains, key=np.sum), GROUPS), np.float64)


def _choose(ladder: Counts, gains: AnyArray) -> Suggestion:
    """`gains` has a row for each rung, and a column for each group of held-out documents."""
    worth = gains / np.log(ladder)[:, None] ** WORTHWHILE
    if gains[worth.sum(axis=1).argmax()].sum() < ENOUGH * gains.sum(axis=1).max():
        worth = gains
    best = int(worth.sum(axis=1).argmax())
    draws = np.random.default_rng(0).multinomial(GROUPS, np.full(GROUPS, 1 / GROUPS), RESAMPLES)
    resampled, topics = draws @ worth.T, int(ladder[best])
    low, high = np.quantile(ladder[resampled.argmax(axis=1)], [0.05, 0.95], method="nearest")
    if (resampled[:, best] <= 0).any():
        return _unsettled("topics predict held-out text no better than the words' frequencies do")
    if best >= len(ladder) - 2:
        return _unsettled(f"held-out text is still predicted better at {ladder[-2]} topics")
    if high > SETTLED_FACTOR * topics or topics > SETTLED_FACTOR * low:
        return _unsettled(f"anything from {low} to {high} suits the held-out text")
    spread = f" (resampling the held-out text gives {low} to {high})" if low < high else ""
    return Suggestion(topics, f"suggested: --topics {topics}{spread}")


def _unsettled(reason: str) -> Suggestion:
    return Suggestion(None, f"the data do not settle the number of topics: {reason}")
