"""Two measures of a topic that need no labels: coherence and exclusivity."""

import threading

import numpy as np

from jetools.runtime.arrays import Counts, Doubles
from jetools.ste.core.spans import Spans
from jetools.ste.model import SteModel
from jetools.topic_analysis._meetings import count_meetings
from jetools.topic_analysis.topic_model import TopicModel

# Both measures are of so many top words, as is usual (Lau et al. 2014; Roberts et al. 2014).
MEASURED_WORDS = 10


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
    """Counts the shown topics' top words in the passages of any corpus. Threads may share one."""

    def __init__(self, view: TopicModel) -> None:
        self._passage_tokens = view.ste.settings.split_docs or 0
        self._shape = len(view), MEASURED_WORDS, MEASURED_WORDS
        self._first_slot = np.full(len(view.vocabulary), -1, np.int32)
        self._next_slot = np.full(len(view) * MEASURED_WORDS, -1, np.int32)
        for place, top in enumerate(view.top_words(MEASURED_WORDS)):
            slots = place * MEASURED_WORDS + np.arange(len(top))
            self._next_slot[slots], self._first_slot[top] = self._first_slot[top], slots
        self._counts, self._passages = np.zeros(self._shape, np.int64), 0
        self._lock = threading.Lock()

    def add(self, documents: Spans) -> None:
        passages, _ = documents.passages(self._passage_tokens)
        counts = np.zeros(self._shape, np.int64)
        scratch = np.zeros(len(counts), np.uint32), np.empty(len(counts), np.int32)
        count_meetings(passages, self._first_slot, self._next_slot, *scratch, counts)
        with self._lock:
            self._counts += counts
            self._passages += int(np.count_nonzero(passages.lengths))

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
