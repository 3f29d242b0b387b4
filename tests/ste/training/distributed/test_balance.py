import numpy as np
import pytest

from jetools.ste.core.parameters import TopicVectors, WordTopics
from jetools.ste.training.distributed.balance import BLOCK_ROWS, LARGEST_RATIO, balance_sides

WORDS, DIM = BLOCK_ROWS + 5, 7
COUNTS = np.arange(WORDS, 0, -1)


def drifted(on_input, on_output):
    """Random vectors that share a component of these lengths along the first axis."""
    random = np.random.default_rng(0)
    vectors = TopicVectors.zeros(WORDS, DIM, 2).with_offsets(WordTopics.complete(WORDS, 2))
    for side, length in ((vectors.input, on_input), (vectors.output, -on_output)):
        for table in (side.shared, side.offsets):
            table[:, :DIM] = random.normal(size=(len(table), DIM)) / 10
        side.shared[:, 0] += length
    return vectors


def products(vectors):
    words = np.arange(0, WORDS, 41)
    inputs, outputs = (vectors.rows(s, words, words % 2) for s in (vectors.input, vectors.output))
    return inputs @ outputs.T


def test_the_common_component_changes_sides_and_no_product_changes():
    vectors = drifted(2, 2)
    before = products(vectors)
    balance_sides(vectors, COUNTS)
    np.testing.assert_allclose(products(vectors), before, atol=1e-4)
    on_input, on_output = (side.shared[:, 0].mean() for side in (vectors.input, vectors.output))
    assert on_input / -on_output == pytest.approx(LARGEST_RATIO, rel=0.01)
    assert not vectors.input.shared[:, DIM:].any()


def test_a_small_component_is_left_alone():
    vectors = drifted(0.3, 4)
    before = vectors.input.shared.copy()
    balance_sides(vectors, COUNTS)
    np.testing.assert_array_equal(vectors.input.shared, before)


def test_an_untrained_output_side_is_left_alone():
    vectors = drifted(2, 2)
    vectors.output.shared[:] = 0
    before = vectors.input.shared.copy()
    balance_sides(vectors, COUNTS)
    np.testing.assert_array_equal(vectors.input.shared, before)
