"""Holds documents out of training, evenly from the whole of a corpus that is read only once."""

from collections.abc import Iterable, Iterator

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Ids
from jetools.ste.core.spans import Spans
from jetools.ste.training.parts import STRETCH_TOKENS, Parts

# This part of the documents is held out. So many of their words are kept, to bound the time.
HELD_SHARE, MOST_HELD_TOKENS = 0.1, 1 << 18
# Its multiples, less their whole parts, are spread evenly and follow no cycle of the corpus.
GOLDEN_RATIO = (5**0.5 - 1) / 2


class HeldOut:
    """Each document draws a lot from 0 to 1 by its number, and the lowest lots are held."""

    def __init__(self) -> None:
        self._ids: Ids = np.zeros(0, np.uint32)
        self._lengths: Counts = np.zeros(0, np.int64)
        self._highest_lot = HELD_SHARE
        self.lots: Doubles = np.zeros(0)

    @property
    def passages(self) -> Spans:
        """Those that are kept. `lots` has the lot of each one's document."""
        return Spans.end_to_end(self._ids, self._lengths)

    def remainder(self, corpus: Iterable[Parts]) -> Iterator[Parts]:
        """The parts to train on."""
        for parts in corpus:
            documents, firsts = parts.places.T
            # Each stretch of a very long document draws again, so that one book counts as many.
            lots = (documents + firsts // STRETCH_TOKENS + 1) * GOLDEN_RATIO % 1
            kept = lots < self._highest_lot
            self._keep(parts.selected(kept), lots[kept])
            yield parts.selected(lots >= HELD_SHARE)

    def _keep(self, parts: Parts, their_lots: Doubles) -> None:
        ids, lots = np.concatenate([self._ids, parts.ids]), np.concatenate([self.lots, their_lots])
        lengths, order = np.concatenate([self._lengths, parts.lengths]), np.argsort(lots)
        if len(excess := order[np.cumsum(lengths[order]) > MOST_HELD_TOKENS]):
            self._highest_lot = lots[excess[0]]
        kept = lots < self._highest_lot
        self._ids, self._lengths, self.lots = ids[kept.repeat(lengths)], lengths[kept], lots[kept]
