"""Tells which of its stored senses each use of a word has."""

from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.simd import active_build
from jetools.senses import _senses
from jetools.senses.contexts import ByteSpace
from jetools.senses.uses import Uses, draw_uses
from jetools.ste.core.spans import Spans
from jetools.vectors.inventory import SenseInventory


class SenseTagger:
    """A use's sense depends only on its window. Threads may share one of these."""

    def __init__(self, inventory: SenseInventory, space: ByteSpace) -> None:
        self.inventory, self.space = inventory, space
        self.offsets = np.einsum("si,si->s", inventory.means, inventory.means) / 2
        self.means = np.pad(inventory.means, [(0, 0), (0, space.stride - space.dim)])
        self.logs = np.log(inventory.priors)
        self._has_senses = (inventory.sizes > 0).astype(np.float32)

    def tag(
        self, passages: Spans, wanted: AnyArray | None = None
    ) -> Iterator[tuple[Uses, Counts, Floats]]:
        """Uses of the words with several senses, or of those of them that are flagged as `wanted`.

        Each use comes with the inventory's row of its likeliest sense, and that one's probability.
        """
        chances = self._has_senses if wanted is None else self._has_senses * (wanted > 0)
        work = np.empty(self.means.shape[1], np.float32)
        for uses in draw_uses(passages, chances):
            size = len(uses.words)
            rows, confidences = np.empty(size, np.int64), np.empty(size, np.float32)
            _senses.tag(active_build(), self, uses.words, uses.windows, work, rows, confidences)
            yield uses, rows, confidences
