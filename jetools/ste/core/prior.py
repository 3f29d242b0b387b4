"""A Gaussian prior on the vectors, as the kernel applies it (pull_back in csrc/ste/rows.h)."""

import dataclasses

from jetools.runtime.arrays import Floats
from jetools.ste.core.parameters import TopicVectors


@dataclasses.dataclass(frozen=True)
class Prior:
    """`means` has the same pairs as the vectors that are trained.

    The prior is shared out over a word's uses, so it holds however long the run is. `pulls` has,
    for each word, its uses in the earlier text divided by those in the new. `stiffness` is the
    curvature that one use adds to the loss, for an input row and for an output row.
    """

    means: TopicVectors
    pulls: Floats
    stiffness: tuple[float, float]
