"""Guesses a vector for any string, from its n-grams and the known words in it or one edit away."""

from collections.abc import Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.planner import Needs
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.frequency import most_frequent_rows
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.directions import Directions
from jetools.vectors.subwords.regression import (
    NgramRegression,
    index_bytes,
    most_solvers,
    solver_bytes,
)
from jetools.vectors.subwords.spellings import PIECE_WORDS, Postings, Spellings, count_letters

# Guesses draw on this many of the most frequent words, which bounds their time and memory. Beyond
# that, a vocabulary is mostly names and misspellings.
MOST_WORDS = 500_000
# The vector of an n-gram with more words than this is summed in advance. It affects only speed.
COMMON_NGRAM = 12
# Those n-grams are dealt out among this many tasks. It affects only speed.
SUMMING_TASKS = 64
# The bits of a half-precision number's exponent, which are all set in NaN and infinity.
_EXPONENT = 0x7C00


def guesser_needs(words: list[str], counts: AnyArray, dim: int) -> Needs:
    """The memory for `make_guesser` with these `words` and `counts`, and `dim` columns."""
    words, chosen = most_frequent_rows(words, counts, MOST_WORDS)
    size, letters = len(words), count_letters(words)
    # These are the weights, the rows of the common n-grams, and a copy of the vectors unless they
    # are the table's first.
    rows = dim * size * (2 + 2 + (0 if isinstance(chosen, slice) else 4))
    return Needs(
        "guessing vectors from spelling",
        fixed=index_bytes(size, letters) + 20 * letters + rows,
        per_thread=solver_bytes(size),
        most_threads=most_solvers(dim),
    )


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
    regression = NgramRegression(spellings, counts, threads)
    directions = Directions(vectors[chosen], threads)
    if weights is None or not isinstance(chosen, slice):
        dim = vectors.shape[1]
        if not regression.spelling_informs(directions.columns, dim, threads):
            return None
        weights = regression.dual_weights(directions.columns, dim, threads)
    return SubwordGuesser(spellings, counts, directions, NgramVectors(regression, weights), threads)


class NgramVectors:
    """The vector of each n-gram, as a weighted sum of the dual weights of its words.

    `duals` has the bits of those. A common n-gram has a row of `sums`, which `places` names.
    """

    def __init__(self, regression: NgramRegression, weights: AnyArray) -> None:
        self.regression, self.duals = regression, np.ascontiguousarray(weights).view(np.uint16)
        for piece in spans(len(weights), PIECE_WORDS):
            if (self.duals[piece] & _EXPONENT).max() == _EXPONENT:
                raise JetoolsError("the model's subwords hold NaN or infinity. Train it again.")
        self.places = np.full(len(regression.squares), -1, np.int32)
        self.sums = np.zeros((0, weights.shape[1]), np.float32)

    def sum_common(self, threads: int) -> None:
        """Sums the vectors of the n-grams that have many words, so that a guess need not."""
        sizes = self.regression.ngrams.sizes
        common = np.flatnonzero(sizes > COMMON_NGRAM)
        common = common[np.argsort(-sizes[common], kind="stable")[: len(self.duals) // 2]]
        self.places[common] = np.arange(len(common))
        self.sums = np.zeros((len(common), self.duals.shape[1]), np.float32)

        def add(task: int) -> None:
            _subwords.add_ngrams(self, common[task::SUMMING_TASKS], self.places, self.sums)

        list(parallel_map(add, range(SUMMING_TASKS), threads))


class SubwordGuesser:
    """Any number of threads may share one. A guess does not depend on the rest of its batch."""

    def __init__(
        self,
        spellings: Spellings,
        counts: AnyArray,
        directions: Directions,
        ngrams: NgramVectors,
        threads: int,
    ) -> None:
        self.spellings, self.counts = spellings, counts.astype(np.float64)
        self.directions, self.ngrams = directions, ngrams
        plain = np.flatnonzero(~spellings.has_digit)
        self.deletions = Postings.of(spellings, _subwords.DELETIONS, plain, threads)
        ngrams.sum_common(threads)
        # An unseen word is a rare one, so a guess takes its length and mean from the rarer half.
        rarer = np.zeros(len(spellings), np.bool_)
        rarer[np.argsort(-self.counts, kind="stable")[len(spellings) // 2 :]] = True
        self.length = float(np.median(directions.lengths[rarer]) or directions.lengths.max())
        self.mean = directions.mean_of(rarer)
        self.spread = max(1 - float(np.square(self.mean).sum()), 0) ** 0.5

    def guess(self, words: Sequence[str]) -> Floats:
        """A row for each word: zeros if no known word shares an n-gram or is one edit away."""
        guesses = np.zeros((len(words), len(self.mean)), np.float32)
        _subwords.guess(self, Spellings.of(words), guesses)
        return guesses

    def bucket_rows(self, buckets: int, threads: int = 1) -> Floats:
        """Rows for fastText's hashed 3- to 6-grams, whose mean over a word approximates its guess.

        A mean of rows can neither add a constant nor correct a typo. So they are fitted anew,
        to vectors that keep their mean, and scaled to give the known words their usual length.
        """
        regression, directions, dim = self.ngrams.regression, self.directions, len(self.mean)
        weights = regression.dual_weights(
            lambda columns: directions.columns(columns) + directions.mean[columns], dim, threads
        )
        places = (regression.ngrams.keys % np.uint32(buckets)).astype(np.int32)
        rows = np.zeros((buckets, dim), np.float32)
        fitted = NgramVectors(regression, weights)
        _subwords.add_ngrams(fitted, np.arange(len(places)), places, rows)
        ngrams_per_word = len(regression.ngrams.words) / len(weights)
        rows *= self.length * ngrams_per_word / np.median(regression.norms)
        return rows
