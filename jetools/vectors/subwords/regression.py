"""Ridge regression of word vectors on their character n-grams.

A word's row of the matrix A weighs each of its n-grams by IDF, and has length 1. Its vector is
modelled as y = A w + own part + noise, where the n-grams' vectors w have variance 1. With D the
variances of the other two terms, the dual weights are a = (A A' + D)^-1 y. The posterior mean of
the n-grams' vectors is then A' a, and that of a word's vector is y - noise variance * a.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.spellings import Postings, Spellings

Result = TypeVar("Result")
# Gives some columns of every word's target.
Targets = Callable[[slice], Floats]

# The variance of what a word means beyond its n-grams: as much as they explain.
OWN_VARIANCE = 1.0
# The noise variance is (NOISY_COUNT / count) ** NOISE_POWER. It falls far more slowly than that of
# a mean, since analogies suffer if rare and frequent words are treated very differently.
NOISY_COUNT, NOISE_POWER = 25.0, 0.25
# An n-gram that starts a word weighs this much more: in most languages the stem comes first.
PREFIX_WEIGHT = 3.0
# Conjugate-gradient steps. The own variance keeps the system well conditioned.
STEPS = 8
# Pseudo-count that shrinks the measured share of spelling towards zero when few words share
# n-grams. Two words that share half of theirs count 0.5.
PSEUDO_COUNT = 10.0
# Below this share of the vectors' variance, spelling is taken to say nothing about use.
SMALLEST_SHARE = 0.03
# A few hundred ids can reach that share by chance, so it must also be this many standard errors.
LEAST_ERRORS = 2.5
# The standard error is estimated from so many random pairs of words.
SAMPLED_PAIRS = 4096


def index_bytes(words: int, letters: int) -> int:
    """The peak while an `NgramRegression` is made. A word has about four n-grams a letter."""
    return 80 * letters + 64 * words


def solver_bytes(words: int) -> int:
    """For each thread: the solver's four blocks of columns, a block of targets and a result."""
    return 6 * 4 * _subwords.COLUMNS * words


def most_solvers(dim: int) -> int:
    return -(-dim // _subwords.COLUMNS)


class NgramRegression:
    """`squares` holds each n-gram's squared weight, and `norms` each word's length before scaling.

    Columns are independent, so each thread takes a block of them and threads change no result.
    """

    def __init__(self, spellings: Spellings, counts: AnyArray) -> None:
        size = len(spellings)
        self.ngrams = Postings.of(spellings, _subwords.NGRAMS)
        sizes = self.ngrams.sizes.astype(np.float32)
        self.squares: Floats = np.log(np.float32(size + 1) / sizes) ** 2
        prefixes = Postings.of(spellings, _subwords.PREFIXES).keys
        self.squares[np.searchsorted(self.ngrams.keys, prefixes)] *= PREFIX_WEIGHT**2
        total, self._shared = np.zeros((2, size), np.float32)
        _subwords.sum_by_word(self.ngrams, self.squares, total)
        _subwords.sum_by_word(self.ngrams, self.squares * (sizes > 1), self._shared)
        self.norms: Floats = np.sqrt(np.where(total > 0, total, np.float32(1)))[:, None]
        self.noise = ((NOISY_COUNT / np.maximum(counts, 1)) ** NOISE_POWER).astype(np.float32)

    def dual_weights(
        self, targets: Targets, dim: int, threads: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Each block of columns with its dual weights, in order."""
        # The kernel works on rows that are not scaled to length 1, which saves it a multiplication.
        whole: Floats = self.norms[:, 0] ** 2 * (1 + OWN_VARIANCE + self.noise)
        diagonal, inverses = whole - self._shared, np.reciprocal(whole)

        def solve(columns: slice) -> tuple[slice, Floats]:
            residual = _padded(targets(columns))
            residual *= self.norms
            solution, work = np.zeros_like(residual), np.empty((2, *residual.shape), np.float32)
            _subwords.solve(
                self.ngrams, self.squares, diagonal, inverses, STEPS, residual, solution, work
            )
            solution *= self.norms
            return columns, solution[:, : columns.stop - columns.start]

        return _by_columns(solve, dim, threads)

    def share_of_spelling(self, targets: Targets, dim: int, threads: int) -> float:
        """The share of the centred targets' variance that their n-grams explain beyond doubt, or 0.

        It is the slope of y_i . y_j on K_ij = (A A')_ij, over all pairs of different words. The
        sum of the squares of K, which the slope needs, is estimated from random signs.
        """
        size, generator = len(self.norms), np.random.default_rng(0)
        signs = 2 * generator.integers(0, 2, (size, _subwords.COLUMNS), np.int8) - 1
        probed = self._times_others(signs.astype(np.float32))
        overlap = _inner(probed, probed) / _subwords.COLUMNS
        del signs, probed
        firsts, steps = generator.integers([[0], [1]], max(size, 2), (2, SAMPLED_PAIRS))

        def moments(columns: slice) -> tuple[float, float, Floats]:
            block = _padded(targets(columns))
            pairs = np.einsum("ij,ij->i", block[firsts % size], block[(firsts + steps) % size])
            return _inner(block, self._times_others(block)), _inner(block, block), pairs

        products, squares, pairs = map(sum, zip(*_by_columns(moments, dim, threads), strict=True))
        if products <= LEAST_ERRORS * np.sqrt(2 * overlap * np.square(pairs).mean()):
            return 0.0
        return float(products / (overlap + PSEUDO_COUNT) / (squares / size))

    def _times_others(self, block: Floats) -> Floats:
        """K without its diagonal, times a block of columns."""
        product = np.empty_like(block)
        _subwords.multiply(self.ngrams, self.squares, -self._shared, block / self.norms, product)
        product /= self.norms
        return product


def _by_columns(work: Callable[[slice], Result], dim: int, threads: int) -> Iterator[Result]:
    return parallel_map(work, spans(dim, _subwords.COLUMNS), threads, threads)


def _padded(columns: Floats) -> Floats:
    block = np.zeros((len(columns), _subwords.COLUMNS), np.float32)
    block[:, : columns.shape[1]] = columns
    return block


def _inner(first: Floats, second: Floats) -> float:
    return float(np.einsum("ij,ij->i", first, second).sum(dtype=np.float64))
