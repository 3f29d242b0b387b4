"""p(z|d) in sparse form: only a document's live topics, those that pruning has left it."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Counts, Floats


@dataclasses.dataclass(frozen=True)
class Mixtures:
    """A row per document, by falling share. A topic whose share is 0 is only padding."""

    topics: NDArray[np.uint16]
    shares: Floats

    @classmethod
    def from_dense(cls, shares: AnyArray, width: int, prune: float = 0.0) -> "Mixtures":
        topics = np.broadcast_to(np.arange(shares.shape[1], dtype=np.uint16), shares.shape)
        return cls(topics, shares).pruned(width, prune)

    def __getitem__(self, chosen: slice | Counts) -> "Mixtures":
        return Mixtures(self.topics[chosen], self.shares[chosen])

    def __setitem__(self, chosen: slice | Counts, other: "Mixtures") -> None:
        self.topics[chosen], self.shares[chosen] = other.topics, other.shares

    def pruned(self, width: int, prune: float = 0.0) -> "Mixtures":
        """The `width` largest shares, less those under `prune` times the very largest."""
        order = np.argsort(-self.shares, axis=1, kind="stable")[:, :width]
        shares = np.take_along_axis(self.shares, order, axis=1).astype(np.float32, order="C")
        shares[shares < prune * shares[:, :1]] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        return Mixtures(np.ascontiguousarray(np.take_along_axis(self.topics, order, 1)), shares)

    def dense(self, topic_count: int) -> Floats:
        shares = np.zeros((len(self.shares), topic_count), np.float32)
        np.put_along_axis(shares, self.topics.astype(np.intp), self.shares, axis=1)
        return shares
