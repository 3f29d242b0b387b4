"""Words as arrays of letters, and indexes from the parts of a spelling to its words."""

import dataclasses
import functools
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Counts, Ids
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords import _subwords

# Words are packed and compared this many at a time, which bounds the temporary objects.
PIECE_WORDS = 4096
# An index is sorted in runs of at least so many words, and in at most so many runs.
SORTED_WORDS, KEY_RANGES = 4096, 64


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
        pieces = [_letters(words[piece]) for piece in spans(max(len(words), 1), PIECE_WORDS)]
        letters, lengths = map(np.concatenate, zip(*pieces, strict=True))
        return cls(letters, np.concatenate([[0], np.cumsum(lengths)]))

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

    def sorted_keys(self, kind: int, words: Counts) -> AnyArray:
        """key << 32 | word, for each key of the given words, in rising order."""
        # An n-gram of each of four lengths starts at a letter; no other kind has as many keys.
        letters = int((self.starts[words + 1] - self.starts[words]).sum())
        entries = np.empty(4 * letters + 2 * len(words), np.uint64)
        return np.sort(entries[: _subwords.list_keys(self, kind, words, entries)])


def _letters(words: Sequence[str]) -> tuple[Ids, Counts]:
    """The letters that are kept of these words, end to end, and how many each word has."""
    # Spaces count as _, which leaves the space free to end each word.
    if (text := " ".join([*words, ""])).count(" ") != len(words):
        text = " ".join([*(word.replace(" ", "_") for word in words), ""])
    text = unicodedata.normalize("NFC", text.lower())
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kept = letters != ord(" ")
    ends = np.flatnonzero(~kept)
    lengths = np.diff(ends, prepend=-1) - 1
    for word in np.flatnonzero(lengths > _subwords.MOST_LETTERS):
        kept[ends[word] - lengths[word] + _subwords.MOST_LETTERS : ends[word]] = False
    return letters[kept], np.minimum(lengths, _subwords.MOST_LETTERS)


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
    def of(
        cls, spellings: Spellings, kind: int, words: Counts | None = None, threads: int = 1
    ) -> "Postings":
        """The index of the keys of one `kind`, for the given `words` or for all."""
        chosen = np.arange(len(spellings)) if words is None else words
        shares = np.array_split(chosen, min(len(chosen) // SORTED_WORDS + 1, KEY_RANGES))
        runs = list(parallel_map(functools.partial(spellings.sorted_keys, kind), shares, threads))
        # Keys are hashes, so equal ranges of them hold about equal parts of every sorted run.
        edges = (np.arange(len(runs), dtype=np.uint64) << np.uint64(32)) // np.uint64(len(runs))
        cuts = np.array([[*run.searchsorted(edges << np.uint64(32)), len(run)] for run in runs])
        firsts = cuts.sum(axis=0)
        members = np.empty(firsts[-1], np.uint32)

        def merge(part: int) -> tuple[Ids, Counts]:
            bounds = cuts[:, part : part + 2].tolist()
            entries = np.concatenate([run[a:b] for run, (a, b) in zip(runs, bounds, strict=True)])
            entries.sort()
            halves = entries.view(np.uint32).reshape(-1, 2).T  # The word is the low half.
            members[firsts[part] : firsts[part + 1]], keys = halves
            is_start = np.ones(len(keys), np.bool_)
            np.not_equal(keys[1:], keys[:-1], out=is_start[1:])
            starts = np.flatnonzero(is_start)
            return keys[starts], starts + firsts[part]

        merged = list(parallel_map(merge, range(len(runs)), threads))
        runs.clear()
        keys, starts = map(np.concatenate, zip(*merged, strict=True))
        bits = max(len(keys).bit_length() - 2, 1)  # A directory entry has two to four keys.
        sizes = np.bincount(keys >> np.uint32(32 - bits), minlength=1 << bits)
        directory = np.concatenate([[0], np.cumsum(sizes)])
        return cls(keys, np.append(starts, len(members)), members, directory, 32 - bits)

    @property
    def sizes(self) -> Counts:
        """The number of words of each key."""
        return np.diff(self.starts)
