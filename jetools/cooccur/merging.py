"""Sums records that were counted apart, and checks first that they belong together."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.cooccur import _native
from jetools.cooccur.compact import CompactRows
from jetools.cooccur.counting import fixed_point_scale
from jetools.cooccur.matrix import FINEST_SCALE, CountMatrix, Part
from jetools.cooccur.settings import MAX_WINDOW
from jetools.cooccur.stream import RecordReader, RecordsHeader, open_records
from jetools.corpus.shards import check_shards
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header
from jetools.formats.records import RECORD, Records, copy_records
from jetools.runtime.arrays import AnyArray, paged_zeros
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import Location, is_local_file, is_remote
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job

# Bytes per word of a vocabulary as Python strings, with the arrays that they were read from.
_UNPACKED_WORD_BYTES = 128


def sum_records(
    chunks: Iterable[Records],
    header: RecordsHeader,
    resources: Resources,
    plan: Plan,
    claim: Callable[[Records], Job] | None = None,
) -> Iterator[Records]:
    """Sorts records and sums repeated pairs. The pieces come as from `BufferPool.map`."""
    with _summing(chunks, header, resources, plan) as (matrix, part):
        yield from matrix.records(part, np.asarray, claim)


def sum_rows(
    chunks: Iterable[Records],
    header: RecordsHeader,
    rows: CompactRows,
    resources: Resources,
    plan: Plan,
) -> None:
    """Fills `rows` from records in any order. The rows of other ranks are left out."""
    numbers = rows.numbers()

    def renumbered(chunk: Records) -> Records:
        if numbers is not None:
            chunk["word"], chunk["context"] = numbers[chunk["word"]], numbers[chunk["context"]]
        return chunk

    with _summing(map(renumbered, chunks), header, resources, plan, rows.is_own) as (matrix, part):
        matrix.compact(part, rows)


@contextlib.contextmanager
def _summing(
    chunks: Iterable[Records],
    header: RecordsHeader,
    resources: Resources,
    plan: Plan,
    wanted: AnyArray | bool = True,
) -> Iterator[tuple[CountMatrix, Part]]:
    """A matrix with the `wanted` rows of all chunks, and the part that it has not spilled."""
    scale = _scale_of(header.options)
    words = len(header.vocabulary)
    with contextlib.closing(CountMatrix(words, scale, RECORD.itemsize, resources, plan)) as matrix:
        buffer, used = paged_zeros(matrix.capacity, RECORD), 0

        def part() -> Part:
            starts, places = matrix.index(buffer["word"], 0, used)
            indexed = _native.IndexedRecords(starts, places, buffer, scale)
            return Part(indexed, np.diff(starts) * wanted)

        for rest in chunks:
            while len(rest):
                if used == len(buffer):
                    matrix.spill(part())
                    used = 0
                piece = rest[: len(buffer) - used]
                copy_records(piece, buffer[used:])
                used, rest = used + len(piece), rest[len(piece) :]
        yield matrix, part()


def _scale_of(options: Header) -> int:
    """The scale that they were counted at: rounding to it undoes float32's error in small sums."""
    window, weighted = options.get("window"), options.get("distance_weighting")
    if isinstance(window, int) and 1 <= window <= MAX_WINDOW and isinstance(weighted, bool):
        return fixed_point_scale(window, weighted)
    return FINEST_SCALE


class RecordFiles:
    """Any number of files as one stream of records. Every header is checked before that starts."""

    def __init__(
        self, first: Input, vocabulary: Vocabulary | None, resources: Resources | None = None
    ) -> None:
        self._first, self._vocabulary = RecordReader(first, vocabulary, resources), vocabulary
        self._resources = resources
        # A file is opened again in its turn, as there may be thousands; a pipe has to stay open.
        self._sources: list[RecordReader | Location] = [self._first]
        self._pipes = contextlib.ExitStack()
        self.header, self.expected = self._first.header, self._first.expected
        # Each file's copy of the vocabulary is unpacked to be checked.
        self.memory = _UNPACKED_WORD_BYTES * len(self.header.vocabulary)

    def add(self, locations: Iterable[Location]) -> None:
        shards = [(self._first.label, self.header.shard)]
        for location in locations:
            with contextlib.ExitStack() as opened:
                reader = opened.enter_context(self._open(location))
                shards.append((reader.label, reader.header.shard))
                if self.expected is not None:
                    self.expected = reader.expected and self.expected + reader.expected
                if is_local_file(location) or is_remote(location):
                    self._sources.append(location)
                else:
                    self._sources.append(reader)
                    self._pipes.push(opened.pop_all())
        check_shards(shards)

    def chunks(self, threads: int = 1) -> Iterator[Records]:
        for source in self._sources:
            with self._open(source) as reader:
                yield from reader.chunks(threads)
            if reader.corpus_checksum != self._first.corpus_checksum:
                raise JetoolsError(
                    f"{reader.label}: counted on other text, or with other --documents, than "
                    f"{self._first.label}. Count every shard with the same command."
                )

    def close(self) -> None:
        self._pipes.close()

    @contextlib.contextmanager
    def _open(self, source: RecordReader | Location) -> Iterator[RecordReader]:
        if isinstance(source, RecordReader):
            yield source
            return
        with open_records(source, self._vocabulary, self._resources) as reader:
            _check_alike(reader.label, reader.header, self._first.label, self.header)
            reader.header = dataclasses.replace(reader.header, vocabulary=self.header.vocabulary)
            yield reader


def _check_alike(label: str, header: RecordsHeader, first_label: str, first: RecordsHeader) -> None:
    ours, theirs = header.vocabulary, first.vocabulary
    if (ours.words, ours.tokenization) != (theirs.words, theirs.tokenization) or not np.array_equal(
        ours.counts, theirs.counts
    ):
        raise JetoolsError(
            f"{label}: counted with another vocabulary than {first_label}. Merge the vocabularies "
            "first, and give that one to every `jetools cooccur`."
        )
    if bool(header.options) != bool(first.options):
        unknown, known = (first_label, label) if header.options else (label, first_label)
        raise JetoolsError(
            f"{unknown}: GloVe's records do not say how they were counted, so they cannot be "
            f"checked against {known}. To sum them anyway, convert that one with "
            "`jetools export --format glove`."
        )
    for name in sorted(header.options.keys() | first.options.keys()):
        if (value := header.options.get(name)) != (expected := first.options.get(name)):
            raise JetoolsError(
                f"{label}: counted with {_as_option(name, value)}, but {first_label} with "
                f"{_as_option(name, expected)}. Count them with the same options."
            )


def _as_option(name: str, value: object) -> str:
    option = name.replace("_", "-")
    if value is False:
        return "--asymmetric" if option == "symmetric" else f"--no-{option}"
    if value is None:
        return f"no --{option}"
    return f"--{option}" if value is True else f"--{option} {value}"
