"""Lets a word borrow from its relatives: words that begin alike and are used alike.

"walk", "walks" and "walked" each see a part of the text about walking, so together they know more.
Relatives are sought among a word's neighbours in alphabetical order, which needs no table of
substrings and no knowledge of the language.
"""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, unit_rows
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.table import fold

MOST_RELATIVES = 8
# How many words are looked at on each side.
REACH = 16
SHORTEST_STEM, LONGEST_SPELLING = 3, 32
# Words that begin alike must be this much closer than any two words for spelling to count in full.
FULL_EVIDENCE = 0.08
# So much likeness that shows nothing is assumed at first, lest a few pairs decide.
DOUBT = 50.0
PIECE_FLOATS = 1 << 16
MOST_THREADS = 4

VectorsOf = Callable[[Counts], Floats]


def spelling_bytes(words: int, dim: int) -> int:
    """The relatives and the alphabetical order, and the pieces under way."""
    piece = (_piece_words(dim) + 2 * REACH) * (12 * dim + 64 * REACH)
    return words * (8 * MOST_RELATIVES + 96) + (MOST_THREADS + 1) * piece


@dataclasses.dataclass(frozen=True)
class Blend:
    """Each word's vector, turned towards its relatives' but as long as it was. Made as it is read.

    Word i borrows `weights[i, n]` of the unit vector of word `relatives[i, n]`.
    """

    dtype = np.dtype(np.float32)

    vectors_of: VectorsOf
    relatives: Ids
    weights: Floats
    shape: tuple[int, ...]
    threads: int

    def __getitem__(self, words: slice, /) -> Floats:
        ids = np.arange(*words.indices(self.shape[0]))
        pieces = (ids[piece] for piece in spans(len(ids), _piece_words(self.shape[1])))
        return np.concatenate(list(parallel_map(self._blend, pieces, self.threads)))

    def _blend(self, ids: Counts) -> AnyArray:
        own = self.vectors_of(ids)
        sums = unit_rows(own)
        for relatives, weights in zip(self.relatives[ids].T, self.weights[ids].T, strict=True):
            used = np.flatnonzero(weights)
            theirs = self.vectors_of(relatives[used].astype(np.int64))
            sums[used] += weights[used, None] * unit_rows(theirs)
        return np.asarray(unit_rows(sums) * np.linalg.norm(own, axis=1, keepdims=True))


@dataclasses.dataclass(frozen=True)
class _Findings:
    """For some words: their relatives' places in the run, and sums that judge spelling's worth."""

    places: Counts
    weights: Floats
    likeness: float
    agreement: float
    direction: AnyArray


def blend_relatives(
    words: Sequence[str], vectors_of: VectorsOf, dim: int, strength: float, threads: int
) -> Blend | None:
    """None if spelling says nothing about use, as when the words are the names of items."""
    size = len(words)
    order = np.array(sorted(range(size), key=lambda word: fold(words[word])))
    shape = (size, MOST_RELATIVES)
    relatives, weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)

    def search(piece: slice) -> _Findings:
        first = max(piece.start - REACH, 0)
        run, inner = (
            order[first : piece.stop + REACH],
            slice(piece.start - first, piece.stop - first),
        )
        spellings = [fold(words[word]) for word in run.tolist()]
        found = _search(spellings, unit_rows(vectors_of(run)), inner)
        relatives[run[inner]], weights[run[inner]] = run[found.places], found.weights
        return found

    likeness, agreement, direction = 0.0, 0.0, np.zeros(dim)
    threads = min(threads, MOST_THREADS)
    for found in parallel_map(search, spans(size, _piece_words(dim)), threads, threads + 1):
        likeness, agreement = likeness + found.likeness, agreement + found.agreement
        direction += found.direction
    any_two = (float(direction @ direction) - size) / max(size * (size - 1), 1)
    evidence = (agreement - any_two * likeness) / (likeness + DOUBT)
    if not evidence > FULL_EVIDENCE / 4:
        return None
    scale = strength * min(evidence / FULL_EVIDENCE, 1)
    weights *= scale / (1 + weights.sum(axis=1, keepdims=True))
    return Blend(vectors_of, relatives, weights, (size, dim), threads)


def _search(spellings: list[str], units: Floats, inner: slice) -> _Findings:
    """`spellings` is sorted. Its words outside `inner` are only there to be found."""
    count = len(spellings)
    letters = np.array(spellings, f"U{LONGEST_SPELLING}").view(np.uint32).reshape(count, -1)
    lengths = np.count_nonzero(letters, axis=1)
    # 1980 and 1989, or A320 and A380, differ in just what tells them apart.
    plain = np.count_nonzero((letters >= ord("0")) & (letters <= ord("9")), axis=1) == 0
    differs = np.column_stack([letters[1:] != letters[:-1], np.ones(count - 1, bool)])
    stems = next_stems = np.minimum(differs.argmax(axis=1), lengths[1:])
    likenesses, cosines = np.zeros((2, count, 2 * REACH + 1), np.float32)
    for gap in range(1, min(REACH + 1, count)):
        # In a sorted list, two words share the least that any neighbours between them do.
        stems = np.minimum(stems[: count - gap], next_stems[gap - 1 :])
        first = np.flatnonzero((stems >= SHORTEST_STEM) & plain[:-gap] & plain[gap:])
        second = first + gap
        shared = 2 * stems[first] / (lengths[first] + lengths[second])
        cosine = np.einsum("ij,ij->i", units[first], units[second])
        likenesses[first, REACH + gap] = likenesses[second, REACH - gap] = shared**2
        cosines[first, REACH + gap] = cosines[second, REACH - gap] = cosine
    products = likenesses[inner] * cosines[inner]
    best = np.argsort(-products, axis=1, kind="stable")[:, :MOST_RELATIVES]
    weights = np.take_along_axis(products, best, axis=1).clip(0)
    places = np.arange(inner.start, inner.stop)[:, None] + np.where(weights > 0, best - REACH, 0)
    likeness, agreement = (float(v.sum(dtype=np.float64)) for v in (likenesses[inner], products))
    return _Findings(places, weights, likeness, agreement, units[inner].sum(0, np.float64))


def _piece_words(dim: int) -> int:
    return min(max(PIECE_FLOATS // dim, 2 * REACH), 2048)
