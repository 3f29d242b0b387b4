"""Words, one vector each, and the search for the nearest ones."""

import dataclasses
import difflib
import functools
import itertools
import re
import threading
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.tokens.unspaced import as_written
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.errors import UnknownWordError
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans
from jetools.vectors.frequency import most_frequent_rows
from jetools.vectors.nearest import nearest_rows
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.subwords.guesser import SubwordGuesser, guesser_needs, make_guesser
from jetools.vectors.top_k import top_k

MISSING = -1
# Suggestions for an unknown word come from so many frequent words, as difflib is slow.
SUGGESTED_WORDS = 200_000
# An error lists at most this many unknown words.
_LISTED_WORDS = 20
# The count assumed for the last of another tool's words: the usual --min-count.
_RAREST_COUNT = 5
# A word's entry in a dict, while that grows, with its id; and a folded copy of the word.
_ENTRY_BYTES, _STRING_BYTES = 100, 80
# Words are folded this many at a time.
_PIECE_WORDS = 1 << 14
# From this many words on, the effect of spelling on the vectors of prose stands out from chance.
_MEASURABLE_WORDS = 500
# Held while subwords are fitted, so that threads that share a table fit them once.
_FITTING = threading.Lock()


def fold(word: str) -> str:
    """Equal for words that differ only in case, in how accents are stored, or in _ for a space."""
    word = word.replace(" ", "_")
    return (
        word.lower()
        if word.isascii()
        else as_written(unicodedata.normalize("NFC", word.casefold()))
    )


def counts_from_ranks(size: int) -> Counts:
    """What Zipf's law implies for words in order of frequency."""
    return _RAREST_COUNT * size // np.arange(1, size + 1, dtype=np.int64)


def lookup_bytes(words: Sequence[str]) -> int:
    """The memory of the dicts that find these words."""
    return len(words) * (_ENTRY_BYTES if _all_folded(words) else 2 * _ENTRY_BYTES + _STRING_BYTES)


def _all_folded(words: Sequence[str]) -> bool:
    pieces = ("\n".join(words[piece]) for piece in spans(len(words), _PIECE_WORDS))
    return all(fold(piece) == piece for piece in pieces)


def _fold_all(words: Sequence[str]) -> list[str]:
    """Folds the words as one text, which is much quicker, unless one holds a line end."""
    folded = fold("\n".join(words)).split("\n")
    return folded if len(folded) == len(words) else list(map(fold, words))


class Guesser(Protocol):
    """Another tool's own way to make vectors for unseen words."""

    def guess(self, words: Sequence[str]) -> Floats:
        """A row for each word; zeros where there is no guess."""

    def memory_bytes(self) -> int: ...


@dataclasses.dataclass(frozen=True, eq=False)
class Lookup:
    """A row of `vectors` for each word asked for.

    An unknown word has MISSING as its id, and a row of zeros unless it was `guessed`.
    """

    vectors: Floats
    ids: Counts

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(self.ids != MISSING)

    @property
    def guessed(self) -> NDArray[np.bool_]:
        return np.asarray(~self.known & self.vectors.any(axis=1))

    @property
    def found(self) -> NDArray[np.bool_]:
        return self.known | self.guessed


@dataclasses.dataclass(frozen=True, eq=False)
class WordVectors:
    """Row i of `vectors` belongs to `words[i]`, and `label` names the table in messages.

    Other tools' vectors have no `counts`, so their order is taken for that of frequency. Guesses
    come from the `guesser`, or else from subwords, whose `subword_weights` are fitted at the first
    guess unless the model's file had them. STE's vectors have `information`: what each word tells
    of the topic, or 0 where that is unknown. `pretrained` is the static model that these vectors
    are from, or that their training started from.
    """

    words: list[str]
    vectors: Floats
    label: str = "the model"
    counts: AnyArray | None = None
    guesser: Guesser | None = None
    subword_weights: AnyArray | None = None
    information: Floats | None = None
    pretrained: Pretrained | None = None

    def __len__(self) -> int:
        return len(self.words)

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without the tables that are made from them when needed."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, itertools.count()))

    @functools.cached_property
    def folded_ids(self) -> dict[str, int]:
        """The most frequent spelling of each folded word."""
        if _all_folded(self.words):
            return self.ids
        pieces = (self.words[piece] for piece in spans(len(self), _PIECE_WORDS))
        folded = list(itertools.chain.from_iterable(map(_fold_all, pieces)))
        order = np.argsort(-self._counts, kind="stable")[::-1].tolist()
        return dict(zip(map(folded.__getitem__, order), order, strict=True))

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

    def most_frequent(self, count: int | None) -> "WordVectors":
        """A table of the `count` most frequent words, in their order here. None keeps all."""
        if count is None or count >= len(self):
            return self
        words, rows = most_frequent_rows(self.words, self._counts, count)
        counts = None if self.counts is None else self.counts[rows]
        return WordVectors(words, self.vectors[rows], self.label, counts, self.guesser)

    def find(self, word: str) -> int:
        """The id of the word as it is spelt, else of a word that folds alike, else MISSING."""
        for spelling in (word, word.replace(" ", "_"), word.replace("_", " ")):
            if (number := self.ids.get(spelling)) is not None:
                return number
        return self.folded_ids.get(fold(word), MISSING)

    def find_all(self, words: Iterable[str]) -> Counts:
        """What `find` gives for each of `words`."""
        words = list(words)
        ids = np.fromiter(map(self.ids.get, words, itertools.repeat(MISSING)), np.int64, len(words))
        if missing := np.flatnonzero(ids == MISSING).tolist():
            # Where every word of the table is folded, no other spelling of a folded word is there.
            if self.folded_ids is self.ids:
                missing = [place for place in missing if fold(words[place]) != words[place]]
            ids[missing] = [self.find(words[place]) for place in missing]
        return ids

    def vectors_for(
        self, words: Iterable[str], ignore_case: bool = False, guess: bool = False
    ) -> Lookup:
        """A row for each of `words`, as `find` finds them, or `find_folded` with `ignore_case`.

        An unknown word gets zeros, or with `guess` a vector from its spelling.
        """
        words = list(words)
        ids = self.find_folded(words) if ignore_case else self.find_all(words)
        vectors, missing = self.vectors[ids], np.flatnonzero(ids == MISSING)
        vectors[missing] = 0
        if guess and len(missing):
            unseen = [words[place] for place in missing.tolist()]
            vectors[missing] = self.guess(list(map(str.lower, unseen)) if ignore_case else unseen)
        return Lookup(vectors, ids)

    def guess(self, words: Sequence[str]) -> Floats:
        """A vector from each word's spelling; zeros where that says nothing. Safe on any thread.

        A phrase, with spaces or _, gets the mean of its words' vectors, known or guessed.
        """
        if self.guesser is not None and not self._holds_ids:
            return self.guesser.guess(words)
        if (subwords := self.subwords) is None:
            return np.zeros((len(words), self.dim), np.float32)
        guesses = subwords.guess(words)
        for place in [n for n, word in enumerate(words) if " " in word or "_" in word]:
            parts = self.vectors_for(re.findall("[^ _]+", words[place]), guess=True)
            guesses[place] = parts.vectors.sum(axis=0) / max(parts.found.sum(), 1)
        return guesses

    @property
    def spelling_informs(self) -> bool:
        """False for ids: words that look like them, or whose spelling does not predict the vectors.

        That cannot be measured for fastText, which builds its vectors from spelling. In a small
        table it may go unnoticed, so there words of different lengths get the benefit of the doubt.
        """
        if self._holds_ids:
            return False
        if len(self) < _MEASURABLE_WORDS and len(set(map(len, self.words))) > 1:
            return True
        return self.guesser is not None or self.subwords is not None

    @property
    def subwords(self) -> SubwordGuesser | None:
        """None if spelling says nothing about use in this table."""
        return self._fitted_subwords(threads=1)

    def prepare_guesses(self, resources: Resources) -> None:
        """Fit the subwords now, within `resources`, so that the first guess need not."""
        if self.guesser is None and not self._holds_ids and "_subwords" not in vars(self):
            needs = self.guesser_needs()
            threads = plan_memory(resources, needs).threads
            # Threads beyond the most that need memory of their own come free.
            self._fitted_subwords(resources.threads if threads == needs.most_threads else threads)

    def guess_bytes(self) -> int:
        """What the first guess will add to the resident size."""
        if self.guesser is not None:
            return self.guesser.memory_bytes()
        if self._holds_ids or "_subwords" in vars(self):
            return 0
        needs = self.guesser_needs()
        return needs.fixed + needs.per_thread

    def guesser_needs(self) -> Needs:
        """The memory for fitting `subwords`."""
        return guesser_needs(self.words, self._counts, self.dim)

    def _fitted_subwords(self, threads: int) -> SubwordGuesser | None:
        if self._holds_ids:
            return None
        with _FITTING:
            if "_subwords" not in vars(self):
                vars(self)["_subwords"] = make_guesser(
                    self.words, self._counts, self.vectors, self.subword_weights, threads
                )
        fitted: SubwordGuesser | None = vars(self)["_subwords"]
        return fitted

    @functools.cached_property
    def _holds_ids(self) -> bool:
        return Vocabulary(self.words, self._counts).holds_ids

    @property
    def _counts(self) -> AnyArray:
        return counts_from_ranks(len(self)) if self.counts is None else self.counts

    def find_folded(self, words: Iterable[str]) -> Counts:
        """Each word's id or MISSING, whatever its case, as in the standard evaluation scripts."""
        known = self.folded_ids
        return np.array([known.get(fold(word), MISSING) for word in words], np.int64)

    def require(self, word: str) -> int:
        """Like `find`, but an unknown word is an error that offers similar spellings."""
        number = self.find(word)
        if number == MISSING:
            raise self.unknown([word])
        return number

    def unknown(self, words: Sequence[str], advice: str = "") -> UnknownWordError:
        """The error for these words. It offers similar spellings, and then any `advice`."""
        close = [match for word in words[:3] for match in self._suggestions(word)]
        remedy = f"Did you mean {' or '.join(map(repr, close))}?"
        if not close and self.counts is not None:
            remedy = "Words rarer than --min-count are left out of a model."
        elif not close:
            remedy = f"Its words look like {', '.join(map(repr, self.words[:3]))}."
        listed = ", ".join(map(repr, words[:_LISTED_WORDS]))
        if len(words) > _LISTED_WORDS:
            listed += f" and {len(words) - _LISTED_WORDS:,} more"
        message = f"{self.label}: the vocabulary lacks {listed}. {remedy} {advice}"
        return UnknownWordError(message.rstrip())

    def _suggestions(self, word: str) -> list[str]:
        """The word with a tag, as in cat_NOUN, cat|NOUN or /c/en/cat; else similar spellings."""
        offered, _ = most_frequent_rows(self.words, self._counts, SUGGESTED_WORDS)
        tagged = re.compile(f"(.*/)?(?i:{re.escape(word)})(_[A-Z]+|[|/#].+)?")
        return list(filter(tagged.fullmatch, offered))[:3] or difflib.get_close_matches(
            word, offered, 3, 0.75
        )

    def spellings_of(self, ids: Counts) -> set[int]:
        """These words, and all that differ from one of them only in case."""
        commonest = self.commonest_spellings
        return set(np.flatnonzero(np.isin(commonest, commonest[ids])).tolist())

    def unit(self, ids: Counts | slice | int) -> Floats:
        return unit_rows(self.vectors[ids])

    def nearest(
        self, vector: Floats, count: int, exclude: Collection[int] = ()
    ) -> list[tuple[str, float]]:
        """The `count` words nearest to `vector`, best first. It skips ids in `exclude`."""
        cosines = self.vectors @ unit_rows(vector) / self.lengths
        best = [i for i in top_k(cosines, count + len(exclude)).tolist() if i not in exclude]
        return [(self.words[i], float(cosines[i])) for i in best[:count]]

    def neighbors_of(self, ids: Counts, count: int, threads: int = 1) -> tuple[Counts, Floats]:
        """The ids and cosines of the `count` other words nearest to each of `ids`, best first."""
        count, scales = min(count, len(self) - 1), np.reciprocal(self.lengths)
        return nearest_rows(
            self.vectors[ids], self.vectors, count, threads, scales=scales, skipped=ids
        )
