"""Two measures of a topic that need no labels: coherence and exclusivity."""

import numpy as np

from jetools.runtime.arrays import Counts, Doubles
from jetools.runtime.threads import spans as slices
from jetools.ste.core.spans import Spans
from jetools.ste.model import SteModel
from jetools.topic_analysis.topic_model import TopicModel

# Both measures are of so many top words, as is usual (Lau et al. 2014; Roberts et al. 2014).
MEASURED_WORDS = 10
# Bounds the table of top words by passages.
CELLS_AT_ONCE = 1 << 19


def coherence(model: SteModel) -> Doubles:
    """Each topic's `mean_npmi` in the training text; NaN for a model that did not store it."""
    stored = model.cooccurrences
    if stored is None:
        return np.full(model.topic_count, np.nan)
    return mean_npmi(stored.counts, stored.passages)


def stored_coherence(view: TopicModel) -> Doubles:
    """Each shown topic's `coherence`. A merged one has other top words, and gets NaN."""
    merged = [len(members) > 1 for members in view.members.values()]
    return np.where(merged, np.nan, coherence(view.ste)[view.topics])


class CoherenceCounter:
    """Counts the shown topics' top words in the passages of any corpus."""

    def __init__(self, view: TopicModel) -> None:
        self._model = view.ste
        words = np.full((len(view), MEASURED_WORDS), -1)
        for row, top in zip(words, view.top_words(MEASURED_WORDS), strict=True):
            row[: len(top)] = top
        distinct, rows = np.unique(words, return_inverse=True)
        self._rows, self._distinct = rows.reshape(words.shape), len(distinct)
        self._row_of = np.full(len(view.vocabulary), -1)
        self._row_of[distinct[distinct >= 0]] = np.flatnonzero(distinct >= 0)
        self._counts, self._passages = np.zeros((*words.shape, MEASURED_WORDS), np.int64), 0

    def add(self, documents: Spans) -> None:
        passages, _ = documents.passages(self._model.settings.split_docs or 0)
        passages = passages[np.flatnonzero(passages.lengths)]
        self._passages += len(passages)
        for part in slices(len(passages), CELLS_AT_ONCE // self._rows.size + 1):
            bags = passages[part].bags(len(self._row_of))
            rows = self._row_of[bags.words]
            present = np.zeros((self._distinct, part.stop - part.start), np.float32)
            present[rows[rows >= 0], bags.owners[rows >= 0]] = 1
            tops = present[self._rows]
            self._counts += (tops @ tops.transpose(0, 2, 1)).astype(np.int64)

    def coherence(self) -> Doubles:
        return mean_npmi(self._counts, self._passages)


def mean_npmi(counts: Counts, passages: int) -> Doubles:
    """For each topic, the mean NPMI of the pairs of its words; NaN if under two of them occur.

    `counts[z, i, j]` is the number of passages that hold both word i and word j of topic z. A pair
    that never meets scores -1, the limit of NPMI, and one that fills every passage scores 1.
    """
    first, second = np.triu_indices(counts.shape[1], 1)
    chances = counts / max(passages, 1)
    joint = chances[:, first, second]
    by_chance = chances[:, first, first] * chances[:, second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(joint / by_chance) / -np.log(joint)
        npmi = np.select([joint == 0, joint == 1], [-1, 1], npmi)
        return np.asarray((npmi * (by_chance > 0)).sum(axis=1) / (by_chance > 0).sum(axis=1))


def exclusivity(model: SteModel | TopicModel) -> Doubles:
    """For each topic z, the mean over its top words of p(w|z) / (the sum of p(w|z') over all z').

    That is 1 / K for words that all topics use alike, and 1 for words that no other topic uses
    (Bischof and Airoldi 2012).
    """
    view = model if isinstance(model, TopicModel) else TopicModel(model)
    usage = view.usage
    rates = usage.counts / usage.topic_totals[usage.pairs.topics]
    parts = rates / np.bincount(usage.pairs.words, rates)[usage.pairs.words]
    tops = view.top_entries(MEASURED_WORDS)
    return np.array([parts[entries].mean() if len(entries) else np.nan for entries in tops])
