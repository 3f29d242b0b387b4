"""Gives each thread its own copy of the output rows that all threads would write at once.

The commonest words are drawn as negatives in a few percent of all windows. On many cores, their
rows would be written more often than a cache line can pass from one core to another.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats, paged_zeros, row_stride
from jetools.ste.core.parameters import Side, TopicVectors
from jetools.ste.core.sampling import NOISE_POWER
from jetools.ste.settings import SteSettings

# A row is hot if, on average, at least so many threads have it in their present window.
HOT_USERS = 1 / 8
# The threads' changes to a hot row are averaged, as their sum would overshoot. The row then learns
# only what one thread sees of it, so each thread must use it at least so often in the run.
FEWEST_USES = 500
# Only the first words are copied. They are the commonest, unless the vocabulary is out of order.
MOST_WORDS = 1024
# With many topics the offsets take more than this, but then few threads want the same one.
MOST_OFFSET_BYTES = 2 << 20


def hot_row_bytes(settings: SteSettings) -> int:
    """The most that one thread holds: its copies, as they are and as they were."""
    shared = MOST_WORDS * row_stride(settings.dim) * 4
    return 2 * (shared + (MOST_OFFSET_BYTES if settings.topics > 1 else 0))


class HotRows:
    """The hot rows of `vectors`, for `threads` threads that train on `tokens` tokens in all.

    `counts` has the words' frequencies, and `keep` their chances to survive subsampling.
    """

    def __init__(
        self,
        vectors: TopicVectors,
        counts: AnyArray,
        keep: Floats,
        settings: SteSettings,
        tokens: int,
        threads: int,
    ) -> None:
        kept, noise = counts * keep / max(counts.sum(), 1), np.maximum(counts, 1) ** NOISE_POWER
        uses = (kept + kept.sum() * settings.negative * noise / noise.sum())[:MOST_WORDS]
        is_hot = (threads - 1) * uses >= HOT_USERS * kept.sum()
        is_hot &= uses * tokens >= FEWEST_USES * threads
        self.words = int(np.flatnonzero(is_hot).max(initial=-1)) + 1
        weights = np.where(is_hot, 1 / threads, 1).astype(np.float32)[: self.words, None]
        self._output, pairs = vectors.output, vectors.index.starts[: self.words + 1]
        self._tables = [(self._output.shared[: self.words], weights)]
        if (offsets := self._output.offsets[: pairs[-1]]).nbytes <= MOST_OFFSET_BYTES:
            self._tables.append((offsets, weights.repeat(np.diff(pairs), axis=0)))

    @contextlib.contextmanager
    def apart(self) -> Iterator[Side | None]:
        """Copies to train, whose changes go to the model at the end. None if no row is hot."""
        if not self.words:
            yield None
            return
        copies = [paged_zeros((2, *rows.shape), np.float32) for rows, _ in self._tables]
        for copy, (rows, _) in zip(copies, self._tables, strict=True):
            copy[0] = rows
            copy[1] = copy[0]
        yield Side(copies[0][0], copies[1][0] if copies[1:] else self._output.offsets)
        for (trained, before), (rows, weights) in zip(copies, self._tables, strict=True):
            trained -= before
            trained *= weights
            rows += trained
