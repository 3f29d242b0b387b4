import numpy as np

from jetools.runtime.arrays import unit_rows
from jetools.runtime.mpi import Ranks
from jetools.ste.training.kmeans import spherical_kmeans


def test_a_crowd_of_near_copies_gets_one_cluster_and_small_groups_their_own():
    """Plain k-means gains more by halving the crowd than by parting two small groups."""
    groups = np.repeat(np.arange(5), [3000, 3, 3, 3, 3])
    points = np.eye(16)[groups] + np.random.default_rng(0).normal(0, 0.06, (len(groups), 16))
    centroids = spherical_kmeans(unit_rows(points), np.ones(len(groups)), 5, 0, 1, Ranks())
    assert sorted(centroids.argmax(axis=1)) == [0, 1, 2, 3, 4]
