"""Many words as a few arrays, so that making their rows needs no Python object for each."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from jetools.corpus.reading.documents import INNER_SPACE
from jetools.runtime.arrays import AnyArray, Counts, Ids
from jetools.runtime.simd import active_build
from jetools.text_search import _kernels
from jetools.vectors.table import fold


@dataclasses.dataclass(frozen=True, eq=False)
class Words:
    """Word k is the UTF-8 in `text[starts[k] : starts[k + 1]]`, less the LF that ends it."""

    text: bytes
    starts: Counts

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        text = "\n".join([*words, ""])
        if text.count("\n") > len(words):  # another tool's word may hold anything
            text = "".join([word.replace("\n", " ") + "\n" for word in words])
        data = text.encode(errors="replace")
        return cls(data, _starts(np.frombuffer(data, np.uint8), "\n"))

    @classmethod
    def renumbering(cls, text: bytes | AnyArray, ids: Ids, first: int) -> tuple["Words", Counts]:
        """The distinct tokens of `text` whose `ids` are at least `first`, and those ids.

        In `ids`, the words are numbered anew from `first`.
        """
        build, data = active_build(), np.empty(len(text) + 1, np.uint8)
        _kernels.select_tokens(build, text, ids, first, data)
        most = int(np.count_nonzero(ids >= first))
        slots = np.zeros(2 << most.bit_length(), np.uint32)
        starts, old_ids = np.zeros(most + 1, np.int64), np.empty(most, np.int64)
        count = _kernels.number_tokens(build, data, ids, first, slots, starts, old_ids)
        return cls(data[: starts[count]].tobytes(), starts[: count + 1]), old_ids[:count]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def strings(self, places: Counts | Ids) -> list[str]:
        bounds = zip(self.starts[places].tolist(), self.starts[places + 1].tolist(), strict=True)
        return [self.text[a : b - 1].decode().replace(INNER_SPACE, " ") for a, b in bounds]

    def folded(self) -> "FoldedWords":
        # Folding leaves no space in a word, so spaces can end them.
        text = fold(self.text.decode().replace(INNER_SPACE, " ")).replace("\n", " ")
        characters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        starts = _starts(characters, " ")[:-1]
        digits = _is_digit().take(characters, mode="clip")
        return FoldedWords(characters, starts, np.logical_or.reduceat(digits, starts))


@dataclasses.dataclass(frozen=True, eq=False)
class FoldedWords:
    """Word k, in lower case, is the code points from `characters[starts[k]]` up to a space."""

    characters: Ids
    starts: Counts
    has_digit: AnyArray

    def __getitem__(self, places: Counts) -> "FoldedWords":
        return FoldedWords(self.characters, self.starts[places], self.has_digit[places])


def _starts(units: AnyArray, end: str) -> Counts:
    return np.concatenate([[0], np.flatnonzero(units == ord(end)) + 1])


@functools.cache
def _is_digit() -> AnyArray:
    """For each code point below 0x2000, which takes in the digits of all common scripts."""
    return np.array([chr(code).isdecimal() for code in range(0x2000)])
