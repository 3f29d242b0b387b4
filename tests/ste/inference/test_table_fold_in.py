import numpy as np
import pytest

from jetools.ste.core.spans import Spans
from jetools.ste.core.usage import SMALLEST_INFORMATION, WordUsage
from jetools.ste.inference import table_fold_in as constants
from jetools.ste.inference.table_fold_in import TableFoldIn

WORDS = 600


def random_table(topics, random):
    table = random.gamma(0.1, 200, (WORDS, topics)) * (random.random((WORDS, 1)) < 0.97)
    usage = WordUsage.from_tables([table], topics)
    table = np.zeros_like(table)
    table[usage.pairs.words, usage.pairs.topics] = usage.counts
    return table, usage, random.uniform(0.5, 5, WORDS).astype(np.float32)


def twin(table, idf, ids, explained):
    """One passage's shares, in dense float64."""
    words, uses = np.unique(ids, return_counts=True)
    corpus, profiles = table.sum(axis=0) / table.sum(), table * idf[:, None]
    posteriors = table[words] + constants.SMOOTHING * corpus
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    information = (posteriors * np.log(posteriors / corpus)).sum(axis=1)
    weights = uses * np.sqrt(np.maximum(information, SMALLEST_INFORMATION))
    tf_idf = (1 + np.log(uses)) * idf[words]
    cosines = tf_idf @ profiles[words] / np.linalg.norm(tf_idf) / np.linalg.norm(profiles, axis=0)
    topics = np.argsort(-cosines, kind="stable")[:32]
    lifts = (posteriors / corpus)[:, topics]
    logs = constants.SHARPNESS * cosines[topics] + constants.TEMPERING * weights @ np.log(lifts)
    prior = np.exp(logs - np.logaddexp.reduce(logs))

    def fit(shares, lifts, prior):
        for _ in range(constants.ITERATIONS):
            shares = shares * (weights / (lifts @ shares) @ lifts) + prior
            shares /= shares.sum()
        return shares

    shares = fit((prior + 1 / len(topics)) / 2, lifts, constants.PRIOR_WORDS * prior)
    if explained:
        mixed = (lifts @ shares)[:, None]
        evidence = uses @ np.log(mixed / (mixed + shares * (1 - lifts)))
        kept = evidence > np.log(0.5 / corpus[topics])
        lifts = np.column_stack([lifts[:, kept], np.ones(len(words))])
        topics, shares = topics[kept], fit(np.r_[shares[kept], shares[~kept].sum()], lifts, 0)[:-1]
    return np.bincount(topics, shares, table.shape[1])


@pytest.mark.parametrize("topics", [1, 7, 32, 90])
def test_shares_match_the_twin(build, topics):
    random = np.random.default_rng(topics)
    table, usage, idf = random_table(topics, random)
    fold_in, lengths = TableFoldIn(usage, idf), np.array([2, 6, 16, 17, 100, 512])
    texts = []
    for length in lengths:
        chances = table[:, random.integers(topics, size=2)].sum(axis=1) + 1
        texts.append(random.choice(WORDS, length, p=chances / chances.sum()))
    spans = Spans.end_to_end(np.concatenate(texts).astype(np.uint32), lengths)
    for explained, found in enumerate([fold_in.mixtures(spans), fold_in.explained(spans)]):
        expected = [twin(table, idf, ids, explained) for ids in texts]
        np.testing.assert_allclose(found, expected, atol=2e-4)


def test_a_document_is_the_mean_of_its_passages_and_an_empty_one_is_unassigned():
    random = np.random.default_rng(0)
    table, usage, idf = random_table(5, random)
    ids = random.integers(WORDS, size=25).astype(np.uint32)
    spans, fold_in = Spans.end_to_end(ids, np.array([25, 0])), TableFoldIn(usage, idf, 10)
    parts = [twin(table, idf, part, False) for part in np.split(ids, [8, 16])]
    expected = [np.average(parts, axis=0, weights=[8, 8, 9]), table.sum(axis=0) / table.sum()]
    np.testing.assert_allclose(fold_in.mixtures(spans), expected, atol=1e-4)
    assert not fold_in.explained(spans)[1].any()


def test_words_that_all_topics_use_are_unassigned():
    table = np.vstack([1000 * np.eye(4), np.random.default_rng(0).poisson(100, (20, 4))])
    fold_in = TableFoldIn(WordUsage.from_tables([table], 4), np.ones(24, np.float32))
    texts = [[2], [7], range(4, 24), [0] * 30 + [3] * 10]
    found = [fold_in.explained(Spans.whole(ids))[0] for ids in texts]
    expected = [[0, 0, 1, 0], [0] * 4, [0] * 4, [0.75, 0, 0, 0.25]]
    np.testing.assert_allclose(found, expected, atol=0.01)
