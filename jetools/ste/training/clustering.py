"""The topics that a warm start begins with, from several clusterings of a sample."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, row_stride, unit_rows
from jetools.runtime.memory import release_freed_memory
from jetools.runtime.mpi import Ranks
from jetools.ste.core.parameters import sum_rows
from jetools.ste.core.spans import Spans
from jetools.ste.inference.table_fold_in import TableFoldIn
from jetools.ste.settings import SteSettings
from jetools.ste.training.consensus import consensus
from jetools.ste.training.kmeans import (
    Anchors,
    kmeans_restarts,
    nearest_centroids,
    spherical_kmeans,
)
from jetools.ste.training.summaries import SharedSample, Summarizer
from jetools.ste.training.term_matrix import MAX_TERMS, TermMatrix, centred_directions
from jetools.vectors.top_k import top_k

# Given some documents and their numbers, a row of K weights for each. Many threads call it at once.
FirstMixtures = Callable[[Spans, Counts], Floats]
# A padded unit row for each document, from knowledge outside the corpus; None if that is no help.
PointsOf = Callable[[Spans], Floats | None]

# With more topics there is one start and no naive Bayes, as their cost grows with K squared.
MOST_COMPARED_TOPICS = 256
# Latent semantic analysis keeps two directions for each topic, within these bounds.
LATENT_RANKS = 48, 128
# Rounds of naive Bayes. Few documents move after the first ones.
REASSIGNMENTS = 4
# The consensus of all restarts is taken if it keeps this part of the best clustering's score. It
# loses one or two percent, unless one view is so much better that the others only mislead.
CONSENSUS_SCORE = 0.96
# Each of a text's n passages weighs n to minus this power. They resemble one another, so at full
# weight one long table or encoded file would win a topic.
SIBLING_DISCOUNT = 0.5
# A sampled document's own cluster starts with so many times the share of any other topic.
LEAD = 2.0
# A seeded topic holds on to its best documents, up to this part of an even share of the sample.
SEEDED_SHARE = 0.25


def clustering_bytes(settings: SteSettings, documents: int, words: int) -> int:
    """For clustering so many `documents`: a few copies of their points and of their latent view."""
    row, latent = 4 * row_stride(settings.dim), 4 * row_stride(_latent_rank(settings.topics) + 8)
    if settings.starts == 1 or not 1 < settings.topics <= MOST_COMPARED_TOPICS:
        return 2 * documents * row
    return 3 * documents * row + 4 * (documents + min(words, MAX_TERMS)) * latent


def _latent_rank(topics: int) -> int:
    return int(np.clip(2 * topics, *LATENT_RANKS))


def clustered_topics(
    summarizer: Summarizer,
    rows: Floats,
    settings: SteSettings,
    seeds: Sequence[Ids],
    points_of: PointsOf | None = None,
) -> FirstMixtures:
    """`rows` has a vector for each word, and `seeds` the words of the first topics.

    A document's first mixture is what inference would give it, from the words of the clusters.
    """
    sample = summarizer.shared_sample()
    documents = _with_seed_documents(sample.documents, seeds)
    if points_of is None or (points := points_of(documents)) is None:
        labels = best_clusters(summarizer, sample, rows, settings, seeds)[sample.own]
    else:
        held = _held_topics(documents, seeds, len(rows), settings.topics)
        labels = _clusters_of_points(summarizer, points, held, len(seeds), settings)[sample.own]
    release_freed_memory()
    fold_in = TableFoldIn(summarizer.sample_usage(labels), summarizer.counts.idf)

    def first_mixtures(spans: Spans, numbers: Counts) -> Floats:
        odds = fold_in.mixtures(spans)
        places = np.searchsorted(sample.numbers, numbers).clip(max=len(sample.numbers) - 1)
        sampled = np.flatnonzero(sample.numbers[places] == numbers)
        own = labels[places[sampled]]
        top, odds[sampled, own] = odds[sampled, own], 0
        odds[sampled, own] = np.maximum(top, LEAD * odds[sampled].max(axis=1))
        return odds

    return first_mixtures


def best_clusters(
    summarizer: Summarizer,
    sample: SharedSample,
    rows: Floats,
    settings: SteSettings,
    seeds: Sequence[Ids] = (),
) -> Counts:
    """A cluster for each document of `sample`: those that predict their words best.

    With several starts, the best one is then moved towards the consensus of all their restarts.
    """
    team, topics = summarizer.team, settings.topics
    documents = _with_seed_documents(sample.documents, seeds)
    votes = np.ones(len(documents), np.float32)
    votes[: len(sample.siblings)] = sample.siblings**-SIBLING_DISCOUNT
    matrix = TermMatrix(documents, votes, summarizer.counts, topics, summarizer.threads)
    points = summarizer.points(documents, rows)
    held = _held_topics(documents, seeds, len(rows), topics)
    # Short documents weigh less, so that many stubs from one template do not get a topic.
    weights = votes * np.minimum(documents.lengths, documents.lengths.mean())

    threads, is_compared = summarizer.threads, topics <= MOST_COMPARED_TOPICS
    starts = (settings.starts or 1) if is_compared else 1

    def nearest(view: Floats, centroids: Floats) -> Counts:
        return np.where(held >= 0, held, nearest_centroids(view, centroids, threads)[0])

    def reassigned(labels: Counts, rounds: int) -> Counts:
        for _ in range(rounds):
            moved = np.where(held >= 0, held, matrix.reassigned(labels))
            # A topic that would lose all of its documents keeps them.
            labels = np.where(np.isin(labels, moved), moved, labels)
        return labels

    def run(start: int) -> tuple[int, list[tuple[float, Counts]], list[AnyArray]]:
        """The start, its candidates with their scores, and the clusterings for the consensus."""
        random = np.random.default_rng([settings.seed, start])
        view = _view(start, points, matrix, topics, random)
        anchors = Anchors(_centroids(view, weights, held, len(seeds)), fixed=False)
        seed = int(random.integers(1 << 62))
        found = kmeans_restarts(view, weights, topics, seed, threads, Ranks(), anchors)
        best = nearest(view, found[0])
        candidates = [best, reassigned(best, REASSIGNMENTS)] if is_compared else [best]
        voters = (reassigned(nearest(view, one), 2) for one in found if starts > 1)
        scored = [(matrix.score(labels), labels) for labels in candidates]
        return start, scored, [labels.astype(np.uint8) for labels in voters]

    runs = sorted(itertools.chain(*team.gather(list(map(run, team.share(starts))))))
    score, labels = max((pair for _, scored, _ in runs for pair in scored), key=lambda p: p[0])
    if voters := [labels for _, _, voters in runs for labels in voters]:
        agreed = np.where(held >= 0, held, consensus(voters, weights, labels, topics, threads))
        labels = agreed if matrix.score(agreed) >= CONSENSUS_SCORE * score else labels
    return labels[: len(sample.documents)]


def _view(
    start: int, points: Floats, matrix: TermMatrix, topics: int, random: np.random.Generator
) -> Floats:
    """The starts take turns with three views: the mean vectors, alone or beside the very words.

    Short texts need the words, since skip-gram learns little from their few pairs.
    """
    if start % 3 == 0:
        return points
    if start % 3 == 1:
        words = matrix.latent_semantics(_latent_rank(topics), random)
    else:
        words = matrix.correspondences(min(topics, LATENT_RANKS[1]), random)
    return unit_rows(np.hstack([points, centred_directions(words)]))


def _centroids(points: Floats, weights: AnyArray, labels: Counts, count: int) -> Floats:
    """A label of -1 belongs to none."""
    sums, members = np.zeros((count, points.shape[1]), np.float32), np.flatnonzero(labels >= 0)
    sum_rows(sums, labels[members], points, members, weights[members])
    return unit_rows(sums)


def _clusters_of_points(
    summarizer: Summarizer, points: Floats, held: Counts, seeded: int, settings: SteSettings
) -> Counts:
    """Plain k-means. Judged by the words that they predict, these clusters would seem worse."""
    weights, threads = np.ones(len(points), np.float32), summarizer.threads
    anchors = Anchors(_centroids(points, weights, held, seeded), fixed=False)
    found = spherical_kmeans(
        points, weights, settings.topics, settings.seed, threads, summarizer.team, anchors
    )
    return np.where(held >= 0, held, nearest_centroids(points, found, threads)[0])


def _with_seed_documents(documents: Spans, seeds: Sequence[Ids]) -> Spans:
    """Each list of seed words as one more document, so that no seeded topic is empty."""
    if not seeds:
        return documents
    lengths = np.concatenate([documents.lengths, [len(words) for words in seeds]])
    return Spans.end_to_end(np.concatenate([documents.ids, *seeds]), lengths)


def _held_topics(documents: Spans, seeds: Sequence[Ids], size: int, topics: int) -> Counts:
    """The seeded topic that each document must stay in, or -1.

    Those are the documents with the most seed words for their length, and more than of any other.
    """
    labels, best = np.full(len(documents), -1), np.zeros(len(documents))
    for topic, words in enumerate(seeds):
        hits = np.flatnonzero((np.bincount(words, minlength=size) > 0)[documents.ids])
        owners = np.searchsorted(documents.ends, hits, side="right")
        scores = np.bincount(owners, minlength=len(documents)) / np.sqrt(documents.lengths)
        labels[scores == best], labels[scores > best] = -1, topic
        best = np.maximum(best, scores)
    held, most = np.full(len(documents), -1), int(SEEDED_SHARE * len(documents) / topics) + 1
    for topic in range(len(seeds)):
        members = np.flatnonzero(labels == topic)
        held[members[top_k(best[members], most)]] = topic
    held[len(documents) - len(seeds) :] = np.arange(len(seeds))
    return held
