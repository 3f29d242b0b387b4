"""The senses that training found, as a model stores them."""

import dataclasses
import functools

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.ste.core.mixtures import Mixtures

# Known words on each side of a use that tell its sense. Stored senses depend on it.
REACH = 10
# A sense keeps so many of its topics.
LISTED_TOPICS = 8


@dataclasses.dataclass(frozen=True)
class SenseInventory:
    """A row for each sense of the words that have several: by word, then by falling count.

    `judged` flags the words that had enough uses to tell. A sense has the `means` of its contexts
    (in the space that `centre` and `transform` give), a `sharpness`, which is one over their
    variance, and a `prior`. `counts` are the uses that those gave it, in these `topics`.
    """

    centre: Floats
    transform: Floats
    judged: AnyArray
    words: Counts
    means: Floats
    sharpness: Floats
    priors: Floats
    counts: Counts
    topics: Mixtures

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

    def arrays(self) -> dict[str, AnyArray]:
        arrays = {name: getattr(self, name) for name in ("centre", "transform", *ROW_FIELDS)}
        arrays |= {"topics": self.topics.topics, "shares": self.topics.shares}
        arrays["judged"] = self.judged.astype(np.uint8)
        return {f"senses.{name}": array for name, array in arrays.items()}

    @classmethod
    def read(
        cls, container: Container, size: int, dim: int, topics: int
    ) -> "SenseInventory | None":
        if "senses.words" not in container.arrays:
            return None
        words = container.array("senses.words", np.int64, None)

        def floats(name: str, *shape: int) -> Floats:
            if not np.isfinite(
                array := container.array(f"senses.{name}", np.float32, *shape)
            ).all():
                raise corrupt(container.label, f"senses.{name} holds NaN or infinity")
            return array

        listed = container.array("senses.topics", np.uint16, len(words), LISTED_TOPICS)
        found = cls(
            floats("centre", dim),
            floats("transform", dim, dim),
            container.array("senses.judged", np.uint8, size) > 0,
            words,
            floats("means", len(words), dim),
            floats("sharpness", len(words)),
            floats("priors", len(words)),
            container.array("senses.counts", np.int64, len(words)),
            Mixtures(listed, floats("shares", len(words), LISTED_TOPICS)),
        )
        if (
            (np.diff(words, prepend=0, append=size - 1) < 0).any()
            or found.sizes.max(initial=0) > 2 * LISTED_TOPICS
            or listed.max(initial=0) >= topics
            or not all(
                (a > 0).all() for a in (found.counts, found.priors, found.topics.shares[:, 0])
            )
        ):
            raise corrupt(container.label, "a sense is out of order or out of range")
        return found


ROW_FIELDS = ("words", "means", "sharpness", "priors", "counts", "topics")
