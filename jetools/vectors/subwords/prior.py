"""The step after training that moves each vector towards what its spelling predicts."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container
from jetools.runtime.arrays import AnyArray, Counts, Floats
from jetools.runtime.messages import counted
from jetools.runtime.planner import Needs
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords import _subwords
from jetools.vectors.subwords.directions import Directions
from jetools.vectors.subwords.guesser import MOST_WORDS
from jetools.vectors.subwords.inflections import Inflections, inflection_bytes
from jetools.vectors.subwords.regression import (
    NgramRegression,
    index_bytes,
    most_solvers,
    solver_bytes,
)
from jetools.vectors.subwords.spellings import Spellings, count_letters

VECTORS, WEIGHTS = "vectors", "subwords.weights"
# The floats that one task works on. It bounds the temporary arrays.
PIECE_FLOATS = 1 << 17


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
    """The memory of `fit_prior`, its result included."""
    size, letters = len(vocabulary), count_letters(vocabulary.words)
    # The index is at its largest while it is made, and is about half of that afterwards.
    index, table = index_bytes(size, letters), 4 * size * dim
    solving = max(index, index // 2 + table // 2 + solver_bytes(size))
    moving = index // 2 + table + max(table // 2, inflection_bytes(size, dim))
    return Needs(
        f"the subwords of {counted(size, 'word')}",
        fixed=table + max(solving, moving) - solver_bytes(size),
        per_thread=solver_bytes(size),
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

    `vectors_of` gives the trained vectors of some word ids, and is called from several threads.
    `evidence` is the number of tokens behind each vector, if that is not the word's count.
    `last_step` gets the moved vectors, to change in place, and the number of threads.
    """
    if vocabulary.holds_ids:
        return None
    vectors = np.empty((len(vocabulary), dim), np.float32)

    def copy(piece: slice) -> None:
        vectors[piece] = vectors_of(np.arange(piece.start, piece.stop))

    list(parallel_map(copy, _pieces(len(vectors), dim), threads))
    counts = vocabulary.counts if evidence is None else evidence
    spellings, trained = Spellings.of(vocabulary.words), Directions(vectors, threads)
    regression = NgramRegression(spellings, counts, threads)
    if not regression.spelling_informs(trained.columns, dim, threads):
        return None
    units = _posterior_means(trained, regression, threads)
    _move_vectors(trained, spellings, units, counts, threads)
    del units
    if last_step is not None:
        last_step(vectors, threads)
    # The guesses are fitted to the finished vectors, just as they are for another tool's.
    first = slice(MOST_WORDS)
    if len(vectors) > MOST_WORDS:
        del regression
        regression = NgramRegression(Spellings.of(vocabulary.words[first]), counts[first], threads)
    targets = Directions(vectors[first], threads).columns
    return SubwordPrior(vectors, regression.dual_weights(targets, dim, threads))


def _pieces(words: int, dim: int) -> Iterator[slice]:
    return spans(words, max(PIECE_FLOATS // dim, 1))


def _posterior_means(trained: Directions, regression: NgramRegression, threads: int) -> Floats:
    """The unit vector of each word's direction, given its own and those of all others."""
    size, dim = trained.vectors.shape
    duals = regression.dual_weights(trained.columns, dim, threads).view(np.uint16)
    units = np.empty_like(trained.vectors)
    fill = functools.partial(_subwords.posteriors, trained, duals, regression.noise, units)
    list(parallel_map(fill, _pieces(size, dim), threads))
    return units


def _move_vectors(
    trained: Directions, spellings: Spellings, units: Floats, counts: AnyArray, threads: int
) -> None:
    """Turns the vectors in place, and keeps their lengths.

    Only the direction from the mean changes, so rare words do not crowd around the mean.
    """
    inflections = Inflections(spellings, units, threads)
    words = np.flatnonzero(~spellings.has_digit)

    def finish(piece: slice) -> None:
        _subwords.turn(trained, words[piece], inflections.with_borrowed(words[piece], counts))

    list(parallel_map(finish, _pieces(len(words), units.shape[1]), threads))
