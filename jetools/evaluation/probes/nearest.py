"""The nearest-neighbour probe, which has nothing to fit and so tests the cosines themselves."""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from jetools.evaluation.probes.features import Matrix
from jetools.runtime.arrays import Counts
from jetools.runtime.threads import spans

# Cosines computed at a time. It bounds the memory.
_BLOCK_COSINES = 1 << 21


def nearest_rows(training: Matrix, tested: Matrix) -> Counts:
    """For each tested unit row, the training row of the highest cosine; of equals, the first."""
    blocks = spans(tested.shape[0], 1 + _BLOCK_COSINES // training.shape[0])
    cosines = (safe_sparse_dot(tested[block], training.T, dense_output=True) for block in blocks)
    return np.concatenate([block.argmax(axis=1) for block in cosines])
