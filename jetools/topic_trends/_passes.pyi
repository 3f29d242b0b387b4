import numpy as np
from numpy.typing import NDArray

from jetools.models import Spans
from jetools.runtime.arrays import Counts, Doubles, Floats

def hash_documents(spans: Spans) -> NDArray[np.uint64]:
    """A hash of each document's ids, in their order."""

def add_shares(
    shares: Floats, groups: Counts, units: Counts, sums: Doubles, moments: Doubles
) -> None:
    """Adds rows to their unit's `sums`, and to their group's least, greatest and sum of squares."""

def count_words(
    spans: Spans, groups: Counts, index: Counts, counts: NDArray[np.int32], once: bool
) -> None:
    """Adds uses to counts[group, index[id]], unless that is -1; with `once`, one a document."""

def sample_contexts(
    spans: Spans,
    first: int,
    groups: Counts,
    index: Counts,
    waiting: NDArray[np.int32],
    wanted: NDArray[np.int32],
    starts: Counts,
    windows: NDArray[np.int32],
) -> None:
    """Draws `wanted` of the `waiting` documents of each group and word, and counts both down.

    A drawn document gets one of the slots of `windows` from `starts` on. There each of some of its
    uses has a row of the ids around it. `first` is the number of the first document.
    """

def mean_rows(
    build: int, rows: Floats, weights: Floats, windows: NDArray[np.int32], bounds: Counts
) -> Floats:
    """The mean weighted row of the ids in each run of slots between two `bounds`."""
