"""One step of the solver's kernel, against the dense formulas in NumPy."""

import numpy as np
import pytest

from jetools.cooccur.compact import BLOCKS
from jetools.runtime.arrays import row_stride
from jetools.wemap.training.als import _rows
from jetools.wemap.training.als.solver import table_bytes
from jetools.wemap.training.als.words import BIAS, CHANCE, COLUMNS, DAMPING, PRECISION, SHIFT
from tests.cooccur.test_compact import compacted, dense
from tests.wemap.synthetic import zipf_counts

NUMBERS = {"theta": 0.01, "floor": np.log(0.01), "x_max": 10, "alpha": 0.75, "unobserved": 0.2}
NUMBERS |= {"decay_share": 0.7, "blocks": BLOCKS, "relaxation": 1.4}


def twin_step(word, vector, mean, contexts, words, counts, centre, spread, numbers):
    """Returns the new vector and bias, and the sums of f r^2 and of f before the step."""
    bias, shift, damping, chance, precision, decay, pull = words[word].astype(float)
    known, dim = contexts.shape
    others, counts = words[:known].astype(float), counts[word, :known]
    fraction = counts * damping * others[:, DAMPING] / numbers["x_max"]
    weights = others[:, PRECISION] * np.where(
        counts > 0,
        np.minimum(fraction, 1) ** numbers["alpha"],
        numbers["unobserved"] * chance * others[:, CHANCE],
    )
    scores = contexts @ vector + bias + shift + others[:, BIAS] + others[:, SHIFT]
    residuals = scores - np.log(counts + numbers["theta"]) + numbers["floor"]
    inputs = np.column_stack([contexts, np.ones(known)])
    decay, pull = decay * numbers["decay_share"] / precision, pull / precision
    prior = np.append(np.full(dim, decay + pull), 0)
    gradient = inputs.T @ (weights * residuals)
    gradient[:dim] += decay * vector + pull * (vector - mean)
    mean_input = np.append(centre, 1)
    moments = np.diag(np.append(spread, 0)) + np.outer(mean_input, mean_input)
    direction = np.linalg.solve(weights.sum() * moments + np.diag(prior), gradient)
    in_block = np.where(counts > 0, (np.arange(known) - word) % BLOCKS == 0, 1 / BLOCKS)
    curvature = weights * (1 + numbers["overlap"] * in_block) @ (inputs @ direction) ** 2
    step = direction * (gradient @ direction) / (curvature + prior @ direction**2)
    step *= numbers["relaxation"]
    step *= min(1, numbers["longest_step"] / np.linalg.norm(step[:dim]))
    return [*np.append(vector, bias) - step, weights @ residuals**2, weights.sum()]


@pytest.mark.parametrize(
    ("size", "dim", "known", "overlap", "longest_step", "room"),
    [
        (330, 100, 330, 1, 9, 1 << 20),
        (330, 1, 330, 1, 0.2, 0),
        (330, 47, 101, 0, np.inf, 0),
        (330, 129, 330, 1, 1, 9000),
        (330, 300, 200, 0, 9, 1 << 20),
        (1300, 20, 1300, 1, 9, 1 << 24),
    ],
)
def test_a_step_matches_the_twin(build, tmp_path, size, dim, known, overlap, longest_step, room):
    random = np.random.default_rng(dim)
    vectors, means = np.float32(random.normal(0.2, 2, (2, size, dim)) / np.sqrt(dim))
    words = np.float32(random.integers(1, 64, (size, COLUMNS)) / 64)
    table = np.zeros((size, table_bytes(dim)), np.uint8)
    factors = np.empty((known, dim + 2), np.float32)
    _rows.publish(build, vectors, words, table, 0, 1, factors)
    contexts = (factors[:, :dim] / factors[:, [dim]]).astype(float)
    assert (abs(contexts - vectors[:known]).max(1) <= abs(vectors[:known]).max(1) / 251).all()

    gram = np.zeros((dim + 2, row_stride(dim + 2)), np.float32)
    gram[:, : dim + 2] = factors.T @ factors
    centre, spread = np.zeros((2, gram.shape[1]), np.float32)
    centre[:dim], spread[:dim] = contexts.mean(axis=0), contexts.var(axis=0)
    numbers = NUMBERS | {"overlap": overlap, "longest_step": longest_step}
    counts = zipf_counts(size) * 1.3
    counts[4] = counts[:, 4] = 0
    with compacted(counts, tmp_path, room) as records:
        arrays = table, vectors, words, means, gram, centre, spread
        solved = np.empty((len(chosen := range(1, 330, 3)), dim + 3), np.float32)
        _rows.Step(build, records, *arrays, known, numbers).solve(1, 3, solved)
        given = contexts, words, dense(records), centre[:dim], spread[:dim], numbers
    expected = np.array([twin_step(n, vectors[n], means[n], *given) for n in chosen])
    before = np.column_stack([vectors[chosen], words[chosen, BIAS]])
    errors = np.linalg.norm(solved[:, :-2] - expected[:, :-2], axis=1)
    # From 512 records on, a row's line search is estimated from a sample.
    allowed = np.where(records.lengths[chosen] < 512, 0.01, 0.25)
    assert (errors < allowed * np.linalg.norm(expected[:, :-2] - before, axis=1)).all()
    np.testing.assert_allclose(solved[:, -2:], expected[:, -2:], rtol=0.005)
