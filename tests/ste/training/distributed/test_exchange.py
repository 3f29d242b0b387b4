import numpy as np
import pytest

from jetools.runtime.arrays import row_stride
from jetools.runtime.mpi import Ranks
from jetools.ste.core.parameters import TopicVectors, WordTopics
from jetools.ste.settings import SteSettings
from jetools.ste.training.distributed._exchange import merge_changes, pack_changes
from jetools.ste.training.distributed.curvature import REST_MARGIN, Curvature
from jetools.ste.training.distributed.exchange import PLANNED_USES, Exchange


def padded(rows):
    dim = rows.shape[-1]
    padding = [(0, 0)] * (rows.ndim - 1) + [(0, row_stride(dim) - dim)]
    return np.pad(rows, padding).astype(np.float32)


def stretched_sample(dim, random):
    """Rows whose second moments are known exactly: a few large ones, and the rest equal."""
    moments = np.r_[[8, 2, 0.7], np.full(max(dim - 3, 0), 0.05)][:dim]
    axes, mixing = (np.linalg.qr(random.normal(size=(n, dim)))[0] for n in (dim, 256))
    return 16 * mixing * np.sqrt(moments) @ axes.T, moments, axes


def merged(build, ranks, agreed, curvature, training, dim, cautious=False, meanwhile=0):
    """The first rank's rows and the agreed ones, after one exchange."""
    own, copies = np.empty((2, len(ranks), len(agreed), dim + 2), np.float32)
    numbers = np.arange(len(agreed))
    for rank, rows in enumerate(ranks):
        pack_changes(build, rows, agreed, numbers, own[rank], copies[rank])
    rows, agreed = ranks[0] + np.float32(meanwhile), agreed.copy()
    amounts = np.array(training, np.float32)
    sums = copies.sum(axis=0)
    merge_changes(build, rows, agreed, numbers, curvature, cautious, amounts, own[0], sums)
    return rows, agreed


@pytest.mark.parametrize("dim", [2, 15, 37])
@pytest.mark.parametrize("busy", [1, 2, 8])
def test_ranks_reach_the_point_that_one_process_would(build, dim, busy):
    """On a quadratic loss, by small steps of gradient descent. Only `busy` of 8 ranks train."""
    random = np.random.default_rng(dim)
    sample, moments, axes = stretched_sample(dim, random)
    training, goals = np.array([0.01, 0.3, 3, 100]), random.normal(size=(4, dim))

    def descend(amount, steps):
        step = np.eye(dim) - amount / steps * (axes * moments) @ axes.T
        return np.eye(dim) - np.linalg.matrix_power(step, steps)

    def reached(share):
        pairs = zip(goals, training, strict=True)
        return np.array([g @ descend(t * share, 1 << 20) for g, t in pairs])

    ranks = padded(np.array([reached(1 / busy) * (rank < busy) for rank in range(8)]))
    curvature = Curvature.against(padded(sample), dim)
    curvature.stiffness[-1] /= REST_MARGIN
    rows, agreed = merged(build, ranks, padded(0 * goals), curvature, training, dim, meanwhile=0.5)
    np.testing.assert_allclose(agreed, padded(reached(1)), atol=0.02)
    np.testing.assert_allclose(rows, agreed + 0.5, atol=1e-5)


def test_with_unknown_directions_equal_changes_are_made_once_and_others_are_summed(build):
    ranks = np.zeros((3, 2, 16), np.float32)
    ranks[:, 0, 8], ranks[:, 1, :3] = 2, np.diag([1, 2, 3])
    flat = Curvature.against(np.zeros((50, 16), np.float32), 9)
    _, agreed = merged(build, ranks, 0 * ranks[0], flat, [1, 1], 9, cautious=True)
    np.testing.assert_allclose(agreed[:, :9], [[0] * 8 + [2], [1, 2, 3] + [0] * 6], 0.01)


class Listener(Ranks):
    """Notes the first number of each change, and answers that nothing has changed."""

    size = 16

    def __init__(self):
        self.heard = []

    def start_adding_up(self, array):
        self.heard.append(array[:-1, 0].astype(int))
        array[:] = 0
        return lambda: None


def exchanges_in_an_epoch(uses, rounds, threads):
    """Of each word's input row. The words follow Zipf's law."""
    size, team = 20_000, Listener()
    vectors, shares = TopicVectors.zeros(size, 4, 1), 1 / np.arange(50, size + 50)
    per_round = shares / shares.sum() * uses / rounds
    exchange = Exchange(
        team, vectors, SteSettings(), per_round, np.arange(size), lambda _: 0.02, rounds, 0, threads
    )
    vectors.input.shared[:, 0] = np.arange(1, size + 1)
    for _ in range(rounds):
        exchange.end_round(False)
    return np.bincount(np.concatenate(team.heard), minlength=size + 1)[1:]


def test_frequent_words_are_exchanged_most_and_more_text_adds_no_traffic():
    usual = exchanges_in_an_epoch(PLANNED_USES, 128, threads=1)
    assert usual[0] == 128
    assert 2 <= usual[-1] <= 4
    assert (np.diff(usual) <= 0).all()
    assert np.array_equal(exchanges_in_an_epoch(512 * PLANNED_USES, 128, threads=3), usual)
    assert exchanges_in_an_epoch(PLANNED_USES / 8, 128, threads=1).sum() < usual.sum() / 2


class Doubler(Ranks):
    """Answers as if a second rank had made the same changes."""

    size = 2

    def start_adding_up(self, array):
        array *= 2
        return lambda: None


def test_the_order_of_the_ids_changes_no_exchange():
    size, random = 3000, np.random.default_rng(0)
    uses, present = 3000 / np.arange(1, size + 1), random.random((size, 3)) < 0.5
    steps = padded(random.normal(0, 0.1, (6, 2, size, 4, 5)))

    def agreed_rows(ranks):
        """By rank, given the frequency rank of each id."""
        ids, index = np.argsort(ranks), WordTopics.of(*np.nonzero(present[ranks]), size, 3)
        vectors = TopicVectors.zeros(size, 5, 3).with_offsets(index)
        exchange = Exchange(
            Doubler(), vectors, SteSettings(), uses[ranks], ids, lambda _: 0.02, 40, 0, 1
        )
        for step in steps:
            for side, moves in zip((vectors.input, vectors.output), step, strict=True):
                side.shared[:] += moves[ranks, 3]
                side.offsets[:] += moves[ranks[index.words], index.topics]
            exchange.end_round(False)
        exchange.settle()
        return vectors.rows(vectors.input, ids.repeat(3), np.tile(np.arange(3), size))

    expected = agreed_rows(np.arange(size))
    assert expected.all()
    np.testing.assert_array_equal(agreed_rows(random.permutation(size)), expected)
