"""A word's senses: its topics, with those in which it means the same taken together."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.threads import spans
from jetools.ste.model import MIN_SENSE_SHARE, SteModel
from jetools.ste.settings import SteSettings

# A word's own vectors do not tell a second meaning from a change of topic; its company does. That
# is the centred mean of its nearest frequent words. A topic founds a sense if its company's cosine
# with that of every earlier founder is under SAME_MEANING.
FREQUENT_WORDS = 30_000
NEAREST_COMPARED = 10
SAME_MEANING = 0.6
GROUP_COLUMNS = 24
PAIRS_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class Sense:
    """`topics` are by falling share; `share` is the part of the word's uses."""

    topics: list[int]
    share: float
    vector: Floats


def topics_share_a_space(settings: SteSettings) -> bool:
    """Untied, from a random start, STE-Same trains each topic's vectors apart."""
    return settings.tied or settings.init == "warm" or settings.same_topic_chance < 1


def word_senses(model: SteModel, word: int) -> list[Sense]:
    """By falling share. Topics in which the word hardly occurs are left out."""
    return next(senses_of_words(model, np.array([word])))


def senses_of_words(model: SteModel, words: Counts) -> Iterator[list[Sense]]:
    """`word_senses` of each, at a fraction of the cost."""
    landmarks = unit_rows(model.word_vectors()[:FREQUENT_WORDS])
    centre = landmarks.mean(axis=0)
    for part in spans(len(words), PAIRS_AT_ONCE // min(model.topic_count, 16)):
        topics = [_used_topics(model, word) for word in words[part]]
        sizes = list(map(len, topics))
        pairs = np.repeat(words[part], sizes), np.concatenate(topics)
        vectors = model.senses(*pairs)
        nearest = _nearest_words(model, landmarks, vectors, *pairs)
        company = unit_rows(landmarks[nearest].mean(axis=1) - centre)
        for word, used, end in zip(words[part], topics, np.cumsum(sizes), strict=True):
            rows = slice(end - len(used), end)
            yield _merge(used, model.word_topics(word)[used], vectors[rows], company[rows])


def _used_topics(model: SteModel, word: int) -> Counts:
    shares = model.word_topics(word)
    counts = shares * model.usage.word_totals[word]
    used = (counts >= model.settings.min_sense_count) & (shares >= MIN_SENSE_SHARE)
    return np.argsort(-shares, kind="stable")[: max(used.sum(), 1)]


def _nearest_words(
    model: SteModel, landmarks: Floats, vectors: Floats, words: Counts, topics: Counts
) -> Counts:
    cosines = vectors @ landmarks.T
    if not topics_share_a_space(model.settings):
        frequent = np.arange(len(landmarks))
        for topic in np.unique(topics):
            own = unit_rows(model.senses(frequent, np.full_like(frequent, topic)))
            cosines[topics == topic] = vectors[topics == topic] @ own.T
    among = np.flatnonzero(words < len(landmarks))
    cosines[among, words[among]] = -np.inf
    count = min(NEAREST_COMPARED, len(landmarks) // 20 + 1)
    return _best_columns(cosines, count)


def _best_columns(scores: Floats, count: int) -> Counts:
    """As argpartition, but quicker: the best columns lie in the groups with the best maxima."""
    width = scores.shape[1] // GROUP_COLUMNS
    columns = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    if width > count:
        whole = GROUP_COLUMNS * width
        maxima = scores[:, :whole].reshape(-1, GROUP_COLUMNS, width).max(axis=1)
        groups = np.argpartition(maxima, -count)[:, -count:]
        columns = np.hstack(
            [*(groups + start for start in range(0, whole, width)), columns[:, whole:]]
        )
    best = np.argpartition(np.take_along_axis(scores, columns, 1), -count)[:, -count:]
    return np.take_along_axis(columns, best, 1)


def _merge(topics: Counts, shares: AnyArray, vectors: Floats, company: Floats) -> list[Sense]:
    likeness, founders = company @ company.T, [0]
    for place in range(1, len(topics)):
        if likeness[place, founders].max() < SAME_MEANING:
            founders.append(place)
    homes = likeness[:, founders].argmax(axis=1)
    homes[founders] = np.arange(len(founders))
    groups = [np.flatnonzero(homes == home) for home in range(len(founders))]
    totals = [shares[group].sum() for group in groups]
    senses = [
        Sense(
            topics[group].tolist(),
            float(total / sum(totals)),
            shares[group] @ vectors[group] / total,
        )
        for group, total in zip(groups, totals, strict=True)
    ]
    return sorted(senses, key=lambda sense: -sense.share)
