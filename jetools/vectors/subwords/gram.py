"""The matrix of the n-grams that words share, and conjugate gradients on it."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, Ids
from jetools.runtime.simd import active_build
from jetools.runtime.threads import Item, Result, parallel_map, spans
from jetools.vectors.nearest import lined_zeros
from jetools.vectors.subwords import _regression
from jetools.vectors.subwords._regression import AHEAD, COLUMNS
from jetools.vectors.subwords.spellings import Postings

# The rows are cut into this many pieces, whatever the threads, which fixes the order of all sums.
PIECES = 64
# A thread gets at least this many words of a step, as a smaller task is not worth handing over.
FEWEST_WORDS = 1 << 14

# Gives some columns of every word's target.
Targets = Callable[[slice], AnyArray]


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
    """Takes some `blocks` of columns through each step together, so that all threads share it.

    The residual, divided by the diagonal, starts as the `targets` times the words' `scales`.
    """

    def __init__(
        self,
        gram: Gram,
        targets: Targets,
        blocks: Sequence[slice],
        scales: Floats,
        threads: int,
        pool: Executor,
    ) -> None:
        self._gram, self._threads, self._pool = gram, threads, pool
        words, build = len(gram.whole), active_build()
        self._parts = np.zeros((len(blocks), PIECES, 2, COLUMNS), np.float32)
        self._factors = np.zeros((len(blocks), 2, COLUMNS), np.float32)

        def prepare(columns: slice) -> Floats:
            state = lined_zeros((4 * words + len(gram.weights) + 1) * COLUMNS).reshape(-1, COLUMNS)
            np.multiply(targets(columns), scales, out=state[:words, : columns.stop - columns.start])
            return state

        states = self.map(prepare, blocks)
        self.starts, _, self._products, self._solutions = (
            [state[n * words : (n + 1) * words] for state in states] for n in range(4)
        )
        shares = min(-(-threads // len(blocks)), words // FEWEST_WORDS + 1)
        self._tasks = [
            (_regression.Solver(build, gram, *own), pieces)
            for own in zip(states, self._parts, self._factors, strict=True)
            for pieces in spans(PIECES, -(-PIECES // shares))
        ]

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`work` on the solver's threads."""
        return list(parallel_map(work, items, self._threads, pool=self._pool))

    def measure(self) -> Doubles:
        """For each block and column z of the residual, first z . diagonal z, then z . matrix z."""
        self.map(lambda task: task[0].measure(task[1]), self._tasks)
        return np.asarray(self._parts.sum(axis=1, dtype=np.float64).swapaxes(0, 1))

    def times_others(self) -> Floats:
        """The matrix without its diagonal, times the start of the first block."""
        self.measure()
        self._advance()
        return np.asarray((self._products[0] - self.starts[0]) * self._gram.whole[:, None])

    def solve(self, steps: int) -> list[Floats]:
        """Each block's solution after so many `steps`, as a view of the solver's memory."""
        before, length = np.zeros((2, len(self.starts), COLUMNS))
        for _ in range(steps):
            size, curvature = self.measure()
            kept = _ratio(size, before)
            before, length = size, _ratio(size, curvature - kept * _ratio(size, length))
            self._factors[:, 0], self._factors[:, 1] = kept, length
            self._advance()
        return self._solutions

    def _advance(self) -> None:
        self.map(lambda task: task[0].advance(task[1]), self._tasks)


def _ratio(above: Doubles, below: Doubles) -> Doubles:
    """A column that has converged, or was all zeros, gets 0 and so takes no further step."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 1e-30))
