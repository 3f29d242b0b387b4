"""Words as arrays of letters, and indexes from the parts of a spelling to its words."""

import dataclasses
import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Counts, Ids
from jetools.runtime.threads import spans
from jetools.vectors.subwords import _subwords

# Words are packed and compared this many at a time, which bounds the temporary objects.
PIECE_WORDS = 4096


def count_letters(words: Sequence[str]) -> int:
    """About how many letters `Spellings` keeps of these words, for planning memory."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    return int(np.minimum(lengths, _subwords.MOST_LETTERS).sum())


@dataclasses.dataclass(frozen=True)
class Spellings:
    """Word i is the code points `letters[starts[i] : starts[i + 1]]`: in lower case and NFC."""

    letters: Ids
    starts: Counts

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        text, starts = bytearray(), np.zeros(len(words) + 1, np.int64)
        for piece in spans(len(words), PIECE_WORDS):
            plain = list(map(_plain, words[piece]))
            text += "".join(plain).encode("utf-32-le", "surrogatepass")
            starts[1:][piece] = list(map(len, plain))
        return cls(np.frombuffer(text, np.uint32), np.cumsum(starts, out=starts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Counts:
        return np.diff(self.starts)

    @functools.cached_property
    def has_digit(self) -> NDArray[np.bool_]:
        """Such words, as 1980 and 1989 or A320 and A380, differ in just what tells them apart."""
        digits = np.flatnonzero((self.letters >= ord("0")) & (self.letters <= ord("9")))
        return np.asarray(np.diff(np.searchsorted(digits, self.starts)) > 0)

    def keys(self, kind: int, words: Counts | None = None) -> AnyArray:
        """key << 32 | word, for each key of the given words, or of all."""
        words = np.arange(len(self)) if words is None else words
        # An n-gram of each of four lengths starts at a letter; no other kind has as many keys.
        most = 4 * len(self.letters) if kind == _subwords.NGRAMS else len(self.letters)
        entries = np.empty(most + 2 * len(words), np.uint64)
        return entries[: _subwords.list_keys(self, kind, words, entries)]


def _plain(word: str) -> str:
    word = word[: 2 * _subwords.MOST_LETTERS].lower().replace(" ", "_")
    return unicodedata.normalize("NFC", word)[: _subwords.MOST_LETTERS]


@dataclasses.dataclass(frozen=True)
class Postings:
    """An inverted index: the words of `keys[k]` are `words[starts[k] : starts[k + 1]]`.

    `directory[key >> shift]` is the position of the first key with those leading bits.
    """

    keys: Ids
    starts: Counts
    words: Ids
    directory: Counts
    shift: int

    @classmethod
    def of(cls, spellings: Spellings, kind: int, words: Counts | None = None) -> "Postings":
        entries = spellings.keys(kind, words)
        entries.sort()
        members, keys = entries.view(np.uint32).reshape(-1, 2).T  # little-endian halves
        is_start = np.ones(len(keys) + 1, np.bool_)
        np.not_equal(keys[1:], keys[:-1], out=is_start[1:-1])
        keys, members = keys[is_start[:-1]], members.copy()
        del entries
        bits = max(len(keys).bit_length() - 2, 1)  # two to four keys for each directory entry
        firsts = np.arange(1 << bits, dtype=np.uint32) << np.uint32(32 - bits)
        directory = np.append(np.searchsorted(keys, firsts), len(keys))
        return cls(keys, np.flatnonzero(is_start), members, directory, 32 - bits)

    @property
    def sizes(self) -> Counts:
        """The number of words of each key."""
        return np.diff(self.starts)
