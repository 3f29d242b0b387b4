"""The three things that an index knows of its documents: their vectors, stems and openings.

Each class reads its arrays from an index's container and checks them. The functions before it make
those arrays from a batch of documents.
"""

import numpy as np

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, unit_rows
from jetools.runtime.simd import active_build
from jetools.text_search import _ranking
from jetools.vectors.top_k import top_k

# In a larger collection, about so many documents get a cosine: those whose signs agree best.
SHORTLIST = 20_000
# The cosine is multiplied by this power of the length, as a longer document has more to offer.
LENGTH_POWER = 0.1
# BM25's constants, as in Lucene and Elasticsearch.
K1, B = 1.2, 0.75
# So much of a document's start is kept: a title, or about two lines of a terminal.
OPENING_BYTES = 160
# A query's vector is rounded to integers at this length, at which no dot product overflows.
_QUERY_LENGTH = 1 << 14
# The inverse document frequencies of n-grams are stored in bytes, as multiples of this.
_IDF_UNIT = 0.1
# The agreeing signs of a row are counted in 16 bits.
_MOST_SIGNS = 1 << 14
# One document in so many helps to estimate how many signs must agree for the shortlist.
_SAMPLE_STRIDE = 16


def quantized(rows: Floats) -> dict[str, AnyArray]:
    """Unit rows as a signed byte for each value, the factor that restores each, and their signs."""
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
    values = rows * (127 / np.where(largest > 0, largest, 1))[:, None]
    lengths = np.sqrt(np.einsum("ij,ij->i", np.rint(values, out=values), values))
    scales = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return {
        "values": values.astype(np.int8).view(np.uint8),
        "scales": scales,
        "signs": _signs(rows),
    }


def _signs(rows: Floats) -> AnyArray:
    bits = np.packbits(rows[:, :_MOST_SIGNS] > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64)


class Vectors:
    """The documents' text vectors, each of `width` values. `lengths` counts their tokens."""

    def __init__(self, container: Container, lengths: Ids, width: int) -> None:
        count, words = len(lengths), -(-min(width, _MOST_SIGNS) // 64)
        self._values = container.array("vectors.values", np.uint8, count, width).view(np.int8)
        self._signs = container.array("vectors.signs", np.uint64, count, words)
        self._scales = container.array("vectors.scales", np.float32, count)
        self._lengths = lengths
        if not 0 <= self._scales.min() <= self._scales.max() <= 1:
            raise corrupt(container.label, "a document's vector is not of length 1")

    def rows(self, documents: Counts) -> Floats:
        return unit_rows(self._values[documents].astype(np.float32))

    def cosines(self, query: Floats, documents: Counts) -> Floats:
        """With the unit vector `query`."""
        products = np.empty(len(documents), np.float32)
        rounded = np.rint(_QUERY_LENGTH * query).astype(np.int16)
        _ranking.dots(active_build(), self._values, documents, rounded, products)
        return np.asarray(products * self._scales[documents] / _QUERY_LENGTH)

    def scores(self, query: Floats, documents: Counts) -> Floats:
        factors = self._lengths[documents].astype(np.float32) ** LENGTH_POWER
        return np.asarray(self.cosines(query, documents) * factors)

    def best(self, query: Floats, count: int) -> Counts:
        """The `count` documents that score highest, of those that have a vector."""
        if len(self._scales) > (size := max(SHORTLIST, 2 * count)):
            agreeing = np.empty(len(self._scales), np.int16)
            _ranking.agreeing_bits(active_build(), self._signs, _signs(query[None])[0], agreeing)
            sample = agreeing[::_SAMPLE_STRIDE]
            place = max(len(sample) - 1 - size // _SAMPLE_STRIDE, 0)
            shortlist = np.flatnonzero(agreeing >= np.partition(sample, place)[place])
            shortlist = shortlist[self._scales[shortlist] > 0]
        else:
            shortlist = np.flatnonzero(self._scales)
        return np.asarray(shortlist[top_k(self.scores(query, shortlist), count)])


class Postings:
    """BM25 on the stems of so many `words`. A stem is known by the place of its head."""

    def __init__(self, container: Container, lengths: Ids, words: int) -> None:
        self._postings = container.array("postings.pairs", np.uint32, None, 2)
        self._bounds = bounds_of(container, "postings.ends", words, len(self._postings))
        self._weights = container.array("words.weights", np.float32, words)
        # A stem that a document has this often earns half of the most that it can.
        self._halves = (K1 * (1 - B + B * lengths / (lengths.mean() or 1))).astype(np.float32)

    def scores(self, stems: Ids | Counts, counts: AnyArray) -> Floats:
        """Of every document, for a query that has these `stems` so many times each."""
        total, scores = len(self._halves), np.zeros(len(self._halves), np.float32)
        starts, ends = self._bounds[stems], self._bounds[stems + 1]
        rarities = np.log((total + 1) / (ends - starts + 0.5))
        weights = (counts * self._weights[stems] * rarities).tolist()
        for start, end, weight in zip(starts.tolist(), ends.tolist(), weights, strict=True):
            postings = self._postings[start:end]
            _ranking.add_postings(active_build(), postings, weight, self._halves, scores)
        return scores

    def of_document(self, document: int) -> tuple[Counts, AnyArray]:
        """Its stems, and how often it has each."""
        places = np.flatnonzero(self._postings[:, 0] == document)
        return np.searchsorted(self._bounds, places, "right") - 1, self._postings[places, 1]


def openings_of(text: bytes) -> AnyArray:
    """The start of each document of `text`, with an LF after it."""
    out = np.empty(len(text), np.uint8)
    return out[: _ranking.openings(active_build(), text, OPENING_BYTES, out)]


def _folded(openings: bytes) -> bytes | AnyArray:
    """In lower case and with tabs for punctuation, whatever the model's tokenizer is."""
    return Tokenizer("words").separate(openings.replace(b"-", b""))


def count_ngrams(openings: AnyArray, counts: Ids) -> None:
    """Adds to the hashed document frequencies in `counts`, which threads may share."""
    _ranking.count_ngrams(active_build(), _folded(openings.tobytes()), counts)


def ngram_weights(counts: Ids, documents: int) -> AnyArray:
    """An n-gram that no document has weighs nothing, so that a typo lowers no cosine."""
    rarities = 1 + np.log((1 + documents) / (1 + np.minimum(counts, documents)))
    return np.where(counts > 0, np.rint(rarities / _IDF_UNIT), 0).astype(np.uint8)


class Openings:
    """How each of `count` documents starts, for showing it and for comparing its spelling."""

    def __init__(self, container: Container, count: int) -> None:
        self.texts = Strings(container, "openings", count)
        self._weights = container.array("openings.weights", np.uint8, None)
        if len(self._weights).bit_count() != 1:
            raise corrupt(container.label, "the n-grams' weights are not a power of two in number")

    def cosines(self, query: str, documents: Counts) -> Floats:
        """Between TF-IDF vectors of character n-grams. `query` is on one line."""
        first = openings_of(query.encode(errors="replace") + b"\n").tobytes()
        # Only a damaged file could hold anything but UTF-8, which the tokenizer relies on.
        lines = self.texts.joined(documents).decode(errors="replace").encode()
        cosines = np.empty(len(documents), np.float32)
        text = _folded(first + lines)
        _ranking.ngram_cosines(active_build(), text, self._weights, cosines)
        return cosines


class Strings:
    """`count` strings that stay in the file until they are asked for."""

    def __init__(self, container: Container, name: str, count: int) -> None:
        self._data = container.array(f"{name}.bytes", np.uint8, None)
        self._bounds = bounds_of(container, f"{name}.ends", count, len(self._data))

    def __getitem__(self, place: int) -> str:
        start, end = self._bounds[place : place + 2]
        return self._data[start:end].tobytes().decode(errors="replace")

    def joined(self, places: Counts) -> bytes:
        starts, ends = self._bounds[places], self._bounds[places + 1]
        offsets = np.repeat(ends - np.cumsum(ends - starts), ends - starts)
        return self._data.take(offsets + np.arange(len(offsets))).tobytes()

    def find(self, string: str) -> Counts:
        """The places that hold it."""
        wanted = string.encode(errors="backslashreplace")
        places = np.flatnonzero(np.diff(self._bounds) == len(wanted))
        for offset in reversed(range(len(wanted))):  # names mostly differ at the end
            places = places[self._data[self._bounds[places] + offset] == wanted[offset]]
        return places


def bounds_of(container: Container, name: str, count: int, total: int) -> Counts:
    """A zero, and then the array `name`: where each of `count` runs of `total` items ends."""
    bounds = np.concatenate([[0], container.array(name, np.int64, count)])
    if bounds[-1] != total or (bounds[1:] < bounds[:-1]).any():
        raise corrupt(container.label, f"the offsets in {name} are out of order")
    return bounds
