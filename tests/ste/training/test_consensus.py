import numpy as np

from jetools.ste.training.consensus import consensus


def test_noisy_clusterings_with_their_own_numbers_agree_on_the_planted_one():
    random = np.random.default_rng(0)
    planted = random.integers(5, size=5000)
    noisy = [
        np.where(random.random(5000) < 0.4, random.integers(5, size=5000), planted)
        for _ in range(20)
    ]
    voters = [random.permutation(5)[labels].astype(np.uint8) for labels in noisy]
    assert (noisy[0] == planted).mean() < 0.7
    found = [consensus(voters, np.ones(5000), noisy[0], 5, threads) for threads in (1, 3)]
    assert (found[0] == planted).mean() > 0.99 and (found[0] == found[1]).all()
