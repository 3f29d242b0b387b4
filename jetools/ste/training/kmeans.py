"""Spherical k-means, for the topics that a warm start begins with."""

import dataclasses
import itertools

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats, unit_rows
from jetools.runtime.mpi import Ranks
from jetools.runtime.signals import abandon_if_stopping
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.parameters import sum_rows

# EM refines the topics afterwards, so k-means stops early: after so many iterations, or once the
# mean cosine of the points with their centroids gains less than this.
MAX_ITERATIONS, TOLERANCE = 30, 2e-5
# Restarts times clusters: one bad seed matters less among many clusters, and restarts cost more.
RESTART_BUDGET = 160
# Restarts use a sample of so many points for each cluster, and the best one goes on with all.
RESTART_POINTS_PER_CLUSTER = 500
# Centroids with a higher cosine are merged. Plain k-means would rather halve a large group of
# near copies than separate two small groups.
DUPLICATE_COSINE = 0.85
# Seeding takes a pass for each cluster, so it uses a sample, and tries so many points for each.
SEEDING_POINTS, SEEDING_POINTS_PER_CLUSTER, SEEDING_TRIALS = 2000, 10, 8
POINTS_PER_PRODUCT = 2048


@dataclasses.dataclass(frozen=True)
class Anchors:
    """Unit vectors for the first centroids, which stay on them if `fixed`.

    Otherwise each lies halfway between its anchor and the mean of its points.
    """

    directions: Floats
    fixed: bool


def spherical_kmeans(
    points: Floats,
    weights: AnyArray,
    count: int,
    seed: int,
    threads: int,
    team: Ranks,
    anchors: Anchors | None = None,
) -> Floats:
    """Unit centroids of unit, padded `points`: the best of the restarts, which ranks share."""
    return kmeans_restarts(points, weights, count, seed, threads, team, anchors)[0]


def kmeans_restarts(
    points: Floats,
    weights: AnyArray,
    count: int,
    seed: int,
    threads: int,
    team: Ranks,
    anchors: Anchors | None = None,
) -> list[Floats]:
    """The centroids of every restart of `spherical_kmeans`, from the best down."""
    given = anchors or Anchors(points[:0], fixed=True)
    some, their_weights, size = points, weights, RESTART_POINTS_PER_CLUSTER * count
    if len(points) > 2 * size:
        chosen = np.sort(np.random.default_rng(seed).choice(len(points), size, replace=False))
        some, their_weights = points[chosen], weights[chosen]

    def restart(number: int) -> tuple[float, Floats]:
        random = np.random.default_rng([seed, number])
        seeds = _choose_seeds(some, their_weights, count, given.directions, random)
        return _refine(some, their_weights, seeds, given)

    restarts = team.share(min(max(RESTART_BUDGET // count, 2), 8))
    results = itertools.chain(*team.gather(list(parallel_map(restart, restarts, threads))))
    best, *others = (found for _, found in sorted(results, key=lambda result: -result[0]))
    return [best if some is points else _refine(points, weights, best, given, threads)[1], *others]


def _choose_seeds(
    points: Floats, weights: AnyArray, count: int, given: Floats, random: np.random.Generator
) -> Floats:
    """Greedy k-means++ on a sample: of a few far points, take the one that cuts distances most."""
    size = min(max(SEEDING_POINTS_PER_CLUSTER * count, SEEDING_POINTS), len(points))
    points = points[random.choice(len(points), size, replace=False, p=weights / weights.sum())]
    given, chosen = given if len(given) else points[:1], []
    distances = np.maximum(1 - nearest_centroids(points, given)[1], 1e-6)
    for _ in range(len(given), count):
        abandon_if_stopping()
        odds = distances.astype(np.float64) ** 2
        trials = random.choice(len(points), SEEDING_TRIALS, p=odds / odds.sum())
        outcomes = np.clip(1 - points[trials] @ points.T, 1e-6, distances)
        best = int(outcomes.sum(axis=1).argmin())
        chosen.append(int(trials[best]))
        distances = outcomes[best]
    return np.concatenate([given, points[chosen]])


def _refine(
    points: Floats, weights: AnyArray, centroids: Floats, anchors: Anchors, threads: int = 1
) -> tuple[float, Floats]:
    fit, anchored = -np.inf, len(anchors.directions)
    for _ in range(MAX_ITERATIONS):
        nearest, cosines = nearest_centroids(points, centroids, threads)
        # A cluster that nearly copies an earlier one hands its points over to it.
        nearest = np.where(nearest < anchored, nearest, _first_duplicates(centroids)[nearest])
        # A cluster that has lost all its points starts again from the worst fitted point.
        empty = np.flatnonzero(np.bincount(nearest, minlength=len(centroids)) == 0)
        if len(empty := empty[empty >= anchored]):
            nearest[np.argsort(cosines)[: len(empty)]] = empty
        sums = np.zeros_like(centroids)
        sum_rows(sums, nearest, points, np.arange(len(points)), weights)
        sums[:anchored] = anchors.directions + (0 if anchors.fixed else unit_rows(sums[:anchored]))
        centroids, previous, fit = unit_rows(sums), fit, float(np.average(cosines, weights=weights))
        if fit - previous < TOLERANCE and not len(empty):
            break
    return fit, centroids


def _first_duplicates(centroids: Floats) -> AnyArray:
    """For each centroid, the first one that is nearly the same; usually itself."""
    firsts = np.arange(len(centroids))
    for part in spans(len(centroids), 256):
        alike = centroids[part] @ centroids.T > DUPLICATE_COSINE
        firsts[part] = np.where(alike.any(axis=1), alike.argmax(axis=1), firsts[part])
    return firsts


def nearest_centroids(
    points: Floats, centroids: Floats, threads: int = 1
) -> tuple[AnyArray, Floats]:
    nearest, best = np.empty(len(points), np.int64), np.empty(len(points), np.float32)

    def assign(part: slice) -> None:
        abandon_if_stopping()
        cosines = points[part] @ centroids.T
        nearest[part] = cosines.argmax(axis=1)
        best[part] = cosines[np.arange(len(cosines)), nearest[part]]

    list(parallel_map(assign, spans(len(points), POINTS_PER_PRODUCT), threads))
    return nearest, best
