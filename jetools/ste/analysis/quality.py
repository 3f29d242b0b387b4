"""Two measures of a topic that need no labels: coherence and exclusivity."""

import numpy as np

from jetools.runtime.arrays import Counts, Doubles
from jetools.ste.analysis.view import TopicView
from jetools.ste.model import SteModel

# Both measures are of so many top words, as is usual (Lau et al. 2014; Roberts et al. 2014).
MEASURED_WORDS = 10


def coherence(model: SteModel) -> Doubles:
    """Each topic's `mean_npmi` in the training text; NaN for a model that did not store it."""
    stored = model.cooccurrences
    if stored is None:
        return np.full(model.topic_count, np.nan)
    return mean_npmi(stored.counts, stored.passages)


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


def exclusivity(model: SteModel | TopicView) -> Doubles:
    """For each topic z, the mean over its top words of p(w|z) / (the sum of p(w|z') over all z').

    That is 1 / K for words that all topics use alike, and 1 for words that no other topic uses
    (Bischof and Airoldi 2012).
    """
    view = model if isinstance(model, TopicView) else TopicView(model)
    usage = view.usage
    rates = usage.counts / usage.topic_totals[usage.pairs.topics]
    parts = rates / np.bincount(usage.pairs.words, rates)[usage.pairs.words]
    tops = view.top_entries(MEASURED_WORDS)
    return np.array([parts[entries].mean() if len(entries) else np.nan for entries in tops])
