"""Ridge regression of word vectors on their character n-grams.

A word's row of the matrix A weighs each of its n-grams by IDF, and has length 1. Its vector is
modelled as y = A w + own part + noise, where the n-grams' vectors w have variance 1. With D the
variances of the other two terms, the dual weights are a = (A A' + D)^-1 y. The posterior mean of
the n-grams' vectors is then A' a, and that of a word's vector is y - noise variance * a.
"""

import functools
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from jetools.runtime.arrays import AnyArray, Floats
from jetools.runtime.threads import spans
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords._regression import COLUMNS
from jetools.vectors.subwords.gram import Gram, Solver, Targets
from jetools.vectors.subwords.spellings import Postings, Spellings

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
    """For each thread: the solver's four blocks of columns, its sums, the targets and a result."""
    return 7 * 4 * COLUMNS * words


def most_solvers(dim: int) -> int:
    """The blocks of columns. More threads than that share the solvers, and take no more memory."""
    return -(-dim // COLUMNS)


class NgramRegression:
    """`squares` holds each n-gram's squared weight, and `norms` each word's length before scaling.

    Blocks of columns are independent, and the number of `threads` changes no result.
    """

    def __init__(self, spellings: Spellings, counts: AnyArray, threads: int) -> None:
        size = len(spellings)
        self.ngrams = Postings.of(spellings, _subwords.NGRAMS, threads=threads)
        sizes = self.ngrams.sizes.astype(np.float32)
        self.squares: Floats = np.log(np.float32(size + 1) / sizes) ** 2
        prefixes = Postings.of(spellings, _subwords.PREFIXES, threads=threads).keys
        self.squares[np.searchsorted(self.ngrams.keys, prefixes)] *= PREFIX_WEIGHT**2
        total, self._shared = np.zeros((2, size), np.float32)
        _subwords.sum_by_word(self.ngrams, self.squares, total, self._shared)
        self.norms: Floats = np.sqrt(np.where(total > 0, total, np.float32(1)))[:, None]
        self.noise = ((NOISY_COUNT / np.maximum(counts, 1)) ** NOISE_POWER).astype(np.float32)

    @functools.cached_property
    def gram(self) -> Gram:
        """A A' + D, for rows of A that are not scaled to length 1, which saves a multiplication."""
        whole: Floats = self.norms[:, 0] ** 2 * (1 + OWN_VARIANCE + self.noise)
        return Gram(self.ngrams, self.squares, whole, self._shared)

    def dual_weights(self, targets: Targets, dim: int, threads: int) -> AnyArray:
        """The dual weights, in half precision as a model's file keeps them."""
        weights = np.empty((len(self.norms), dim), np.float16)

        def keep(block: tuple[slice, Floats]) -> None:
            columns, solution = block
            solution *= self.norms
            weights[:, columns] = solution[:, : columns.stop - columns.start]

        scales = self.norms / self.gram.whole[:, None]
        with ThreadPoolExecutor(threads) as pool:
            for blocks in _rounds(dim, threads):
                solver = Solver(self.gram, targets, blocks, scales, threads, pool)
                solver.map(keep, zip(blocks, solver.solve(STEPS), strict=True))
                del solver
        return weights

    def spelling_informs(self, targets: Targets, dim: int, threads: int) -> bool:
        """Whether the n-grams say anything about the centred `targets`."""
        with ThreadPoolExecutor(threads) as pool:
            return self._share_of_spelling(targets, dim, threads, pool) >= SMALLEST_SHARE

    def _share_of_spelling(self, targets: Targets, dim: int, threads: int, pool: Executor) -> float:
        """The share of the targets' variance that their n-grams explain beyond doubt, or 0.

        It is the slope of y_i . y_j on K_ij = (A A')_ij, over all pairs of different words. The
        sum of the squares of K, which the slope needs, is estimated from random signs.
        """
        size, generator = len(self.norms), np.random.default_rng(0)
        scales = np.reciprocal(self.norms)
        signs = 2 * generator.integers(0, 2, (size, COLUMNS), np.int8) - 1
        solving = scales, threads, pool
        probed = Solver(self.gram, lambda _: signs, [slice(0, COLUMNS)], *solving).times_others()
        overlap = _square(probed * scales) / COLUMNS
        del probed
        firsts, steps = generator.integers([[0], [1]], max(size, 2), (2, SAMPLED_PAIRS))

        def moments(start: Floats) -> tuple[float, Floats]:
            block = start * self.norms
            pairs = np.einsum("ij,ij->i", block[firsts % size], block[(firsts + steps) % size])
            return _square(block), pairs

        products, found = 0.0, []
        for blocks in _rounds(dim, threads):
            solver = Solver(self.gram, targets, blocks, *solving)
            diagonal, whole = solver.measure().sum(axis=2)
            products = sum(whole - diagonal, products)
            found += solver.map(moments, solver.starts)
            del solver
        squares, pairs = map(sum, zip(*found, strict=True))
        if not overlap or products <= LEAST_ERRORS * np.sqrt(2 * overlap * np.square(pairs).mean()):
            return 0.0
        return float(products / (overlap + PSEUDO_COUNT) / (squares / size))


def _rounds(dim: int, threads: int) -> list[list[slice]]:
    """The blocks of columns, in rounds of one for each thread."""
    blocks = list(spans(dim, COLUMNS))
    return [blocks[part] for part in spans(len(blocks), threads)]


def _square(block: Floats) -> float:
    return float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64))
