"""Words, one vector each, and the search for the nearest ones."""

import dataclasses
import difflib
import functools
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import Counts, Floats, unit_rows
from jetools.runtime.errors import UnknownWordError
from jetools.vectors.top_k import top_k

MISSING = -1
# Suggestions for an unknown word come from so many frequent words, as difflib is slow.
SUGGESTED_WORDS = 200_000


def fold(word: str) -> str:
    """Equal for words that differ only in case or in how their accents are stored."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold())


@dataclasses.dataclass(frozen=True, eq=False)
class Lookup:
    """A row of `vectors` for each word asked for. An unknown word has zeros, and MISSING as id."""

    vectors: Floats
    ids: Counts

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(self.ids != MISSING)


@dataclasses.dataclass(frozen=True, eq=False)
class WordVectors:
    """Row i of `vectors` belongs to `words[i]`. Frequent words come first."""

    words: list[str]
    vectors: Floats
    label: str = "the model"

    def __len__(self) -> int:
        return len(self.words)

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @functools.cached_property
    def folded_ids(self) -> dict[str, int]:
        """The most frequent spelling of each folded word."""
        return {fold(self.words[number]): number for number in reversed(range(len(self)))}

    @functools.cached_property
    def commonest_spellings(self) -> Counts:
        """For each word, the id of its most frequent spelling."""
        if len(self.folded_ids) == len(self):
            return np.arange(len(self), dtype=np.int64)
        return self.find_folded(self.words)

    @functools.cached_property
    def lengths(self) -> Floats:
        """What to divide each row by to get a unit vector; 1 for a row of zeros."""
        lengths: Floats = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        lengths[lengths == 0] = 1
        return lengths

    def first(self, count: int | None) -> "WordVectors":
        if count is None or count >= len(self):
            return self
        return WordVectors(self.words[:count], self.vectors[:count], self.label)

    def find(self, word: str) -> int:
        """The id of the word as it is spelt, else of another case of it, else MISSING."""
        number = self.ids.get(word)
        return self.folded_ids.get(fold(word), MISSING) if number is None else number

    def find_all(self, words: Iterable[str]) -> Counts:
        return np.fromiter(map(self.find, words), np.int64)

    def vectors_for(self, words: Iterable[str], ignore_case: bool = False) -> Lookup:
        """The one way from words to vectors: by `find`, or with `ignore_case` by `find_folded`."""
        ids = self.find_folded(words) if ignore_case else self.find_all(words)
        vectors = self.vectors[ids]
        vectors[ids == MISSING] = 0
        return Lookup(vectors, ids)

    def find_folded(self, words: Iterable[str]) -> Counts:
        """Ids, or MISSING, whatever the case: the rule of the standard evaluation scripts."""
        known = self.folded_ids
        return np.array([known.get(fold(word), MISSING) for word in words], np.int64)

    def require(self, word: str) -> int:
        """Like `find`, but an unknown word is an error that offers similar spellings."""
        number = self.find(word)
        if number == MISSING:
            raise self.unknown([word])
        return number

    def unknown(self, words: Sequence[str]) -> UnknownWordError:
        offered = self.words[:SUGGESTED_WORDS]
        close = [
            match
            for word in words[:3]
            for match in difflib.get_close_matches(word, offered, 3, 0.75)
        ]
        remedy = f"Did you mean {' or '.join(map(repr, close))}?"
        if not close:
            remedy = "Words rarer than --min-count are left out of a model."
        listed = ", ".join(map(repr, words))
        return UnknownWordError(f"{self.label}: the vocabulary lacks {listed}. {remedy}")

    def unit(self, ids: Counts | slice | int) -> Floats:
        return unit_rows(self.vectors[ids])

    def nearest(
        self, vector: Floats, count: int, exclude: Collection[int] = ()
    ) -> list[tuple[str, float]]:
        """The `count` words of the highest cosine with `vector`, best first."""
        cosines = self.vectors @ unit_rows(vector) / self.lengths
        best = [i for i in top_k(cosines, count + len(exclude)).tolist() if i not in exclude]
        return [(self.words[i], float(cosines[i])) for i in best[:count]]
