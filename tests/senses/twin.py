"""The rule of docs/senses.md in plain NumPy, for uses that need no thinning."""

import numpy as np

from jetools.runtime.arrays import unit_rows

INNER = np.abs(np.r_[-10:0, 1:11]) <= 2


def contexts(space, windows, places=slice(None)):
    rows = np.vstack([space.rows[:, : space.dim] * space.weights[:, None], np.zeros(space.dim)])
    return unit_rows(rows[windows[:, places]].sum(axis=1))


def groups_of(points, count):
    centroids = np.zeros((0, points.shape[1]))
    for group in range(count):
        tried = points[(np.arange(8) * count + group) * len(points) // (8 * count)]
        least_alike = (tried @ centroids.T).max(axis=1, initial=-1).argmin()
        centroids = np.vstack([centroids, tried[least_alike]])
    for _ in range(3):
        members = np.eye(count)[(points @ centroids.T).argmax(axis=1)]
        centroids = unit_rows(members.T @ points)
    return members


def cosines(points, members, documents):
    apart = documents[:, None] != documents
    pairs = np.maximum(members.T @ apart @ members, 1)
    errors = 2.5 / np.sqrt(points.shape[1] * pairs)
    means = members.T @ (points @ points.T * apart) @ members / pairs + errors
    own = np.maximum(np.diag(means)[:, None], errors)
    return np.minimum(means / np.sqrt(own * own.T), 1)


def last_likeness(space, windows, documents):
    """The likeness of the last two sets of groups to be joined."""
    members = groups_of(contexts(space, windows, ~INNER), len(windows) // 64 + 2)
    likeness = 0.7 * cosines(contexts(space, windows, INNER), members, documents)
    likeness += 0.3 * cosines(contexts(space, windows), members, documents)
    sets = np.diag(members.sum(axis=0))
    sets = sets[sets.any(axis=1)]
    while len(sets) > 1:
        shares = sets / sets.sum(axis=1, keepdims=True)
        table = shares @ likeness @ shares.T - 9 * np.eye(len(sets))
        if (sizes := sets.sum(axis=1)).min() < 12:
            table[sizes.argmin()] += 3
        first, second = np.unravel_index(table.argmax(), table.shape)
        sets[first] += sets[second]
        sets = np.delete(sets, second, axis=0)
    return table.max()


def chances(space, inventory, word, windows):
    """Each use's probability of each of the word's senses."""
    rows = slice(*inventory.starts[word : word + 2])
    distances = np.square(contexts(space, windows)[:, None] - inventory.means[rows]).sum(axis=2)
    trust = np.sqrt((windows >= 0).mean(axis=1, keepdims=True))
    logs = np.log(inventory.priors[rows]) - trust * inventory.sharpness[rows] * distances / 2
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
