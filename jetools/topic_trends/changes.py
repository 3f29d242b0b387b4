"""Finds the words whose contexts differ between groups, and tests them by a wild bootstrap."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.vocabulary.function_words import function_words
from jetools.models import TopicModel
from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, row_stride
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map
from jetools.topic_trends.contexts import Contexts, word_counts
from jetools.topic_trends.shares import NORMAL_QUANTILE
from jetools.topic_trends.store import DocumentStore

# The words tried are those in the most documents.
MOST_WORDS = 3000
# A word's groups share so many sampled documents equally, so that a small group is not lost.
SAMPLED_DOCUMENTS = 256
# Of very many groups, the word's largest get a few documents each. This bounds the time.
FEWEST_IN_A_GROUP, MOST_GROUPS = 4, 96
MOST_DOCUMENTS = max(SAMPLED_DOCUMENTS, FEWEST_IN_A_GROUP * MOST_GROUPS)
# With fewer documents, there are too few different draws for any word to stand out.
FEWEST_DOCUMENTS = 10
# The smallest p is 1 / (this + 1).
DRAWS = 499
# What all words share is measured on at most so many, and only where a group has enough of them.
SHARING_WORDS, FEWEST_SHARING_WORDS = 500, 5
# A score is shrunk towards the usual one as if true scores had this deviation, so that a word with
# little evidence cannot lead the list by luck.
SCORE_DEVIATION = 0.15
# The least part of a word's mean contexts that is taken to be signal, and not sampling noise.
LEAST_SIGNAL = 0.05
# A change must exceed the usual one by this much. A common shift reaches each word a little
# differently, and with enough text what is left of it would be significant.
SMALLEST_CHANGE = 0.01


@dataclasses.dataclass(frozen=True)
class Changes:
    """For each word that was tried, from the most changed down. `places` index the words sought."""

    places: Counts
    scores: Doubles
    lows: Doubles
    highs: Doubles
    p_values: Doubles


def words_to_try(model: TopicModel, store: DocumentStore, of_document: Counts) -> Counts:
    """The commonest words, but for function words, numbers and punctuation.

    The contexts of those change with the subject, and they mean nothing new by it.
    """
    spellings = model.vocabulary.words
    skipped = function_words(spellings, model.vocabulary.counts)
    [frequencies] = word_counts(store, np.minimum(of_document, 0), np.arange(len(spellings)), True)
    common = np.flatnonzero(frequencies >= FEWEST_DOCUMENTS)
    common = common[np.argsort(-frequencies[common], kind="stable")][: 2 * MOST_WORDS]
    words = [
        word
        for word in common.tolist()
        if any(map(str.isalpha, spellings[word])) and spellings[word].lower() not in skipped
    ]
    return np.array(words[:MOST_WORDS], np.int64)


def sample_sizes(documents: NDArray[np.int32]) -> NDArray[np.int32]:
    """[group, word]: how many of the `documents` that have the word to sample."""
    ranks = np.argsort(np.argsort(-documents, axis=0, kind="stable"), axis=0)
    each = SAMPLED_DOCUMENTS // np.maximum((documents > 0).sum(axis=0), 1)
    sizes = np.minimum(documents, np.maximum(each, FEWEST_IN_A_GROUP)) * (ranks < MOST_GROUPS)
    return np.ascontiguousarray(sizes, np.int32)


def changes_memory(model: TopicModel, groups: int) -> tuple[int, int]:
    """The bytes for the common shift and all words' draws, and those for each thread."""
    row = 4 * row_stride(model.dim)
    fixed = 2 * SHARING_WORDS * min(groups, MOST_GROUPS) * row + 8 * MOST_WORDS * DRAWS
    return fixed + groups * row, 4 * MOST_DOCUMENTS * (row + 4 * MOST_DOCUMENTS + 2 * DRAWS)


def find_changes(contexts: Contexts, threads: int) -> Changes:
    """The size of each word's change, and whether it exceeds both chance and the usual word's.

    p is corrected for all the words tried, by the largest studentised statistic of each draw
    (Westfall and Young 1993).
    """
    shifts, count = _common_shifts(contexts), len(contexts.words)
    signs = np.random.default_rng(0).choice(
        np.array([-1, 1], np.float32), (2 * MOST_DOCUMENTS, DRAWS)
    )

    def test(word: int) -> tuple[Doubles, Doubles] | None:
        rows, groups = contexts.of_documents(word)
        return compare(rows - shifts[groups], groups, signs[word % MOST_DOCUMENTS :])

    places, measures, maxima = [], [], np.full(DRAWS, -np.inf)
    with Progress("comparing", count, "words") as progress:
        for place, found in enumerate(parallel_map(test, range(count), threads)):
            progress.advance(1)
            if found is not None:
                places.append(place)
                measures.append(found[0])
                np.maximum(maxima, found[1], out=maxima)
    sizes, errors, deviations, skews, signals = np.reshape(measures, (-1, 5)).T
    usual = 0.0
    if len(sizes) >= FEWEST_SHARING_WORDS:
        usual = max(float(np.median(sizes) / np.median(signals)), 0)
    excess = sizes - usual * signals
    observed = _as_normal((excess - SMALLEST_CHANGE) / deviations, skews)
    # Rounding must not make a draw that equals the real signs seem weaker.
    p_values = (DRAWS + 1 - np.searchsorted(np.sort(maxima), observed - 1e-4)) / (DRAWS + 1)
    scores = usual + excess * signals / (signals**2 + (deviations / SCORE_DEVIATION) ** 2)
    lows = np.minimum((sizes - NORMAL_QUANTILE * errors) / signals, scores)
    highs = np.maximum((sizes + NORMAL_QUANTILE * errors) / signals, scores)
    order = np.argsort(-scores, kind="stable")
    scores, lows, highs = np.clip([scores, lows, highs], 0, 2)[:, order]
    return Changes(np.array(places, np.int64)[order], scores, lows, highs, p_values[order])


def compare(rows: Floats, groups: Counts, signs: Floats) -> tuple[Doubles, Doubles] | None:
    """Measures how the mean of the `rows` differs between their ascending `groups`.

    The size is the squared distance between two groups' means, over the sum of their squared
    lengths. The distance pairs no row with itself, so a group with few or noisy rows does not seem
    different (Chen and Qin 2010). The lengths do hold noise, so it is the size over their part of
    signal that estimates 1 less the cosine of the true means.

    Returns:
        The size, its standard error, its deviation and skewness by chance, and the part of signal;
        and then the size's normal score under each column of `signs`. Flipping a row's sign keeps
        it in its group, with its own noise, which shuffling would not. None for too few rows.
    """
    paired = np.bincount(groups)[groups] > 1
    _, firsts, groups, sizes = np.unique(groups[paired], True, True, True)
    if (count := len(groups)) < FEWEST_DOCUMENTS or len(sizes) < 2:
        return None
    rows = rows[paired]
    scale = (count - sizes) / sizes @ np.square(np.add.reduceat(rows, firsts)).sum(axis=1) + 1e-30
    rows -= rows.mean(axis=0)
    apart = count / sizes @ np.square(np.add.reduceat(rows, firsts)).sum(axis=1) / scale
    terms = rows @ rows.T
    within = ((count - sizes) / (sizes - 1)).astype(np.float32)[groups]
    terms *= np.where(groups[:, None] == groups, within, np.float32(-1))
    np.fill_diagonal(terms, 0)
    deviation = np.sqrt(2 * np.vdot(terms, terms))
    if deviation <= 1e-7 * scale:
        return None
    terms /= deviation
    skew = 8 * np.vdot(terms @ terms.T, terms)
    draws = np.einsum("id,id->d", terms @ signs[:count], signs[:count])
    totals, unit = terms.sum(axis=1, dtype=np.float64), deviation / scale
    error = 2 * np.linalg.norm(totals - (np.bincount(groups, totals) / sizes)[groups])
    size = totals.sum() * unit
    signal = max(1 - (apart - size), LEAST_SIGNAL)
    return np.array([size, error * unit, unit, skew, signal]), _as_normal(draws, skew)


def _as_normal(standardised: AnyArray, skews: AnyArray) -> Doubles:
    """Wilson and Hilferty's cube root, so that no word's long tail sets the bar for all."""
    skews = np.maximum(skews, 0.01, dtype=np.float64)
    return np.asarray(6 / skews * (np.cbrt(1 + standardised * skews / 2) - 1) + skews / 6)


def _common_shifts(contexts: Contexts) -> Floats:
    """For each group, the median over words of how far their contexts lie from their own mean."""
    shifts = np.zeros((len(contexts.sizes), contexts.space.rows.shape[1]), np.float32)
    cells: list[tuple[Counts, Counts, Doubles, AnyArray]] = []
    for word in range(min(len(contexts.words), SHARING_WORDS)):
        rows, groups = contexts.of_documents(word)
        groups, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
        if len(groups) > 1:
            means = np.add.reduceat(rows, firsts) / sizes[:, None].astype(np.float32)
            cells.append((np.full(len(groups), len(cells)), groups, sizes / len(rows), means))
    if not cells:
        return shifts
    words, groups, weights, means = map(np.concatenate, zip(*cells, strict=True))
    firsts = np.searchsorted(words, np.arange(len(cells)))
    # Words differ in which groups have them, so their means and the shifts are fitted in turn.
    for _ in range(4):
        centres = np.add.reduceat((means - shifts[groups]) * weights[:, None], firsts)
        for group in np.flatnonzero(np.bincount(groups) >= FEWEST_SHARING_WORDS):
            own = groups == group
            shifts[group] = np.median(means[own] - centres[words[own]], axis=0)
    return shifts
