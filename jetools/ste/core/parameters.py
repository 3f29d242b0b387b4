"""The parameters: a shared row for each word, and offsets for the topics that use it."""

import dataclasses
import functools

import numpy as np
from numpy.typing import NDArray

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Floats, paged_zeros, row_stride
from jetools.runtime.simd import active_build
from jetools.ste.core._kernels import add_rows, find_offset_rows


@dataclasses.dataclass(frozen=True)
class WordTopics:
    """A set of (word, topic) pairs: word w has topics[starts[w]:starts[w + 1]], ascending."""

    starts: Counts
    topics: NDArray[np.uint16]
    topic_count: int

    @classmethod
    def of(cls, words: AnyArray, topics: AnyArray, size: int, topic_count: int) -> "WordTopics":
        """From pairs that are sorted by word, then by topic."""
        starts = np.searchsorted(words, np.arange(size + 1)).astype(np.int64)
        return cls(starts, topics.astype(np.uint16), topic_count)

    @classmethod
    def complete(cls, size: int, topic_count: int) -> "WordTopics":
        topics = np.tile(np.arange(topic_count, dtype=np.uint16), size)
        return cls(np.arange(size + 1, dtype=np.int64) * topic_count, topics, topic_count)

    @classmethod
    def empty(cls, size: int, topic_count: int) -> "WordTopics":
        return cls(np.zeros(size + 1, np.int64), np.zeros(0, np.uint16), topic_count)

    def __len__(self) -> int:
        return len(self.topics)

    @functools.cached_property
    def words(self) -> Counts:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @functools.cached_property
    def groups(self) -> NDArray[np.uint64]:
        """The bitmaps in which the kernels look pairs up (je_offset_group in csrc/ste/ste.h)."""
        size, per_word = len(self.starts) - 1, -(-self.topic_count // 64)
        cells = self.words * per_word + self.topics // 64
        groups = np.zeros((size * per_word, 2), np.uint64)
        np.add.at(groups[:, 0], cells, np.uint64(1) << (self.topics % 64).astype(np.uint64))
        groups[:, 1] = np.searchsorted(cells, np.arange(len(groups)))
        return groups.reshape(size, per_word, 2)

    def find(self, words: AnyArray, topics: AnyArray) -> Counts:
        """The position of each pair in the set, or -1."""
        rows = np.empty(len(words), np.int64)
        find_offset_rows(self.groups, _int64(words), _int64(topics), rows)
        return rows

    def arrays(self, name: str) -> dict[str, AnyArray]:
        return {f"{name}.starts": self.starts, f"{name}.topics": self.topics}

    @classmethod
    def read(cls, container: Container, name: str, size: int, topic_count: int) -> "WordTopics":
        starts = container.array(f"{name}.starts", np.int64, size + 1)
        topics = container.array(f"{name}.topics", np.uint16, None)
        pairs = cls(starts, topics, topic_count)
        if (
            (starts[0], starts[-1]) != (0, len(topics))
            or (starts[1:] < starts[:-1]).any()
            or topics.max(initial=0) >= topic_count
            or (np.diff(pairs.words * topic_count + topics) <= 0).any()
        ):
            raise corrupt(container.label, f"the pairs of {name} are out of order")
        return pairs


@dataclasses.dataclass(frozen=True)
class Side:
    """The input or the output vectors. Rows are padded with zeros to whole cache lines."""

    shared: Floats
    offsets: Floats


@dataclasses.dataclass(frozen=True)
class TopicVectors:
    """`index` says which pair each row of offsets belongs to, on both sides."""

    input: Side
    output: Side
    index: WordTopics
    dim: int

    @classmethod
    def zeros(cls, size: int, dim: int, topic_count: int) -> "TopicVectors":
        shape = (size, row_stride(dim))
        input_side, output_side = (
            Side(paged_zeros(shape, np.float32), np.zeros((0, shape[1]), np.float32))
            for _ in range(2)
        )
        return cls(input_side, output_side, WordTopics.empty(size, topic_count), dim)

    def with_offsets(self, index: WordTopics) -> "TopicVectors":
        """The same shared rows, with offsets for these pairs: zero, unless a pair has one now."""
        shape = (len(index), row_stride(self.dim))
        input_side, output_side = (
            Side(side.shared, paged_zeros(shape, np.float32)) for side in (self.input, self.output)
        )
        if len(self.index):
            targets, ones = np.arange(len(index)), np.ones(len(index), np.float32)
            rows = self.index.find(index.words, index.topics)
            sum_rows(input_side.offsets, targets, self.input.offsets, rows, ones)
            sum_rows(output_side.offsets, targets, self.output.offsets, rows, ones)
        return TopicVectors(input_side, output_side, index, self.dim)

    def rows(self, side: Side, words: AnyArray, topics: AnyArray) -> Floats:
        """The vector of each (word, topic) pair."""
        rows = side.shared[words]
        ones = np.ones(len(words), np.float32)
        sum_rows(rows, np.arange(len(words)), side.offsets, self.index.find(words, topics), ones)
        return rows[:, : self.dim]

    def arrays(self) -> dict[str, AnyArray]:
        return {
            **self.index.arrays("offsets"),
            "input.shared": self.input.shared,
            "input.offsets": self.input.offsets,
            "output.shared": self.output.shared,
            "output.offsets": self.output.offsets,
        }

    @classmethod
    def read(cls, container: Container, size: int, dim: int, topic_count: int) -> "TopicVectors":
        index = WordTopics.read(container, "offsets", size, topic_count)
        input_side, output_side = (
            Side(
                container.array(f"{name}.shared", np.float32, size, row_stride(dim)),
                container.array(f"{name}.offsets", np.float32, len(index), row_stride(dim)),
            )
            for name in ("input", "output")
        )
        return cls(input_side, output_side, index, dim)


def sum_rows(
    sums: Floats, targets: AnyArray, table: Floats, rows: AnyArray, weights: AnyArray
) -> None:
    """sums[targets] += weights * table[rows] on padded rows. A row number of -1 adds nothing."""
    weights = np.ascontiguousarray(weights, np.float32)
    add_rows(active_build(), sums, _int64(targets), table, _int64(rows), weights)


def _int64(numbers: AnyArray) -> Counts:
    return np.ascontiguousarray(numbers, np.int64)
