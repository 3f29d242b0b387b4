"""Tells which of its stored senses each use of a word has."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.simd import active_build
from jetools.senses._contexts import find_uses, multiply_rows
from jetools.senses.contexts import ContextSpace, windows_around
from jetools.ste.core.inventory import REACH, SenseInventory
from jetools.ste.core.spans import Spans, number_members
from jetools.ste.model import SteModel

# Bounds the temporary arrays. It changes no result.
USES_AT_ONCE = 1 << 12


@dataclasses.dataclass(frozen=True)
class Tags:
    """Uses of words with several senses. `tokens` count all tokens of the passages, from 0.

    Each has its passage, the inventory's row of its likeliest sense, and that one's probability.
    """

    tokens: Counts
    passages: Counts
    rows: Counts
    confidences: Floats


class SenseTagger:
    """A use's sense depends only on its window. Threads may share one of these."""

    def __init__(self, inventory: SenseInventory, space: ContextSpace) -> None:
        self.inventory, self._space = inventory, space
        self._offsets = np.einsum("si,si->s", inventory.means, inventory.means) / 2
        self._means = np.pad(inventory.means, [(0, 0), (0, space.rows.shape[1] - space.dim)])
        self._has_senses = inventory.sizes > 0

    @classmethod
    def of(cls, model: SteModel, inventory: SenseInventory) -> "SenseTagger":
        fitted = inventory.centre, inventory.transform
        return cls(inventory, ContextSpace(model.vocabulary, model.word_vectors("word"), fitted))

    def tag(self, passages: Spans, wanted: AnyArray | None = None) -> Iterator[Tags]:
        """`wanted` flags the words to tag, by default all that have several senses."""
        flags = np.ascontiguousarray(self._has_senses if wanted is None else wanted).view(np.uint8)
        position = 0, 0, 0
        while position[0] < len(passages):
            found = np.empty((3, USES_AT_ONCE), np.int64)
            size, position = find_uses(passages, flags, *position, found)
            if size:
                tokens, owners, places = found[:, :size]
                windows = windows_around(passages, owners, places, REACH)
                yield Tags(tokens, owners, *self.likeliest(passages.ids[places], windows))

    def likeliest(self, words: AnyArray, windows: AnyArray) -> tuple[Counts, Floats]:
        inventory, points = self.inventory, self._space.vectors(windows)
        uses, senses = number_members(inventory.sizes[words])
        rows, fits = inventory.starts[words][uses] + senses, np.empty(len(uses), np.float32)
        multiply_rows(active_build(), points, uses, self._means, rows, fits)
        fits -= self._offsets[rows]
        # Every use has length 1, though one with few known words around it is mostly noise.
        trust = np.sqrt((windows >= 0).mean(axis=1))
        logs = np.full((senses.max() + 1, len(words)), -np.inf, np.float32)
        logs[senses, uses] = trust[uses] * inventory.sharpness[rows] * fits + np.log(
            inventory.priors[rows]
        )
        odds = np.exp(logs - logs.max(axis=0))
        return inventory.starts[words] + logs.argmax(axis=0), 1 / odds.sum(axis=0)
