import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import Counts, Doubles, Floats
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.parameters import Side, TopicVectors
from jetools.ste.core.prior import Prior
from jetools.ste.core.sampling import Sampling
from jetools.ste.core.spans import Spans
from jetools.ste.settings import SteSettings

class Kernel:
    def __init__(
        self,
        build: int,
        vectors: TopicVectors,
        sampling: Sampling,
        settings: SteSettings,
        prior: Prior | None = None,
    ) -> None: ...
    def train(
        self,
        spans: Spans,
        mixtures: Mixtures,
        streams: Counts,
        seed: int,
        rate: float,
        private: Side | None = None,
    ) -> Doubles:
        """One pass of EM. Returns each document's summed loss and the pairs in that sum.

        `private` has output rows for the first words, which are trained in place of the model's.
        """

    def fit(
        self, spans: Spans, mixtures: Mixtures, windows: Counts, iterations: int, seed: int
    ) -> None:
        """Eq. 8, in place, on so many windows of each document."""

    def posteriors(
        self,
        spans: Spans,
        mixtures: Mixtures,
        firsts: Counts,
        lasts: Counts,
        seed: int,
        rows: Floats,
    ) -> None:
        """Eq. 14 for a range of each document: a row per token, a column per live topic."""

def add_rows(
    build: int, sums: Floats, targets: Counts, table: Floats, rows: Counts, weights: Floats
) -> None:
    """sums[targets] += weights * table[rows], leaving out negative rows."""

def find_offset_rows(
    groups: NDArray[np.uint64], words: Counts, topics: Counts, rows: Counts
) -> None: ...
