"""A corpus that was read once into spill files, for the passes that build its index."""

import bisect
import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from jetools.corpus.reading.documents import LineNames, joined_names
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import CountTable
from jetools.corpus.vocabulary.vocabulary import LOADED_WORD_BYTES
from jetools.formats.container import ALIGNMENT
from jetools.formats.strings import pack_strings
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans
from jetools.text_search.streaming import DocumentBatch, alone_or_together

Result = TypeVar("Result")

# Documents are numbered in 32 bits.
MOST_DOCUMENTS = 2**32 - 1
# While a table of counts grows, it needs room for its old slots beside the new ones.
_GROWING_COPIES = 2
# A column is copied so many values at a time.
_PIECE_VALUES = 1 << 20


class Column:
    """An array that grows at its end in a spill `file`, which other columns may share.

    A container can be written from it. `row` is the shape of each of its rows.
    """

    def __init__(self, file: SpillFile, dtype: type[np.generic], *row: int) -> None:
        self.file, self.dtype, self._row = file, np.dtype(dtype), row
        self._row_bytes = self.dtype.itemsize * math.prod(row)
        # Run k has the rows from _bounds[k] to _bounds[k + 1], at _offsets[k] in the file.
        self._bounds: list[int] = [0]
        self._offsets: list[int] = []

    def __len__(self) -> int:
        return self._bounds[-1]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._row

    def append(self, rows: AnyArray) -> None:
        self._offsets.append(self.file.append(np.ascontiguousarray(rows, self.dtype)))
        self._bounds.append(len(self) + len(rows))

    def __getitem__(self, rows: slice, /) -> AnyArray:
        found, start = np.empty((rows.stop - rows.start, *self._row), self.dtype), rows.start
        while start < rows.stop:
            run = bisect.bisect_right(self._bounds, start) - 1
            stop = min(self._bounds[run + 1], rows.stop)
            offset = self._offsets[run] + (start - self._bounds[run]) * self._row_bytes
            self.file.read(offset, found[start - rows.start : stop - rows.start])
            start = stop
        return found


def mapped(columns: dict[str, Column], resources: Resources) -> dict[str, AnyArray]:
    """The `columns` as arrays, in one mapped temporary file that lasts as long as they do."""
    with SpillFile(resources) as file:
        offsets = {}
        for name, column in columns.items():
            file.reserve(-file.size % ALIGNMENT)
            offsets[name] = file.size
            for rows in spans(len(column), _PIECE_VALUES // math.prod(column.shape[1:]) + 1):
                file.append(column[rows])
        whole = file.map(np.uint8)
    return {n: np.ndarray(c.shape, c.dtype, whole, offsets[n]) for n, c in columns.items()}


def _packed(names: Sequence[str]) -> Iterable[AnyArray]:
    """The bytes and the ends of `names`. Those of numbered lines need no string for each."""
    if not (isinstance(names, LineNames) and names.file.isprintable()):
        return pack_strings("names", names).values()
    lines = np.frombuffer(joined_names(names), np.uint8)
    is_end = lines == ord("\n")
    return lines[~is_end], np.flatnonzero(is_end) - np.arange(len(names))


class SpiltCorpus:
    """The texts and names of the corpus `label`. Leaving its context ends all of its columns.

    The `text` has a file to itself, which a trainer can read.
    """

    def __init__(self, label: str, resources: Resources) -> None:
        self.label, self.resources, self.documents = label, resources, 0
        self._batches: list[tuple[int, int, slice]] = []
        self._digest, self._file = hashlib.sha256(), SpillFile(resources)
        self.text = Column(SpillFile(resources), np.uint8)
        self.names, self.name_ends = self.column(np.uint8), self.column(np.int64)

    def __enter__(self) -> "SpiltCorpus":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self.text.file.close()

    @property
    def digest(self) -> str:
        """The SHA-256 of the texts, each with an LF after it."""
        return self._digest.hexdigest()

    def column(self, dtype: type[np.generic], *row: int) -> Column:
        return Column(self._file, dtype, *row)

    def read(self, batches: Iterable[DocumentBatch]) -> None:
        with Progress("reading", None, "documents") as progress:
            for batch in batches:
                start = len(self.text)
                self.text.append(np.frombuffer(batch.text, np.uint8))
                self._digest.update(batch.text)
                self._batches.append((batch.first, batch.count, slice(start, len(self.text))))
                names, ends = _packed(batch.names)
                self.name_ends.append(len(self.names) + ends)
                self.names.append(names)
                self.documents += batch.count
                if self.documents > MOST_DOCUMENTS:
                    raise JetoolsError(
                        f"{self.label}: an index holds at most {MOST_DOCUMENTS:,} documents. "
                        "Split the corpus."
                    )
                progress.advance(batch.count)

    def map(
        self, work: Callable[[DocumentBatch], Result], threads: int, label: str
    ) -> Iterator[Result]:
        """`work` on each batch, in order, with progress shown under `label`."""

        def run(place: tuple[int, int, slice]) -> tuple[int, Result]:
            first, count, span = place
            return count, work(DocumentBatch(first, count, self.text[span].tobytes(), []))

        def size(place: tuple[int, int, slice]) -> int:
            return int(place[2].stop - place[2].start)

        with Progress(label, self.documents, "documents") as progress:
            for count, result in alone_or_together(run, self._batches, size, threads):
                yield result
                progress.advance(count)

    def count_words(self, tokenizer: Tokenizer, threads: int, room: int) -> WordCounts:
        """Its words, and the phrases of `tokenizer`, by falling count, within `room` bytes."""

        def count(batch: DocumentBatch) -> WordCounts:
            words = tokenizer.separate_words(batch.text)
            table = CountTable(1 << 40, 1)
            table.count(words, 0)
            if tokenizer.phrases:
                table.count(tokenizer.phrases.occurrences(words), 0)
            return table.export()[0]

        limit = room // _GROWING_COPIES
        table = CountTable(limit, 0)
        for words in self.map(count, threads, "counting"):
            if table.add(words, 0) < len(words):
                raise JetoolsError(
                    f"{self.label}: it has over {len(table):,} distinct words, which do not fit "
                    "in memory. Raise --memory, or split the corpus."
                )
        if not len(table):
            raise JetoolsError(f"{self.label}: its documents have no words. Check the files.")
        words = table.export()[0].ranked()
        needed = LOADED_WORD_BYTES * len(words) + 3 * len(words.data)
        self.resources.check_loading(needed, f"the {len(words):,} words of {self.label}")
        return words
