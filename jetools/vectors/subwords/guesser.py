"""Guesses a vector for any string, from its n-grams and the known words in it or one edit away."""

from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.errors import JetoolsError
from jetools.runtime.planner import Needs
from jetools.runtime.threads import spans
from jetools.vectors.frequency import most_frequent_rows
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.directions import Directions
from jetools.vectors.subwords.regression import (
    SMALLEST_SHARE,
    NgramRegression,
    Targets,
    index_bytes,
    most_solvers,
    solver_bytes,
)
from jetools.vectors.subwords.spellings import Postings, Spellings, count_letters

# Guesses draw on this many of the most frequent words, which bounds their time and memory. Beyond
# that, a vocabulary is mostly names and misspellings.
MOST_WORDS = 500_000
# The vector of an n-gram with more words than this is summed in advance. It affects only speed.
COMMON_NGRAM = 12
# The weight of a known word one edit away, beside 1 for the n-grams. It rises from nothing at
# SHORT_WORD letters to this at LONG_WORD, as short words are often one edit apart by chance.
CORRECTION_WEIGHT = 0.8
SHORT_WORD, LONG_WORD = 2, 6
# A known word inside an unseen one weighs its share of the letters to this power. So "happiness"
# says much about "unhappiness", and "pine" next to nothing.
PART_POWER = 3
# Words are guessed this many at a time, which bounds the temporary arrays.
BATCH_WORDS = 1024


def guesser_needs(words: list[str], counts: AnyArray, dim: int) -> Needs:
    """The memory for `make_guesser` with these `words` and `counts`, and `dim` columns."""
    words, chosen = most_frequent_rows(words, counts, MOST_WORDS)
    size, letters = len(words), count_letters(words)
    # The weights in half and in single precision, the rows of the common n-grams, and a copy of the
    # vectors unless they are the table's first.
    rows = dim * size * (6 + 2 + (0 if isinstance(chosen, slice) else 4))
    return Needs(
        "guessing vectors from spelling",
        fixed=index_bytes(size, letters) + 20 * letters + rows,
        per_thread=solver_bytes(size),
        most_threads=most_solvers(dim),
    )


def fit_weights(regression: NgramRegression, targets: Targets, dim: int, threads: int) -> AnyArray:
    """The dual weights in half precision, as a model's file keeps them."""
    weights = np.empty((len(regression.norms), dim), np.float16)
    for columns, block in regression.dual_weights(targets, dim, threads):
        weights[:, columns] = block
    return weights


def make_guesser(
    words: list[str],
    counts: AnyArray,
    vectors: Floats,
    weights: AnyArray | None = None,
    threads: int = 1,
) -> "SubwordGuesser | None":
    """A guesser from `words` with their `counts` and `vectors`; None if spelling says nothing.

    `weights` are the dual weights of the first words, if a model's file has them. Without them, or
    if those are not the most frequent words, the weights are fitted here on `threads` threads.
    """
    words, chosen = most_frequent_rows(words, counts, MOST_WORDS)
    spellings, counts = Spellings.of(words), counts[chosen]
    if not len(spellings.letters):
        return None
    regression, directions = NgramRegression(spellings, counts), Directions(vectors[chosen])
    if weights is None or not isinstance(chosen, slice):
        dim = vectors.shape[1]
        if regression.share_of_spelling(directions.columns, dim, threads) < SMALLEST_SHARE:
            return None
        weights = fit_weights(regression, directions.columns, dim, threads)
    return SubwordGuesser(spellings, counts, directions, regression, weights)


class SubwordGuesser:
    """Any number of threads may share one. A guess does not depend on the rest of its batch."""

    def __init__(
        self,
        spellings: Spellings,
        counts: AnyArray,
        directions: Directions,
        regression: NgramRegression,
        weights: AnyArray,
    ) -> None:
        self._spellings, self._counts = spellings, counts.astype(np.float64)
        self._directions, self._regression = directions, regression
        self._deletions = Postings.of(
            spellings, _subwords.DELETIONS, np.flatnonzero(~spellings.has_digit)
        )
        self._rows: Floats = np.divide(weights, regression.norms, dtype=np.float32)
        if not np.isfinite(self._rows.sum(dtype=np.float64)):
            raise JetoolsError("the model's subwords hold NaN or infinity. Train it again.")
        sizes = regression.ngrams.sizes
        common = np.flatnonzero(sizes > COMMON_NGRAM)
        common = common[np.argsort(-sizes[common], kind="stable")[: len(spellings) // 2]]
        self._places = np.full(len(sizes), -1, np.int32)
        self._places[common] = np.arange(len(common))
        self._sums = self._ngram_sums(self._rows, self._places, len(common))
        # An unseen word is a rare one, so a guess takes its length and mean from the rarer half.
        rarer = np.zeros(len(spellings), np.bool_)
        rarer[np.argsort(-self._counts, kind="stable")[len(spellings) // 2 :]] = True
        self._length = np.float32(np.median(directions.lengths[rarer]) or directions.lengths.max())
        self._mean = directions.mean_of(rarer)
        self._spread = np.sqrt(np.maximum(1 - np.square(self._mean).sum(), np.float32(0)))

    def guess(self, words: Sequence[str]) -> Floats:
        """A row for each word: zeros if no known word shares an n-gram or is one edit away."""
        guesses = np.empty((len(words), self._rows.shape[1]), np.float32)
        for batch in spans(len(words), BATCH_WORDS):
            guesses[batch] = self._guess_batch(Spellings.of(words[batch]))
        return guesses

    def corrections(self, words: Sequence[str]) -> Counts:
        """For each word, the row of the most frequent known word within one edit, or -1.

        An edit inserts, deletes or replaces a letter, or swaps two that are adjacent. Words with
        digits or of one or two letters are not corrected.
        """
        return self._correct(Spellings.of(words))

    def bucket_rows(self, buckets: int, threads: int = 1) -> Floats:
        """Rows for fastText's hashed 3- to 6-grams, whose mean over a word approximates its guess.

        A mean of rows can neither add a constant nor correct a typo. So they are fitted anew,
        to vectors that keep their mean, and scaled to give the known words their usual length.
        """
        regression, directions = self._regression, self._directions
        rows = np.empty_like(self._rows)
        for columns, block in regression.dual_weights(
            lambda columns: directions.columns(columns) + directions.mean[columns],
            rows.shape[1],
            threads,
        ):
            rows[:, columns] = block / regression.norms
        ngrams_per_word = len(regression.ngrams.words) / len(rows)
        rows *= self._length * ngrams_per_word / np.median(regression.norms)
        places = (regression.ngrams.keys % np.uint32(buckets)).astype(np.int32)
        return self._ngram_sums(rows, places, buckets)

    def _guess_batch(self, asked: Spellings) -> Floats:
        regression, lengths = self._regression, asked.lengths
        sums = np.zeros((len(asked), self._rows.shape[1]), np.float32)
        _subwords.add_ngrams(
            regression.ngrams, regression.squares, self._rows, self._sums, self._places, asked, sums
        )
        sums, corrections = unit_rows(sums), self._correct(asked)
        near = np.flatnonzero(corrections >= 0)
        trust = np.interp(lengths[near], (SHORT_WORD, LONG_WORD), (0, CORRECTION_WEIGHT))
        self._add_words(sums, near, corrections[near], trust)
        parts = np.full((len(asked), _subwords.MOST_PARTS), -1)
        _subwords.find_parts(self._spellings, self._deletions, asked, parts)
        wholes, parts = np.nonzero(parts >= 0)[0].copy(), parts[parts >= 0]
        shares = (self._spellings.starts[parts + 1] - self._spellings.starts[parts]) / lengths[
            wholes
        ]
        self._add_words(sums, wholes, parts, shares**PART_POWER)
        guesses = unit_rows(self._mean + self._spread * unit_rows(sums))
        return np.asarray(guesses * (self._length * sums.any(axis=1, keepdims=True)))

    def _add_words(self, sums: Floats, places: Counts, words: Counts, weights: AnyArray) -> None:
        rows = unit_rows(self._directions.rows(words))
        _subwords.add_rows(sums, places, rows, np.arange(len(rows)), weights.astype(np.float32))

    def _ngram_sums(self, rows: Floats, places: AnyArray, count: int) -> Floats:
        sums = np.zeros((count, rows.shape[1]), np.float32)
        _subwords.sum_by_key(self._regression.ngrams, places, self._regression.squares, rows, sums)
        return sums

    def _correct(self, asked: Spellings) -> Counts:
        found = np.empty(len(asked), np.int64)
        _subwords.correct(self._spellings, self._deletions, self._counts, asked, found)
        found[asked.has_digit | (asked.lengths <= SHORT_WORD)] = -1
        return found
