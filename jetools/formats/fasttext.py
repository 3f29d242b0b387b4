"""fastText's .bin: a dictionary, a row for each word, and a row for each bucket of n-grams.

A word's vector is the mean of its own row, if it has one, and the rows of its character n-grams.
"""

import dataclasses
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jetools.formats import _fasttext
from jetools.formats.binary_vectors import MAX_WORD_BYTES, check_finite
from jetools.formats.text_vectors import BLOCK_BYTES, VectorRows
from jetools.runtime.arrays import Counts, Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.outputs import Output
from jetools.runtime.threads import parallel_map, spans

MAGIC = struct.pack("<i", 793712314)
_VERSION = 12
# The token for the end of a line, which has no n-grams.
_LINE_END = b"</s>"
_SKIP_GRAM, _SUPERVISED = 2, 3
_NEGATIVE_SAMPLING = 2
_HEADER = struct.Struct("<4s13id3i2q")
_FLORET_OFFSET = 52
# A word, its count, and 0 for a word or 1 for a classifier's label.
_ENTRY = re.compile(rb"([^\0]*)\0(.{8})[\0\1]", re.S)
_SHORTEST_ENTRY = 10
# Whether the matrix is quantised, and its rows and columns.
_MATRIX = struct.Struct("<?2q")
# No training gives a larger number, and a sum of larger ones over a word's n-grams could overflow.
_LARGEST_VALUE = 1e25


class _Header(NamedTuple):
    """The defaults are fastText's own; they matter only to a tool that goes on training."""

    magic: bytes = MAGIC
    version: int = _VERSION
    dim: int = 0
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = _NEGATIVE_SAMPLING
    model: int = _SKIP_GRAM
    buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_updates: int = 100
    sample: float = 1e-4
    entries: int = 0
    words: int = 0
    labels: int = 0
    tokens: int = 0
    pruned_buckets: int = -1


@dataclasses.dataclass(frozen=True, eq=False)
class HashedNgrams:
    """A row for each bucket of the n-grams of `shortest` to `longest` characters."""

    buckets: Floats
    shortest: int
    longest: int

    def sums(self, words: Sequence[bytes]) -> tuple[Floats, Counts]:
        """The sum of each word's n-grams' rows, and how many n-grams it has."""
        marked = [b"" if word == _LINE_END else b"<%s>" % word for word in words]
        ends = np.cumsum(list(map(len, marked)), dtype=np.int64)
        sums = np.zeros((len(words), self.buckets.shape[1]), np.float32)
        counts = np.zeros(len(words), np.int64)
        text = b"".join(marked)
        _fasttext.add_ngrams(text, ends, self.shortest, self.longest, self.buckets, sums, counts)
        return sums, counts

    def guess(self, words: Sequence[str]) -> Floats:
        """What fastText gives for words that are not in its dictionary."""
        sums, counts = self.sums([word.encode(errors="replace") for word in words])
        sums /= np.maximum(counts, 1)[:, None]
        return sums

    def memory_bytes(self) -> int:
        """Guessing allocates nothing beyond the buckets, which are loaded already."""
        return 0


class FastTextReader:
    """`table_rows` counts the words and the buckets. A classifier's labels are left out."""

    def __init__(self, source: Input) -> None:
        self._source = source
        header = self._header = _Header(*_HEADER.unpack(self._read(_HEADER.size)))
        if header.version > _VERSION:
            raise JetoolsError(
                f"{source.label}: it is in version {header.version} of fastText's format, and "
                f"jetools reads up to {_VERSION}. Give its .vec file."
            )
        # floret stores its mode, 1 or 2, and its 1 to 4 hashes after the lengths of n-grams.
        mode, hashes = struct.unpack_from("<2i", source.head, _FLORET_OFFSET)
        if mode in (1, 2) and 1 <= hashes <= 4:
            raise JetoolsError(
                f"{source.label}: it is floret's variant of a fastText model. Give the .vec file "
                "that floret wrote with it."
            )
        if not 0 <= header.words <= header.entries or header.buckets < 0:
            raise self._broken("corrupt")
        self.count, self.dim = header.words, header.dim
        self.table_rows = header.words + header.buckets
        self.counts = np.zeros(0, np.int64)
        self._words = self._read_dictionary()
        quantised, *shape = _MATRIX.unpack(self._read(_MATRIX.size))
        if quantised or header.pruned_buckets >= 0:
            raise JetoolsError(
                f"{source.label}: it is a quantised fastText model. Give the .bin that it was "
                "made from."
            )
        if shape != [self.table_rows, self.dim]:
            raise self._broken("corrupt")
        if source.size is not None and source.size < 4 * self.table_rows * self.dim:
            raise self._broken("cut short")

    def read(self, threads: int) -> tuple[VectorRows, HashedNgrams]:
        """The words' vectors as fastText gives them, and the n-grams for other words."""
        header, label = self._header, self._source.label
        rows = np.empty((self.table_rows, self.dim), "<f4")
        for block in spans(len(rows), 1 + BLOCK_BYTES // (4 * self.dim)):
            if self._source.readinto(rows[block].data.cast("B")) < rows[block].nbytes:
                raise self._broken("cut short")
            # NaN fails the comparison too, so one scan finds both faults.
            if not np.abs(rows[block]).max() <= _LARGEST_VALUE:
                check_finite(rows[block], label, block.start)
                raise self._broken("corrupt")
        self._skip_output_matrix()
        # Before version 12, a classifier stored n-gram lengths that it did not use.
        unused = header.version < _VERSION and header.model == _SUPERVISED
        ngrams = HashedNgrams(rows[self.count :], header.shortest, 0 if unused else header.longest)
        vectors = rows[: self.count]

        def average(block: slice) -> None:
            sums, counts = ngrams.sums(self._words[block])
            vectors[block] += sums
            vectors[block] /= 1 + counts[:, None]

        blocks = spans(self.count, 1 + BLOCK_BYTES // (4 * self.dim))
        for _ in parallel_map(average, blocks, threads):
            pass
        return VectorRows(self._words, vectors), ngrams

    def _read_dictionary(self) -> list[bytes]:
        words: list[bytes] = []
        counts, data = bytearray(), b""
        while left := self._header.entries - len(words):
            # The least that the other entries can take, so that the matrix is never read into.
            data += self._read(min(BLOCK_BYTES, (left - 1) * _SHORTEST_ENTRY + 1))
            at = 0
            while entry := _ENTRY.match(data, at):
                words.append(entry[1])
                counts += entry[2]
                at = entry.end()
            data = data[at:]
            if len(data) > MAX_WORD_BYTES or len(words) > self._header.entries:
                raise self._broken("corrupt")
        self.counts = np.frombuffer(counts, "<i8")[: self.count].astype(np.int64)
        return words[: self.count]

    def _skip_output_matrix(self) -> None:
        """Only training needs it, but a file without it is cut short."""
        _, rows, columns = _MATRIX.unpack(self._read(_MATRIX.size))
        left = 4 * rows * columns
        while left > 0:
            left -= len(self._read(min(left, BLOCK_BYTES)))

    def _read(self, size: int) -> bytes:
        if len(data := self._source.read(size)) < size:
            raise self._broken("cut short")
        return data

    def _broken(self, problem: str) -> JetoolsError:
        return JetoolsError(
            f"{self._source.label}: this fastText model is {problem}. Copy or download it again."
        )


def write_fasttext(
    output: Output,
    blocks: Callable[[], Iterator[VectorRows]],
    counts: Counts,
    ngrams: HashedNgrams,
) -> None:
    """A model that gives each word exactly its vector. `blocks` is called twice."""
    words, (buckets, dim) = len(counts), ngrams.buckets.shape
    header = _Header(
        dim=dim,
        buckets=buckets,
        shortest=ngrams.shortest,
        longest=ngrams.longest,
        entries=words,
        words=words,
        tokens=int(counts.sum()),
    )
    output.write(_HEADER.pack(*header))
    done = 0
    for block in blocks():
        entries = zip(block.words, counts[done : done + len(block.words)].tolist(), strict=True)
        output.write(b"".join(word + struct.pack("<xqx", count) for word, count in entries))
        done += len(block.words)
    output.write(_MATRIX.pack(False, words + buckets, dim))
    for block in blocks():
        # The row which, averaged with the word's n-grams, gives its vector.
        sums, numbers = ngrams.sums(block.words)
        output.write(((1 + numbers[:, None]) * block.vectors - sums).astype("<f4").tobytes())
    step = 1 + BLOCK_BYTES // (4 * dim)
    for span in spans(buckets, step):
        output.write(ngrams.buckets[span].astype("<f4").tobytes())
    # The output matrix serves only training, where fastText also starts it at zero.
    output.write(_MATRIX.pack(False, words, dim))
    for span in spans(words, step):
        output.write(bytes(4 * dim * (span.stop - span.start)))
