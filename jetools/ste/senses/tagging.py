"""Tells which of its stored senses each use of a word has."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.threads import spans as slices
from jetools.ste.core.inventory import REACH, SenseInventory
from jetools.ste.core.spans import Spans, number_members
from jetools.ste.model import SteModel
from jetools.ste.senses.contexts import ContextSpace, windows_around

# Bounds the temporary arrays. It changes no result.
TOKENS_AT_ONCE = 1 << 12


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

    @classmethod
    def of(cls, model: SteModel, inventory: SenseInventory) -> "SenseTagger":
        fitted = inventory.centre, inventory.transform
        return cls(inventory, ContextSpace(model.vocabulary, model.word_vectors("word"), fitted))

    def tag(self, passages: Spans, wanted: AnyArray | None = None) -> Iterator[Tags]:
        """`wanted` flags the words to tag, by default all that have several senses."""
        ends = np.cumsum(passages.lengths)
        wanted = self.inventory.sizes > 0 if wanted is None else wanted
        for part in slices(int(ends[-1]) if len(ends) else 0, TOKENS_AT_ONCE):
            tokens = np.arange(part.start, part.stop)
            owners = np.searchsorted(ends, tokens, side="right")
            places = passages.ends[owners] - (ends[owners] - tokens)
            if len(kept := np.flatnonzero(wanted[passages.ids[places]])):
                windows = windows_around(passages, owners[kept], places[kept], REACH)
                found = self.likeliest(passages.ids[places[kept]], windows)
                yield Tags(tokens[kept], owners[kept], *found)

    def likeliest(self, words: AnyArray, windows: AnyArray) -> tuple[Counts, Floats]:
        inventory, points = self.inventory, self._space.vectors(windows)[:, : self._space.dim]
        uses, senses = number_members(inventory.sizes[words])
        rows = inventory.starts[words][uses] + senses
        fits = np.einsum("pi,pi->p", points[uses], inventory.means[rows]) - self._offsets[rows]
        # Every use has length 1, though one with few known words around it is mostly noise.
        trust = np.sqrt((windows >= 0).mean(axis=1))
        logs = np.full((len(words), senses.max() + 1), -np.inf, np.float32)
        logs[uses, senses] = trust[uses] * inventory.sharpness[rows] * fits + np.log(
            inventory.priors[rows]
        )
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return inventory.starts[words] + logs.argmax(axis=1), 1 / odds.sum(axis=1)
