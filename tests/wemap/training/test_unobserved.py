import numpy as np
import pytest

from tests.wemap.rig import Rig
from tests.wemap.synthetic import zipf_counts


def visits(rig, stream=0):
    """An epoch's counts of observed pairs, and how often it draws each unobserved pair."""
    size, blocks = len(rig.grid.places()), rig.grid.blocks
    observed, drawn = np.zeros((2, size, size))
    for shift in range(blocks):
        for context, words, counts in rig.runs(shift, stream * blocks + shift):
            np.add.at(observed, (words, context), counts)
            np.add.at(drawn, (words, context), counts == 0)
    return observed, drawn


@pytest.mark.parametrize("variant", ["wemap2", "weighted-pmi"])
def test_each_record_comes_once_and_drawn_pairs_are_unobserved(variant):
    counts = zipf_counts(301)
    observed, drawn = visits(Rig(counts, 4, variant=variant, dim=1, sample=0))
    np.testing.assert_array_equal(observed, counts)
    assert drawn.sum() > 5000
    assert not drawn[counts > 0].any()


def test_a_context_gets_its_quota_or_what_there_is():
    counts = zipf_counts(301)
    counts[:, 0] = 1
    rig = Rig(counts, 3, variant="wemap2", dim=1)
    drawn = visits(rig)[1]
    assert drawn.max() == 1
    for block in rig.grid.words:
        words = block[block >= 0]
        seen = (counts[words] > 0).sum(axis=0)
        assert (2 * seen < len(words) - seen).any() and (2 * seen > len(words) - seen).any()
        np.testing.assert_array_equal(
            drawn[words].sum(axis=0), np.minimum(2 * seen, len(words) - seen)
        )


@pytest.mark.parametrize(("negative", "power"), [(0.3, 0), (4.5, 0), (2.0, 0.75)])
def test_draws_follow_their_distribution(negative, power):
    # Every context but the first has the same four words, and the first sets the frequencies.
    counts = np.zeros((30, 30))
    counts[:4], counts[:, 0] = 1, np.arange(1, 31) ** 2
    rig = Rig(counts, 1, variant="wemap2", dim=1, negative=negative, negative_power=power)
    drawn = sum(visits(rig, stream)[1] for stream in range(60)).sum(axis=1)[4:]
    chances = counts.sum(axis=1) ** power
    expected = 60 * 29 * 4 * negative * chances[4:] / (chances if power else chances[4:]).sum()
    assert (np.abs(drawn - expected) < 4 * np.sqrt(expected)).all()


def test_the_stream_and_the_seed_fix_the_draws():
    def draws(stream, seed=0):
        return visits(Rig(zipf_counts(200), 2, variant="wemap2", dim=1, seed=seed), stream)[1]

    assert (draws(0) == draws(0)).all()
    assert (draws(0) != draws(1)).any()
    assert (draws(0) != draws(0, seed=1)).any()
