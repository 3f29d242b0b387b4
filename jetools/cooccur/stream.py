"""Streams of co-occurrence records, together with what is known of how they were counted."""

import contextlib
import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from jetools.corpus.settings import MAX_WORDS
from jetools.corpus.vocabulary.vocabulary import Vocabulary, check_room_for_words
from jetools.formats.container import (
    Container,
    ContainerReader,
    ContainerWriter,
    Header,
    corrupt,
    is_container,
)
from jetools.formats.records import (
    CHUNK_RECORDS,
    GLOVE_RECORD,
    RECORD,
    Records,
    copy_records,
    count_valid,
    looks_like_glove_records,
    read_glove_chunks,
    sum_values,
    to_glove,
)
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted, warn
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job, Result, parallel_map

# Stands in for the vocabulary where GloVe's records pass through without their words.
NO_WORDS = Vocabulary([], np.zeros(0, np.int64))


@dataclasses.dataclass(frozen=True)
class RecordsHeader:
    """`options` shaped the counts; it is empty for GloVe's records, which do not say."""

    vocabulary: Vocabulary
    options: Header = dataclasses.field(default_factory=dict)
    shuffled: bool = False
    seed: int | None = None
    shard: tuple[int, int] | None = None

    def as_json(self) -> Header:
        described = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {**described, **self.vocabulary.header()}

    @classmethod
    def from_container(cls, container: Container) -> "RecordsHeader":
        shard = container.field("shard", (list, type(None)))
        if shard is not None and not (
            [type(number) for number in shard] == [int, int] and 0 <= shard[0] < shard[1]
        ):
            raise corrupt(container.label, "the shard is not a share of a whole")
        return cls(
            Vocabulary.from_container(container),
            container.field("options", dict),
            container.field("shuffled", bool),
            container.field("seed", (int, type(None))),
            shard and tuple(shard),
        )


@dataclasses.dataclass
class Totals:
    """The number of records, and the sum of their values."""

    records: int = 0
    weight: float = 0.0


# A chunk's number of records, and what reads and checks them. Any thread may call that, once.
_LazyChunk = tuple[int, Callable[[], Records]]


class RecordReader:
    """Reads our records or GloVe's in one pass, so a pipe will do.

    GloVe's need `vocabulary`; ours are refused if they were counted with another one.
    `expected` is about how many records there are, or None for a pipe or a compressed file.
    """

    def __init__(
        self,
        source: Input,
        vocabulary: Vocabulary | None = None,
        resources: Resources | None = None,
    ) -> None:
        self._source, self.label = source, source.label
        self.totals = Totals()
        self.is_glove = not is_container(source) and looks_like_glove_records(source.head)
        if self.is_glove:
            if vocabulary is None:
                raise JetoolsError(
                    f"{self.label}: GloVe's records do not hold their words. Name the vocabulary "
                    "that they were counted with, in --vocab."
                )
            self.header = RecordsHeader(vocabulary)
        else:
            self._reader = reader = ContainerReader(source, ["records"], resources)
            container = Container(self.label, reader.kind, reader.header, reader.arrays())
            check_room_for_words(container, resources)
            self.header = RecordsHeader.from_container(container)
            if vocabulary and vocabulary.words != self.header.vocabulary.words:
                raise JetoolsError(
                    f"{self.label}: counted with another vocabulary than the one in --vocab. "
                    "Leave --vocab out, as these records hold their own."
                )
        record_size = (GLOVE_RECORD if self.is_glove else RECORD).itemsize
        self.expected = None if source.size is None else source.size // record_size

    def chunks(self, threads: int = 1) -> Iterator[Records]:
        """Fresh arrays, none empty, with ids in range and values positive and finite.

        Only reaching the end shows that the input is whole; `totals` is complete then.
        """
        return self._map(operator.itemgetter(0), threads, 0)

    def map(
        self, work: Callable[[Sequence[Records]], Result], threads: int, most: int
    ) -> Iterator[Result]:
        """Calls `work` on `threads` with all records, which it may not keep.

        Each call gets at `most` so many records, or one chunk.
        """
        with Progress("reading", self.expected, "records") as progress:
            shown = 0
            for result in self._map(work, threads, most):
                progress.advance(self.totals.records - shown)
                shown = self.totals.records
                yield result

    def _map(
        self, work: Callable[[Sequence[Records]], Result], threads: int, most: int
    ) -> Iterator[Result]:
        def task(batch: list[_LazyChunk]) -> tuple[list[Totals], Result]:
            chunks = [read() for _, read in batch]
            return [Totals(len(chunk), sum_values(chunk)) for chunk in chunks], work(chunks)

        batches = _batched(self._lazy_chunks(), most)
        for totals, result in parallel_map(task, batches, threads, threads + 1):
            for part in totals:
                self.totals.records += part.records
                self.totals.weight += part.weight
            yield result
        if not self.is_glove and self._reader.trailer.get("records") != self.totals.records:
            raise corrupt(self.label, "the number of records is not the one in the trailer")

    @property
    def corpus_checksum(self) -> int | None:
        """Equal in the shards of one corpus. Known once all the chunks have been read."""
        checksum = None if self.is_glove else self._reader.trailer.get("corpus")
        return checksum if isinstance(checksum, int) else None

    def _glove_chunks(self) -> Iterator[Records]:
        """Warns if the last 1% of the words go unused: the one sign of too large a vocabulary."""
        words = len(self.header.vocabulary)
        tail = words // 100
        tail_unused = tail > 0
        for chunk in read_glove_chunks(self._source):
            tail_unused = tail_unused and count_valid(chunk, words - tail) == len(chunk)
            yield chunk
        if tail_unused:
            warn(
                f"{self.label}: no record names any of the last {counted(tail, 'word')} in "
                "--vocab. If they were counted with another vocabulary, every label is wrong."
            )

    def _lazy_chunks(self) -> Iterator[_LazyChunk]:
        chunks: Iterable[tuple[int, Callable[[], AnyArray]]]
        if self.is_glove:
            chunks = ((chunk.nbytes, chunk.view) for chunk in self._glove_chunks())
        else:
            chunks = self._reader.lazy_chunks()
        first = 0
        for size, read in chunks:
            count, rest = divmod(size, RECORD.itemsize)
            if rest or not 0 < count <= CHUNK_RECORDS:
                raise corrupt(self.label, "a chunk has the wrong size")
            yield count, functools.partial(self._checked, read, first)
            first += count

    def _checked(self, read: Callable[[], AnyArray], first: int) -> Records:
        chunk = read().view(RECORD)
        words = MAX_WORDS if self.header.vocabulary is NO_WORDS else len(self.header.vocabulary)
        if (valid := count_valid(chunk, words)) == len(chunk):
            return chunk
        record = f"record {first + valid + 1:,}"
        word, context, value = chunk[valid].tolist()
        if max(word, context) < words:
            raise corrupt(self.label, f"{record} has the count {value:g}")
        if max(word, context) >= MAX_WORDS:
            raise corrupt(self.label, f"{record} has an impossible word id")
        if not self.is_glove:
            raise corrupt(self.label, f"{record} names a word that is not in the vocabulary")
        raise JetoolsError(
            f"{self.label}: {record} names a word beyond the {words:,} in --vocab. Give the "
            "vocabulary that these records were counted with."
        )


def _batched(chunks: Iterable[_LazyChunk], most: int) -> Iterator[list[_LazyChunk]]:
    batch: list[_LazyChunk] = []
    held = 0
    for chunk in chunks:
        batch.append(chunk)
        held += chunk[0]
        if held + CHUNK_RECORDS > most:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


@contextlib.contextmanager
def open_records(
    location: Location, vocabulary: Vocabulary | None = None, resources: Resources | None = None
) -> Iterator[RecordReader]:
    with open_input(location) as source:
        yield RecordReader(source, vocabulary, resources)


def no_records(label: str) -> JetoolsError:
    return JetoolsError(f"{label}: it holds no records. Count them again.")


class RecordWriter:
    """Takes records in pieces of any size; `finish` marks the output as whole."""

    def __init__(self, output: Output, header: RecordsHeader, format: str = "jetools") -> None:
        self._output, self.totals = output, Totals()
        self._pending, self._pending_count = np.empty(CHUNK_RECORDS, RECORD), 0
        self._container, self._weights = None, list[float]()
        if format != "glove":
            self._container = ContainerWriter(output, "records", header.as_json())
            self._container.arrays(header.vocabulary.arrays())
            output.flush()  # the next stage of a pipe can check its plans while this one works

    @property
    def is_empty(self) -> bool:
        return not (self._pending_count or self.totals.records)

    def write(self, records: Records) -> None:
        self.claim(records)()

    def claim(self, records: Records) -> Job:
        """Gives these records the next place, and returns the job of writing them there.

        Any thread may do that, before `finish` and while the records are still unchanged.
        """
        records, jobs = np.ascontiguousarray(records, RECORD), []
        while len(records):
            room = CHUNK_RECORDS - self._pending_count
            piece, records = records[:room], records[room:]
            if len(piece) == CHUNK_RECORDS:
                jobs.append(self._claim_chunk(piece))
                continue
            copy_records(piece, self._pending[self._pending_count :])
            self._pending_count += len(piece)
            if self._pending_count == CHUNK_RECORDS:
                jobs.append(self._claim_chunk(self._pending))
                self._pending, self._pending_count = np.empty_like(self._pending), 0

        def write() -> None:
            for job in jobs:
                job()

        return write

    def finish(self, corpus_checksum: int | None = None) -> Totals:
        if self._pending_count:
            self._claim_chunk(self._pending[: self._pending_count])()
        for weight in self._weights:  # in order, so that threads cannot change the rounding
            self.totals.weight += weight
        if self._container:
            of_shard = {} if corpus_checksum is None else {"corpus": corpus_checksum}
            self._container.finish({**dataclasses.asdict(self.totals), **of_shard})
        return self.totals

    def _claim_chunk(self, chunk: Records) -> Job:
        number = len(self._weights)
        self._weights.append(0.0)
        self.totals.records += len(chunk)
        if self._container:
            write = self._container.claim_chunk(chunk)
        else:
            size = len(chunk) * GLOVE_RECORD.itemsize
            write = self._output.claim(size, lambda: [to_glove(chunk).view(np.uint8)])

        def job() -> None:
            self._weights[number] = sum_values(chunk)
            write()

        return job
