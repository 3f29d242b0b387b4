"""The senses that training found, as a model stores them."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.vectors.updating.earlier import Match

# A sense keeps so many of its topics.
LISTED_TOPICS = 8


@dataclasses.dataclass(frozen=True)
class SenseInventory:
    """A row for each sense of the words that have several: by word, then by falling count.

    `judged` flags the words that had enough uses to tell. A sense has the `means` of its contexts
    (in the space that `centre` and `transform` give), a `sharpness`, which is one over their
    variance, and a `prior`. `counts` are the uses that those gave it. These `shares` of them
    were in these `topics`; for a model without topics, both have no columns.
    """

    centre: Floats
    transform: Floats
    judged: AnyArray
    words: Counts
    means: Floats
    sharpness: Floats
    priors: Floats
    counts: Counts
    topics: NDArray[np.uint16]
    shares: Floats

    @classmethod
    def empty(
        cls, centre: Floats, transform: Floats, judged: AnyArray, has_topics: bool
    ) -> "SenseInventory":
        width, none = LISTED_TOPICS * has_topics, np.zeros(0, np.int64)
        listed = np.zeros((0, width), np.uint16), np.zeros((0, width), np.float32)
        return cls(
            centre, transform, judged, none, transform[:0], centre[:0], centre[:0], none, *listed
        )

    @functools.cached_property
    def starts(self) -> Counts:
        """Word w has the rows from starts[w] to before starts[w + 1]."""
        return np.searchsorted(self.words, np.arange(len(self.judged) + 1))

    @functools.cached_property
    def sizes(self) -> Counts:
        """Each word's number of rows."""
        return np.diff(self.starts)

    def with_rows(self, rows: Counts) -> "SenseInventory":
        return dataclasses.replace(self, **{name: getattr(self, name)[rows] for name in ROW_FIELDS})

    def with_senses(
        self, words: Counts, means: Floats, sharpness: Floats, priors: Floats
    ) -> "SenseInventory":
        """These senses in place of the inventory's own, with no uses counted yet."""
        shape, fitted = (len(words), self.topics.shape[1]), (words, means, sharpness, priors)
        unused = np.zeros_like(words), np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
        return SenseInventory(self.centre, self.transform, self.judged, *fitted, *unused)

    def joined(self, others: Sequence["SenseInventory"]) -> "SenseInventory":
        """With the rows of the `others` too, in the order of the words."""
        parts = self, *others
        rows = {name: np.concatenate([getattr(one, name) for one in parts]) for name in ROW_FIELDS}
        return dataclasses.replace(self, **rows).with_rows(np.argsort(rows["words"], kind="stable"))

    def carried_over(self, match: Match, anchor: float) -> "SenseInventory":
        """For an update, the senses of the words whose old text outweighs their new."""
        weight = min(anchor, 1)
        judged = self.judged[match.old_ids] & (weight * match.old_evidence > match.new_counts)
        new_ids = np.full(len(self.judged), -1)
        new_ids[match.old_ids[judged]] = np.flatnonzero(judged)
        kept = self.with_rows(np.flatnonzero(new_ids[self.words] >= 0))
        counts = np.ceil(weight * kept.counts).astype(np.int64)
        moved = dataclasses.replace(kept, judged=judged, words=new_ids[kept.words], counts=counts)
        return moved.joined([])

    def arrays(self) -> dict[str, AnyArray]:
        arrays = {name: getattr(self, name) for name in ("centre", "transform", *ROW_FIELDS)}
        arrays["judged"] = self.judged.astype(np.uint8)
        return {f"senses.{name}": array for name, array in arrays.items()}

    @classmethod
    def read(
        cls, container: Container, size: int, dim: int, topics: int
    ) -> "SenseInventory | None":
        """The senses of a model with `size` words, `dim` columns and so many `topics`, or 0."""
        if "senses.words" not in container.arrays:
            return None
        words = container.array("senses.words", np.int64, None)

        def floats(name: str, *shape: int) -> Floats:
            if not np.isfinite(
                array := container.array(f"senses.{name}", np.float32, *shape)
            ).all():
                raise corrupt(container.label, f"senses.{name} holds NaN or infinity")
            return array

        width = LISTED_TOPICS if topics else 0
        listed = container.array("senses.topics", np.uint16, len(words), width)
        found = cls(
            floats("centre", dim),
            floats("transform", dim, dim),
            container.array("senses.judged", np.uint8, size) > 0,
            words,
            floats("means", len(words), dim),
            floats("sharpness", len(words)),
            floats("priors", len(words)),
            container.array("senses.counts", np.int64, len(words)),
            listed,
            floats("shares", len(words), width),
        )
        if (
            (np.diff(words, prepend=0, append=size - 1) < 0).any()
            or found.sizes.max(initial=0) > 2 * LISTED_TOPICS
            or (listed >= topics).any()
            or not all((a > 0).all() for a in (found.counts, found.priors, found.shares[:, :1]))
        ):
            raise corrupt(container.label, "a sense is out of order or out of range")
        return found


ROW_FIELDS = ("words", "means", "sharpness", "priors", "counts", "topics", "shares")
