"""p(z|d) in sparse form: only a document's live topics, those that pruning has left it."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.vectors.top_k import top_k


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
        order = top_k(self.shares, width)
        order += np.arange(len(order))[:, None] * self.shares.shape[1]
        shares = self.shares.take(order).astype(np.float32, copy=False)
        shares[shares < prune * shares[:, :1]] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        return Mixtures(self.topics.take(order), shares)

    def dense(self, topic_count: int) -> Floats:
        shares = np.zeros((len(self.shares), topic_count), np.float32)
        np.put_along_axis(shares, self.topics.astype(np.intp), self.shares, axis=1)
        return shares
