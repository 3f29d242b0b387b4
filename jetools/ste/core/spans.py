"""Documents as stretches of one array of word ids, and as bags of words."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.runtime.arrays import Counts, Floats, Ids
from jetools.ste.core._tallies import fill_bags


@dataclasses.dataclass(frozen=True)
class Bags:
    """Bags of words: an entry for each distinct word of each document, in order of document.

    `owners` has the number of each entry's document.
    """

    owners: Counts
    words: Counts
    counts: Floats

    def tf_idf(self, idf: Floats) -> Floats:
        weights: Floats = (1 + np.log(self.counts)) * idf[self.words]
        return weights

    def unit_tf_idf(self, idf: Floats) -> Floats:
        """Scaled so that each document's weights have length 1."""
        weights = self.tf_idf(idf)
        lengths = np.sqrt(np.bincount(self.owners, np.square(weights)))
        return np.asarray(weights / np.maximum(lengths, 1e-12)[self.owners], np.float32)


@dataclasses.dataclass(frozen=True)
class Spans:
    """Document d is ids[starts[d]:ends[d]]."""

    ids: Ids
    starts: Counts
    ends: Counts

    @classmethod
    def whole(cls, ids: Iterable[int]) -> "Spans":
        array = np.fromiter(ids, np.uint32)
        return cls(array, np.zeros(1, np.int64), np.full(1, len(array), np.int64))

    @classmethod
    def end_to_end(cls, ids: Ids, lengths: Counts) -> "Spans":
        ends = np.cumsum(lengths)
        return cls(ids, ends - lengths, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: slice | Counts) -> "Spans":
        return Spans(self.ids, self.starts[chosen], self.ends[chosen])

    @property
    def lengths(self) -> Counts:
        return self.ends - self.starts

    def passages(self, size: int) -> tuple["Spans", Counts]:
        """Equal parts of at most `size` tokens, and the document that each is from.

        An empty document gives one empty part, and a size of 0 leaves the documents whole.
        """
        counts = np.maximum(-(-self.lengths // size), 1) if size else np.ones(len(self), np.int64)
        owners, indices = number_members(counts)
        starts, lengths, counts = self.starts[owners], self.lengths[owners], counts[owners]
        firsts, ends = (starts + (indices + i) * lengths // counts for i in (0, 1))
        return Spans(self.ids, firsts, ends), owners

    def bags(self, vocabulary_size: int) -> Bags:
        room = int(np.minimum(self.lengths, vocabulary_size).sum()) + 1
        owners, words = np.empty((2, room), np.int64)
        counts = np.empty(room, np.float32)
        size = fill_bags(self, np.zeros(vocabulary_size, np.uint32), owners, words, counts)
        return Bags(owners[:size], words[:size], counts[:size])


def number_members(sizes: Counts) -> tuple[Counts, Counts]:
    """For groups of these sizes, laid end to end: each member's group and index in it."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]


def group_by_length(lengths: Counts, tokens: int, documents: int) -> Iterator[slice]:
    """Runs of about `tokens` tokens and at most `documents` documents."""
    totals = np.cumsum(lengths)
    start = 0
    while start < len(lengths):
        full = int(np.searchsorted(totals, totals[start] - lengths[start] + tokens)) + 1
        stop = min(full, start + documents, len(lengths))
        yield slice(start, stop)
        start = stop
