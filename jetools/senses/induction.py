"""Decides which words have several senses, from a sample of their uses (docs/senses.md).

A word's uses are grouped on half of the documents, starting from its topics. Two groups are
different senses if their contexts still differ on the other half, and so do the neighbours of the
word's vectors in their topics. Arrays here are [word, use or group, ...], padded with zeros.
"""

import dataclasses
import itertools

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.threads import spans as slices
from jetools.senses.contexts import ContextSpace
from jetools.senses.neighborhoods import FrequentWords
from jetools.ste.core.spans import number_members
from jetools.ste.model import SteModel
from jetools.vectors.top_k import top_k

# A word is judged on at most so many uses, and not on fewer than these.
MOST_USES = 320
FEWEST_USES = 48
# So many of a word's commonest topics start a group, at most one for so many uses. Two more groups
# start from the direction in which those fit worst, for two meanings within a topic.
SEEDED_GROUPS, USES_PER_GROUP = 10, 20
# Steps of the power method that finds that direction.
POWER_STEPS = 3
# A sense needs this share of the uses, and so many in each half.
SMALLEST_SHARE, FEWEST_IN_HALF = 0.02, 4
# A word's focus is the mean cosine of two of its contexts. Words with less than this part of the
# usual focus, such as "important", go with any subject, and their groups are only the topics.
LEAST_FOCUS = 0.3
# The commonest words, such as "year", have set phrases that pass for senses, and need twice that.
COMMONEST_WORDS = 250
# In a text with only two subjects, a word's two meanings cancel each other's focus. Their contexts
# then have a cosine below this, which those of a word that goes with many subjects do not.
OPPOSED_COSINE = -0.3
# Neighbourhoods are of so many words, among so many of the commonest.
NEIGHBORS, REFERENCE_WORDS = 16, 8000
# Two groups' likeness is the mean of their contexts' cosine and their neighbourhoods'. Under the
# first value a word has two senses; a further one must be under the second against all others.
SECOND_SENSE, FURTHER_SENSE = 0.46, 0.25
# Groups that lie so many standard deviations apart are judged by their contexts alone, as they may
# share a topic. Cutting a single cloud of uses in two gives about 3. Fewer held-out uses than
# these would measure the deviation too roughly.
CLEAR_GAP, FEWEST_FOR_GAP = 8.0, 15
MOST_SENSES = 4
NEIGHBORHOODS_AT_ONCE = 128


@dataclasses.dataclass(frozen=True)
class Sample:
    """Uses of `words`, word after word; `sizes` has the number for each.

    A use has a window of ids, the top topic of its passage, and a flag if it is held out.
    """

    words: Counts
    sizes: Counts
    windows: AnyArray
    topics: AnyArray
    held_out: AnyArray


@dataclasses.dataclass(frozen=True)
class Split:
    """A word's senses, as in SenseInventory."""

    word: int
    means: Floats
    sharpness: float
    priors: Floats


@dataclasses.dataclass(frozen=True)
class _Groups:
    """The groups within one half of the uses. `members` has a 1 for each use under its group."""

    members: Floats
    sizes: Floats
    means: Floats

    @classmethod
    def of(cls, points: Floats, members: Floats) -> "_Groups":
        sizes = _sizes(members)
        return cls(members, sizes, _means(points, members, sizes))

    @property
    def overall_mean(self) -> Floats:
        return _means(self.means, self.sizes[..., None])


class Judge:
    """`usual_focus` is the median of `focus` over some words. Threads may share one."""

    def __init__(self, model: SteModel, space: ContextSpace) -> None:
        self._model, self._space = model, space
        self._frequent = FrequentWords(model, REFERENCE_WORDS, NEIGHBORS)
        size = len(model.vocabulary)
        self._demands = np.ones(size, np.float32)
        self._demands[model.vocabulary.by_frequency[: min(COMMONEST_WORDS, size // 50)]] = 2

    def focus(self, sample: Sample) -> Floats:
        points, fitted, held = self._points(sample)
        return _focus(_Groups.of(points, fitted), _Groups.of(points, held))

    def splits(self, sample: Sample, usual_focus: float) -> list[Split]:
        points, fitted, held = self._points(sample)
        topics, members = self._commonest_topics(sample)
        seeded = int(np.clip(sample.sizes.min() // USES_PER_GROUP, 2, members.shape[2]))
        groups = _group_uses(points, fitted, members[:, :, :seeded]) * (fitted + held)
        floor = LEAST_FOCUS * usual_focus
        halves = _Groups.of(points, groups * fitted), _Groups.of(points, groups * held)
        contexts, large = _context_cosines(*halves, floor)
        focused = _focus(*halves) >= floor * self._demands[sample.words]
        opposed = (contexts < OPPOSED_COSINE) & large[:, None, :]
        large &= focused[:, None] | opposed.any(axis=2)
        # Squaring lets a group's main topic lead, as few groups keep to one topic.
        vectors = np.square(groups.swapaxes(-1, -2) @ members) @ self._topic_vectors(
            sample.words, topics
        )
        pairs = large[:, :, None] & large[:, None, :]
        # Neighbourhoods are slow to find, and hardly ever less alike than the contexts.
        large &= (pairs & (contexts < SECOND_SENSE)).any(axis=2)
        around = self._neighborhoods(vectors, sample.words, large)
        likeness = (contexts + around @ around.swapaxes(-1, -2)) / 2
        apart = _gaps(points, *halves) > CLEAR_GAP
        likeness[apart] = np.minimum(likeness, contexts)[apart]
        unlike = large[:, :, None] & large[:, None, :] & (likeness < SECOND_SENSE)
        found = []
        for row in np.flatnonzero(np.triu(unlike, 1).any(axis=(1, 2))).tolist():
            kept, uses = np.flatnonzero(large[row]), slice(sample.sizes[row])
            labels = groups[row, uses][:, kept] @ _join_groups(likeness[row][np.ix_(kept, kept)])
            own = points[row, uses, : self._space.dim]
            found.append(_split(int(sample.words[row]), own, labels))
        return found

    def _points(self, sample: Sample) -> tuple[Floats, Floats, Floats]:
        """The uses' vectors, and columns of 0 and 1 that mark the fitted and the held-out ones."""
        shape, places = (len(sample.words), int(sample.sizes.max())), number_members(sample.sizes)
        windows = np.full((*shape, sample.windows.shape[1]), -1, np.int32)
        windows[places] = sample.windows
        points = self._space.vectors(windows.reshape(-1, windows.shape[2])).reshape(*shape, -1)
        fitted, held = np.zeros((2, *shape, 1), np.float32)
        fitted[places], held[places] = ~sample.held_out[:, None], sample.held_out[:, None]
        return points, fitted, held

    def _commonest_topics(self, sample: Sample) -> tuple[Counts, Floats]:
        """For each word its topics, and for each use a 1 under its own."""
        count, (owners, indices) = self._model.topic_count, number_members(sample.sizes)
        totals = np.bincount(owners * count + sample.topics, minlength=len(sample.words) * count)
        topics = top_k(totals.reshape(-1, count).astype(np.float32), min(SEEDED_GROUPS, count))
        members = np.zeros((len(topics), sample.sizes.max(), topics.shape[1]), np.float32)
        members[owners, indices] = sample.topics[:, None] == topics[owners]
        return topics, members

    def _topic_vectors(self, words: Counts, topics: Counts) -> Floats:
        rows = self._model.senses(np.repeat(words, topics.shape[1]), topics.ravel())
        return rows.reshape(*topics.shape, -1)

    def _neighborhoods(self, vectors: Floats, words: Counts, wanted: AnyArray) -> Floats:
        around, (rows, groups) = np.zeros_like(vectors), np.nonzero(wanted)
        for part in slices(len(rows), NEIGHBORHOODS_AT_ONCE):
            places = rows[part], groups[part]
            around[places] = self._frequent.neighborhoods(vectors[places], words[rows[part]])
        return around


def _sizes(members: Floats) -> Floats:
    """The sum over the uses. As a product, it is many times quicker."""
    return np.asarray(np.ones(members.shape[-2], np.float32) @ members)


def _means(points: Floats, members: Floats, sizes: Floats | None = None) -> Floats:
    sizes = _sizes(members) if sizes is None else sizes
    return np.asarray(members.swapaxes(-1, -2) @ points / np.maximum(sizes, 1)[..., None])


def _focus(fitted: _Groups, held: _Groups) -> Floats:
    return np.asarray((fitted.overall_mean * held.overall_mean).sum(axis=(1, 2)))


def _nearest(points: Floats, centroids: Floats) -> Floats:
    """For each use, a 1 under its nearest centroid that is not zero."""
    cosines = (
        points @ unit_rows(centroids).swapaxes(-1, -2)
        - 2 * (np.abs(centroids).sum(axis=-1) == 0)[..., None, :]
    )
    return np.asarray(np.eye(centroids.shape[-2], dtype=np.float32)[cosines.argmax(axis=-1)])


def _group_uses(points: Floats, fitted: Floats, members: Floats) -> Floats:
    """Two steps of k-means on the fitted uses. Returns every use's group, as in `_nearest`."""
    # The fitted uses are moved to the front, so that the others take no time.
    order = np.argsort(-fitted[..., 0], kind="stable")[:, : int(_sizes(fitted).max())]
    chosen = np.arange(len(points))[:, None], order
    some, fitted, members = points[chosen], fitted[chosen], members[chosen]
    members = _nearest(some, _means(some, members * fitted)) * fitted
    residuals = some * fitted
    residuals -= members @ _means(some, members)
    scores = residuals @ residuals[:, :2].sum(axis=1)[:, :, None]
    for _ in range(POWER_STEPS):
        scores = residuals @ unit_rows(scores.swapaxes(-1, -2) @ residuals).swapaxes(-1, -2)
    spread = np.sqrt(np.square(scores).sum(axis=1) / np.maximum(fitted.sum(axis=1), 1))[:, None]
    members = np.concatenate([members, scores > spread, scores < -spread], axis=2)
    return _nearest(points, _means(some, members * fitted))


def _context_cosines(fitted: _Groups, held: _Groups, floor: float) -> tuple[Floats, AnyArray]:
    """Between groups, from products across the halves only, so that their noise cancels.

    `floor` is added to every product: groups with little focus are alike in saying little. Also
    returns which groups are large enough to be a sense.
    """
    products = fitted.means @ held.means.swapaxes(-1, -2)
    products = (products + products.swapaxes(-1, -2)) / 2 + floor
    lengths = np.sqrt(np.maximum(np.einsum("wgg->wg", products), max(floor, 1e-6)))
    first, second = fitted.sizes, held.sizes
    large = first + second >= SMALLEST_SHARE * (first + second).sum(axis=1, keepdims=True)
    large &= np.minimum(first, second) >= FEWEST_IN_HALF
    return products / (lengths[:, :, None] * lengths[:, None, :]), large


def _gaps(points: Floats, fitted: _Groups, held: _Groups) -> Floats:
    """Between groups: how far their held-out uses lie apart, along the line of the fitted means."""
    scores = points @ fitted.means.swapaxes(-1, -2)
    leads = np.einsum("wug,wug->wu", scores, held.members)[..., None] - scores
    means = _means(leads, held.members)
    variances = _means(np.square(leads), held.members) - np.square(means)
    spreads = np.sqrt(np.maximum(variances + variances.swapaxes(-1, -2), 1e-9) / 2)
    enough = held.sizes >= FEWEST_FOR_GAP
    return np.asarray(
        (means + means.swapaxes(-1, -2)) / spreads * enough[:, None] * enough[..., None]
    )


def _join_groups(likeness: Floats) -> Floats:
    """[group, sense]: the least alike groups lead, and each of the others joins the most alike."""
    pair = min(itertools.combinations(range(len(likeness)), 2), key=likeness.__getitem__)
    leaders = list(pair)
    while len(leaders) < MOST_SENSES:
        closest = likeness[leaders].max(axis=0)
        closest[leaders] = np.inf
        if closest.min() > FURTHER_SENSE:
            break
        leaders.append(int(closest.argmin()))
    labels = likeness[leaders].argmax(axis=0)
    labels[leaders] = np.arange(len(leaders))
    return np.asarray(np.eye(len(leaders), dtype=np.float32)[labels])


def _split(word: int, points: Floats, members: Floats) -> Split:
    """Each sense as a Gaussian, with the variance that its uses have towards the other senses."""
    means = _means(points, members)
    members = _nearest(points, means)
    means = np.where(members.sum(axis=0)[:, None] > 0, _means(points, members), means)
    axes = unit_rows(means - means.mean(axis=0))
    variance = np.square((points - members @ means) @ axes.T).mean()
    priors = (members.sum(axis=0) + 1) / (len(members) + len(means))
    return Split(word, means, 1 / max(float(variance), 1e-3), priors)
