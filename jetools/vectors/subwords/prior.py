"""The step after training that moves each vector towards what its spelling predicts."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container
from jetools.runtime.arrays import AnyArray, Counts, Floats, unit_rows
from jetools.runtime.messages import counted
from jetools.runtime.planner import Needs
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords.directions import Directions, row_lengths
from jetools.vectors.subwords.guesser import MOST_WORDS, fit_weights
from jetools.vectors.subwords.inflections import Inflections, inflection_bytes
from jetools.vectors.subwords.regression import (
    SMALLEST_SHARE,
    NgramRegression,
    index_bytes,
    most_solvers,
    solver_bytes,
)
from jetools.vectors.subwords.spellings import Spellings, count_letters

VECTORS, WEIGHTS = "vectors", "subwords.weights"
# The floats that one task works on. It bounds the temporary arrays.
PIECE_FLOATS = 1 << 16


@dataclasses.dataclass(frozen=True, eq=False)
class SubwordPrior:
    """The finished `vectors`, and the dual `weights` (float16) that guess from them."""

    vectors: Floats
    weights: AnyArray

    def arrays(self) -> dict[str, AnyArray]:
        return {VECTORS: self.vectors, WEIGHTS: self.weights.view(np.uint16)}

    @classmethod
    def read(cls, container: Container, words: int, dim: int) -> "SubwordPrior | None":
        if WEIGHTS not in container.arrays:
            return None
        bits = container.array(WEIGHTS, np.uint16, min(words, MOST_WORDS), dim)
        return cls(container.array(VECTORS, np.float32, words, dim), bits.view(np.float16))


def prior_needs(vocabulary: Vocabulary, dim: int) -> Needs:
    """Of `fit_prior`, its result included."""
    size, letters = len(vocabulary), count_letters(vocabulary.words)
    # The index of n-grams is freed before the inflections are sought.
    steps = max(index_bytes(size, letters), inflection_bytes(size, dim) + 4 * letters)
    return Needs(
        f"the subwords of {counted(size, 'word')}",
        fixed=2 * 4 * size * dim + steps,
        per_thread=max(solver_bytes(size), 8 * 4 * min(PIECE_FLOATS, size * dim)),
        most_threads=most_solvers(dim),
    )


def fit_prior(
    vocabulary: Vocabulary,
    vectors_of: Callable[[Counts], Floats],
    dim: int,
    threads: int,
    evidence: AnyArray | None = None,
    last_step: Callable[[Floats, int], None] | None = None,
) -> SubwordPrior | None:
    """None if spelling says nothing about use, as when the words are the ids of items.

    `vectors_of` gives the trained vectors of some word ids, and is called from this thread only.
    `evidence` is the number of tokens behind each vector, if that is not the word's count.
    `last_step` gets the moved vectors, to change in place, and the number of threads.
    """
    if vocabulary.holds_ids:
        return None
    vectors = np.empty((len(vocabulary), dim), np.float32)
    for piece in _pieces(vectors):
        vectors[piece] = vectors_of(np.arange(piece.start, piece.stop))
    counts = vocabulary.counts if evidence is None else evidence
    threads = min(threads, most_solvers(dim))
    if not _move_vectors(vectors, Spellings.of(vocabulary.words), counts, threads):
        return None
    if last_step is not None:
        last_step(vectors, threads)
    # The guesses are fitted to the finished vectors, just as they are for another tool's.
    first = slice(MOST_WORDS)
    regression = NgramRegression(Spellings.of(vocabulary.words[first]), counts[first])
    targets = Directions(vectors[first]).columns
    return SubwordPrior(vectors, fit_weights(regression, targets, dim, threads))


def _pieces(vectors: Floats) -> Iterator[slice]:
    return spans(len(vectors), max(PIECE_FLOATS // vectors.shape[1], 1))


def _move_vectors(vectors: Floats, spellings: Spellings, counts: AnyArray, threads: int) -> bool:
    """Turn each vector in place, keeping its length. False if spelling says nothing about use."""
    trained = Directions(vectors)
    units = _posterior_means(spellings, counts, trained, threads)
    if units is None:
        return False
    units /= np.maximum(row_lengths(units), np.finfo(np.float32).tiny)
    inflections = Inflections(spellings, units, threads)
    keeps_its_own = spellings.has_digit[:, None]

    def finish(piece: slice) -> None:
        """Only the direction from the mean changes, so rare words do not crowd around the mean."""
        moved = unit_rows(units[piece] + inflections.borrowed(piece))
        moved = unit_rows(trained.mean + moved * row_lengths(trained.rows(piece)))
        np.copyto(vectors[piece], moved * trained.lengths[piece], where=~keeps_its_own[piece])

    list(parallel_map(finish, _pieces(vectors), threads))
    return True


def _posterior_means(
    spellings: Spellings, counts: AnyArray, trained: Directions, threads: int
) -> Floats | None:
    regression, dim = NgramRegression(spellings, counts), len(trained.mean)
    if regression.share_of_spelling(trained.columns, dim, threads) < SMALLEST_SHARE:
        return None
    means = np.empty((len(spellings), dim), np.float32)
    for columns, weights in regression.dual_weights(trained.columns, dim, threads):
        weights *= regression.noise[:, None]
        np.subtract(trained.columns(columns), weights, out=means[:, columns])
    return means
