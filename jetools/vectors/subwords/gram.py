"""The matrix of the n-grams that words share, and conjugate gradients on it."""

import dataclasses
from collections.abc import Callable

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats, Ids
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.nearest import lined_zeros
from jetools.vectors.subwords import _regression
from jetools.vectors.subwords._regression import AHEAD, COLUMNS
from jetools.vectors.subwords.spellings import Postings

# The rows are cut into this many pieces, whatever the threads, which fixes the order of all sums.
PIECES = 64
# A thread gets at least this many words of a step, as a smaller task is not worth handing over.
FEWEST_WORDS = 1 << 14


@dataclasses.dataclass(frozen=True)
class Lists:
    """List k is `members[starts[k] : starts[k + 1]]`. Each piece has about as many members."""

    starts: Counts
    members: Ids
    pieces: Counts

    @classmethod
    def empty(cls, sizes: Counts) -> "Lists":
        starts = np.concatenate([[0], np.cumsum(sizes)])
        pieces = np.searchsorted(starts, np.arange(PIECES) * starts[-1] // PIECES)
        return cls(starts, np.zeros(starts[-1] + AHEAD, np.uint32), np.append(pieces, len(sizes)))


class Gram:
    """The matrix with the diagonal `whole`, and elsewhere the `squares` of the shared n-grams.

    N-grams that occur in just the same words, as "<wal" and "<walk" may, are merged into one group.
    `shared` has, for each word, the sum of the squares of the n-grams that another word has too.
    """

    def __init__(self, ngrams: Postings, squares: Floats, whole: Floats, shared: Floats) -> None:
        sizes = ngrams.sizes
        chosen = np.flatnonzero(sizes > 1)
        prints = np.empty(len(chosen), np.uint64)
        _regression.fingerprint(ngrams.starts, ngrams.words, chosen, prints)
        distinct, groups = np.unique(prints, return_inverse=True)
        self.weights = np.bincount(groups, squares[chosen]).astype(np.float32)
        self.whole, self.diagonal = whole, whole - shared
        examples, uses = np.empty(len(distinct), np.int64), np.zeros(len(whole), np.int64)
        examples[groups] = chosen
        self.words_of = words = Lists.empty(sizes[examples])
        _regression.copy_lists(ngrams.starts, ngrams.words, examples, words.members, uses)
        self.groups_of = own = Lists.empty(uses)
        _regression.transpose(words.starts, words.members, own.starts.copy(), own.members)


class Solver:
    """Works on a block of `COLUMNS` columns, with up to `threads` threads."""

    def __init__(self, gram: Gram, columns: Floats, scales: Floats, threads: int) -> None:
        """The residual, divided by the diagonal, starts as `columns` times `scales`."""
        words = len(gram.whole)
        state = lined_zeros((4 * words + len(gram.weights) + 1) * COLUMNS).reshape(-1, COLUMNS)
        blocks = state[: 4 * words].reshape(4, words, COLUMNS)
        self.start, _, self._product, self._solution = blocks
        np.multiply(columns, scales, out=self.start[:, : columns.shape[1]])
        self._gram, self._threads = gram, min(threads, words // FEWEST_WORDS + 1)
        self._parts = np.zeros((PIECES, 2, COLUMNS), np.float32)
        self._factors = np.zeros((2, COLUMNS), np.float32)
        self._native = _regression.Solver(active_build(), gram, state, self._parts, self._factors)

    def measure(self) -> Doubles:
        """For each column z of the residual: z . diagonal z in row 0, and z . matrix z in row 1."""
        self._on_pieces(self._native.measure)
        return np.asarray(self._parts.sum(axis=0, dtype=np.float64))

    def times_others(self) -> Floats:
        """The matrix without its diagonal, times the start."""
        self.measure()
        self._on_pieces(self._native.advance)
        self._product -= self.start
        self._product *= self._gram.whole[:, None]
        return np.asarray(self._product)

    def solve(self, steps: int) -> Floats:
        """The solution after so many `steps`. It is a view of the solver's memory."""
        before, length = np.zeros((2, COLUMNS))
        for _ in range(steps):
            size, curvature = self.measure()
            kept = _ratio(size, before)
            before, length = size, _ratio(size, curvature - kept * _ratio(size, length))
            self._factors[:] = kept, length
            self._on_pieces(self._native.advance)
        return np.asarray(self._solution)

    def _on_pieces(self, work: Callable[[slice], None]) -> None:
        list(parallel_map(work, spans(PIECES, -(-PIECES // self._threads)), self._threads))


def _ratio(above: Doubles, below: Doubles) -> Doubles:
    """A column that has converged, or was all zeros, gets 0 and so takes no further step."""
    return np.asarray(np.divide(above, below, out=np.zeros(COLUMNS), where=below > 1e-30))
