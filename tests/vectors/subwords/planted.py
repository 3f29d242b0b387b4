"""A small language whose vectors are a stem's meaning plus an ending's, and noise."""

import numpy as np

from jetools.runtime.arrays import unit_rows

ENDINGS = ("", "s", "ed", "ing", "ness")
# Not a multiple of the solver's block of columns.
DIM = 37


def language(stems=150, noise=0.7, seed=0):
    """Words in no order, their counts, their noisy vectors and their true ones."""
    random = np.random.default_rng(seed)
    letters = list("abcdefghiklmoäßж中")
    forms = {ending: 0.5 * random.normal(size=DIM) for ending in ENDINGS}
    truth = {}
    for _ in range(stems):
        stem, meaning = (
            "".join(random.choice(letters, random.integers(5, 9))),
            random.normal(size=DIM),
        )
        truth.update({stem + ending: meaning + form for ending, form in forms.items()})
    words = random.permutation(list(truth)).tolist()
    rows = np.array([truth[word] for word in words], np.float32)
    noisy = rows + noise * random.normal(size=rows.shape).astype(np.float32)
    return words, np.sort(random.integers(5, 500, len(words)))[::-1], noisy, rows


def cosines(first, second):
    return np.sum(unit_rows(first) * unit_rows(second), axis=-1)
