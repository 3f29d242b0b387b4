"""Lets a word borrow from its relatives: words that begin alike and are used alike.

"walk", "walks" and "walked" each see a part of the text about walking, so together they know more.
Relatives are sought among a word's neighbours in alphabetical order, which needs no table of
substrings and no knowledge of the language.
"""

import dataclasses

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, unit_rows
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.table import fold
from jetools.vectors.whitening import VectorsOf

# A word keeps this many relatives, which bounds the memory and the rows read for each word.
MOST_RELATIVES = 8
# Candidates are this many words on each side in alphabetical order, where a word's forms cluster.
WINDOW = 16
# Relatives share at least this many first letters; unrelated words often share one or two.
SHORTEST_STEM = 3
# Only this many letters are compared, so that spellings fit an array of fixed width.
LONGEST_SPELLING = 32
# The step has its full strength if the mean cosine of words that begin alike exceeds that of any
# two words by this much, and is left out below a quarter of it. English has about 0.11.
FULL_COSINE_GAP = 0.08
# Pseudo-count that shrinks the measured gap towards zero when few words begin alike.
PSEUDO_COUNT = 50.0
# The floats that one task works on, and the most tasks at once. They bound the memory.
PIECE_FLOATS = 1 << 16
MOST_THREADS = 4


def spelling_bytes(words: int, dim: int) -> int:
    """The relatives and the alphabetical order, and the pieces under way."""
    piece = (_piece_words(dim) + 2 * WINDOW) * (12 * dim + 64 * WINDOW)
    return words * (8 * MOST_RELATIVES + 96) + (MOST_THREADS + 1) * piece


@dataclasses.dataclass(frozen=True)
class Blend:
    """Each word's vector, turned towards its relatives' at its old length. Computed when read.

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
class _Relatives:
    """The relatives of some words, as positions in the searched list, and their weights.

    The rest are sums that measure whether spelling predicts use: of each candidate pair's squared
    share of common letters, of that times the pair's cosine, and of the words' unit vectors.
    """

    places: Counts
    weights: Floats
    overlap: float
    weighted_cosines: float
    unit_sum: AnyArray


def blend_relatives(
    vocabulary: Vocabulary, vectors_of: VectorsOf, dim: int, strength: float, threads: int
) -> Blend | None:
    """None if spelling says nothing about use, as when the words are the names of items."""
    words, size = vocabulary.words, len(vocabulary)
    # Words that differ only in case stay in order of frequency.
    order = np.array(sorted(vocabulary.by_frequency.tolist(), key=lambda word: fold(words[word])))
    shape = (size, MOST_RELATIVES)
    relatives, weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)

    def search(piece: slice) -> _Relatives:
        first = max(piece.start - WINDOW, 0)
        run, inner = (
            order[first : piece.stop + WINDOW],
            slice(piece.start - first, piece.stop - first),
        )
        spellings = [fold(words[word]) for word in run.tolist()]
        found = _search(spellings, unit_rows(vectors_of(run)), inner)
        relatives[run[inner]], weights[run[inner]] = run[found.places], found.weights
        return found

    overlap, weighted_cosines, unit_sum = 0.0, 0.0, np.zeros(dim)
    threads = min(threads, MOST_THREADS)
    for found in parallel_map(search, spans(size, _piece_words(dim)), threads, threads + 1):
        overlap, weighted_cosines = (
            overlap + found.overlap,
            weighted_cosines + found.weighted_cosines,
        )
        unit_sum += found.unit_sum
    # Over all pairs of different words, from the length of the unit vectors' sum.
    mean_cosine = (float(unit_sum @ unit_sum) - size) / max(size * (size - 1), 1)
    cosine_gap = (weighted_cosines - mean_cosine * overlap) / (overlap + PSEUDO_COUNT)
    if not cosine_gap > FULL_COSINE_GAP / 4:
        return None
    scale = strength * min(cosine_gap / FULL_COSINE_GAP, 1)
    weights *= scale / (1 + weights.sum(axis=1, keepdims=True))
    return Blend(vectors_of, relatives, weights, (size, dim), threads)


def _search(spellings: list[str], units: Floats, inner: slice) -> _Relatives:
    """`spellings` is sorted. Its words outside `inner` are only candidates."""
    count = len(spellings)
    letters = np.array(spellings, f"U{LONGEST_SPELLING}").view(np.uint32).reshape(count, -1)
    lengths = np.count_nonzero(letters, axis=1)
    # 1980 and 1989, or A320 and A380, differ in just what tells them apart.
    no_digits = np.count_nonzero((letters >= ord("0")) & (letters <= ord("9")), axis=1) == 0
    differs = np.column_stack([letters[1:] != letters[:-1], np.ones(count - 1, bool)])
    stems = next_stems = np.minimum(differs.argmax(axis=1), lengths[1:])
    overlaps, cosines = np.zeros((2, count, 2 * WINDOW + 1), np.float32)
    for gap in range(1, min(WINDOW + 1, count)):
        # In a sorted list, two words share the least that any neighbours between them do.
        stems = np.minimum(stems[: count - gap], next_stems[gap - 1 :])
        first = np.flatnonzero((stems >= SHORTEST_STEM) & no_digits[:-gap] & no_digits[gap:])
        second = first + gap
        shared = 2 * stems[first] / (lengths[first] + lengths[second])
        cosine = np.einsum("ij,ij->i", units[first], units[second])
        overlaps[first, WINDOW + gap] = overlaps[second, WINDOW - gap] = shared**2
        cosines[first, WINDOW + gap] = cosines[second, WINDOW - gap] = cosine
    products = overlaps[inner] * cosines[inner]
    best = np.argsort(-products, axis=1, kind="stable")[:, :MOST_RELATIVES]
    weights = np.take_along_axis(products, best, axis=1).clip(0)
    places = np.arange(inner.start, inner.stop)[:, None] + np.where(weights > 0, best - WINDOW, 0)
    overlap, weighted_cosines = (
        float(v.sum(dtype=np.float64)) for v in (overlaps[inner], products)
    )
    return _Relatives(places, weights, overlap, weighted_cosines, units[inner].sum(0, np.float64))


def _piece_words(dim: int) -> int:
    return min(max(PIECE_FLOATS // dim, 2 * WINDOW), 2048)
