"""Words and their counts as three arrays, which take a third of the memory of a list."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.corpus import _text
from jetools.corpus.reading.documents import INNER_SPACE
from jetools.formats.strings import pack_strings
from jetools.runtime.arrays import AnyArray, Counts

_FLIP_TOP_BIT = bytes(byte ^ 0x80 for byte in range(256))


@dataclasses.dataclass(frozen=True, eq=False)
class WordCounts:
    """Word k is the UTF-8 in `data[ends[k - 1] : ends[k]]`, with INNER_SPACE for any space."""

    data: AnyArray
    ends: Counts
    counts: Counts

    @classmethod
    def empty(cls, words: int, size: int) -> "WordCounts":
        return cls(np.empty(size, np.uint8), np.empty(words, np.int64), np.empty(words, np.int64))

    @classmethod
    def of(cls, words: Sequence[str], counts: Counts) -> "WordCounts":
        data, ends = pack_strings("words", words).values()
        data[data == ord(" ")] = ord(INNER_SPACE)
        return cls(data, ends, counts)

    @classmethod
    def joined(cls, parts: Sequence["WordCounts"]) -> "WordCounts":
        parts = parts or [cls.empty(0, 0)]
        offsets = itertools.accumulate((len(part.data) for part in parts), initial=0)
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.ends + at for part, at in zip(parts, offsets, strict=False)]),
            np.concatenate([part.counts for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.ends.nbytes + self.counts.nbytes

    def between(self, first: int, last: int) -> "WordCounts":
        last = min(last, len(self))
        start, end = self._start(first), self._start(last)
        ends = self.ends[first:last] - start
        return WordCounts(self.data[start:end], ends, self.counts[first:last])

    def where(self, kept: AnyArray) -> "WordCounts":
        lengths = np.diff(self.ends, prepend=0)
        return WordCounts(
            self.data[np.repeat(kept, lengths)], np.cumsum(lengths[kept]), self.counts[kept]
        )

    def pieces(self, size: int) -> Iterator["WordCounts"]:
        """Consecutive parts of about `size` bytes, or one word if that is more."""
        first = 0
        while first < len(self):
            ends = self.ends[first : first + size // 32]
            fitting = int(np.searchsorted(ends, self._start(first) + size // 2, "right"))
            yield self.between(first, first := first + max(fitting, 1))

    def ranked(self) -> "WordCounts":
        """By falling count; ties in GloVe's order, which compares bytes as signed."""
        out = WordCounts.empty(len(self), len(self.data))
        _text.sort_words(self, out)
        return out

    def rank(self, index: int) -> tuple[int, bytes]:
        """A key that sorts as `ranked` does."""
        word = self.data[self._start(index) : self.ends[index]].tobytes()
        return -int(self.counts[index]), (word + b"\0").translate(_FLIP_TOP_BIT)

    def spelt(self) -> AnyArray:
        """`data` with real spaces, as files hold it."""
        return np.where(self.data == ord(INNER_SPACE), np.uint8(ord(" ")), self.data)

    def words(self) -> list[str]:
        data, bounds = self.spelt().tobytes(), [0, *self.ends.tolist()]
        return [data[start:end].decode() for start, end in itertools.pairwise(bounds)]

    def _start(self, index: int) -> int:
        return int(self.ends[index - 1]) if index else 0
