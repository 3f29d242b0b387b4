"""A whole corpus as blocks of text that threads can tokenize side by side."""

import dataclasses
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.corpus_file import MEMORY_SHARES, RECORD_COPIES, ReadingRequest
from jetools.corpus.reading.documents import NO_FIELDS, Document, Piece
from jetools.corpus.reading.findings import Findings
from jetools.corpus.reading.layouts import LAYOUTS, DocumentReader
from jetools.corpus.reading.packing import joined
from jetools.corpus.reading.repeated_names import warn_of_repeated_names
from jetools.corpus.reading.sources import Corpus, Source, as_sources, is_location, source_names
from jetools.corpus.settings import TextField, TextOptions
from jetools.formats.lines import MAX_RECORD_BYTES
from jetools.runtime.errors import JetoolsError, file_error
from jetools.runtime.io.locations import STANDARD_STREAM, display_name, is_remote
from jetools.runtime.memory import MIB, machine_limit
from jetools.runtime.planner import threads_that_fit
from jetools.runtime.resources import Resources
from jetools.runtime.threads import chain_ahead

# Milliseconds of work, which outweighs handing it to a thread. About one chunk of the decoder.
BLOCK_BYTES = 500_000
# So much of a corpus shows what kind of text it is.
SAMPLE_BYTES = 1 << 18
# What a tokenizing thread holds: two blocks, their lower-cased copies and their ids.
WORKER_BYTES = 4 * MIB
# What a reading thread holds at most: the decompressor's window for `xz -9`.
_READER_BYTES = 64 * MIB
_MAX_READERS = 8
_SLOW_TO_READ = re.compile(r"://|\.(t?gz|t?bz2|t?xz|t?zst|zip)$", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class ReadingPlan:
    """How reading divides its part of --memory, whose total is `memory`.

    `readers` threads decompress files, and queue up to `ahead_bytes` of blocks for the `workers`
    threads that tokenize them. `record_limit` bounds a row, a JSON object or a <doc>.
    """

    readers: int
    workers: int
    ahead_bytes: int
    record_limit: int
    memory: int

    @classmethod
    def within(cls, resources: Resources) -> "ReadingPlan":
        """Takes about a third of the limit at most, to leave the command's own data the rest."""
        # With no --memory, a quarter of the machine, as several commands may share a pipe.
        limit = resources.memory or machine_limit() // 4
        # Serves the decompressors' windows or the copies of one long record.
        decoding = min(limit // MEMORY_SHARES, RECORD_COPIES * MAX_RECORD_BYTES)
        readers = threads_that_fit(decoding, _READER_BYTES, min(resources.threads, _MAX_READERS))
        workers = threads_that_fit(limit // 8 - WORKER_BYTES, WORKER_BYTES, resources.threads)
        ahead = min(limit // 64, 512 * MIB)
        record_limit = decoding // (RECORD_COPIES * MIB) * MIB
        return cls(readers, workers, ahead, record_limit, decoding + ahead + workers * WORKER_BYTES)


class Blocks:
    """A corpus as pieces of about BLOCK_BYTES that stop between tokens. Iterate it once.

    `usual_field` is the vocabulary's text field. `named` asks for each document's name, and
    `fields` for its values in these columns or JSON keys, which every file must have.
    Warnings and a summary are logged at the end. With --shard, `checksum` then covers the text
    of all shards, so that `merge` can tell whether shards come from one corpus.
    """

    def __init__(
        self,
        corpus: Corpus,
        options: TextOptions,
        resources: Resources,
        usual_field: TextField = None,
        named: bool = False,
        fields: Iterable[str] = (),
    ) -> None:
        self.sources, self.plan = as_sources(corpus), ReadingPlan.within(resources)
        self.findings, self.checksum = Findings(options.skip_unreadable), 0
        self._options, self._resources = options, resources
        self._has_slow_source = any(
            _SLOW_TO_READ.search(os.fspath(source))
            for source in self.sources
            if is_location(source)
        )
        self._sampled: Iterator[Piece] | None = None
        # Reading and parsing are each several times faster than tokenizing.
        limits = self.plan.record_limit, -(-self.plan.workers // 4)
        self.request = ReadingRequest(options, usual_field, named, tuple(fields), *limits)

    @property
    def label(self) -> str:
        names = [display_name(s) if is_location(s) else "the corpus" for s in self.sources[:1]]
        return "".join(names or ["the corpus"]) + (" and others" if self.sources[1:] else "")

    @property
    def is_text(self) -> bool:
        """Whether it is all files, with none of a caller's token lists."""
        return all(map(is_location, self.sources))

    def sample(self) -> str:
        """The start of the whole corpus, whatever the shard. Call it once, before iterating."""
        blocks, first, size = self._read(), [], 0
        while size < SAMPLE_BYTES and (block := next(blocks, None)):
            first.append(block)
            size += len(block.text)
        self._sampled = itertools.chain(iter(first), blocks)
        return b"".join(block.text for block in first)[:SAMPLE_BYTES].decode(errors="ignore")

    def __iter__(self) -> Iterator[Piece]:
        blocks, self._sampled = self._sampled or self._read(), None
        if self._options.shard is not None:
            blocks = self._shard(blocks, *self._options.shard)
        yield from joined(blocks, BLOCK_BYTES // 2)
        self.findings.warn()
        self._refuse_nothing_read()
        self.findings.describe(self._options.shard)

    def _read(self) -> Iterator[Piece]:
        names = source_names(self.sources)
        self._check_files(names)
        readers = [self._reader() for _ in self.sources]
        streams = map(DocumentReader.pieces, readers, self.sources, names)
        blocks = self._read_ahead(joined(stream, BLOCK_BYTES // 2) for stream in streams)
        if self.request.named:
            blocks = warn_of_repeated_names(blocks, self.findings)
        yield from blocks
        for reader in readers:
            self.findings.extend(reader.findings)

    def documents(self) -> Iterator[Document]:
        """Whole documents, each on one line, instead of blocks. It needs `named`."""
        start: list[bytes] = []
        for block in self:
            *ended, unfinished = block.text.split(b"\n")
            fields = block.fields or [NO_FIELDS] * len(ended)
            for name, text, values in zip(block.names, ended, fields, strict=True):
                yield Document(name, b"".join([*start, text]), values)
                start = []
            start.append(unfinished)

    def _reader(self) -> DocumentReader:
        findings = Findings(self._options.skip_unreadable)
        # Where the sources themselves are read side by side, those threads are the readers.
        ahead = 1 if self._has_slow_source else self.plan.readers, self.plan.ahead_bytes
        return DocumentReader(self.request, self._resources, findings, ahead)

    def _check_files(self, names: list[str]) -> None:
        """Finds a mistyped path or a binary file now, not hours later when its turn comes."""
        for location, name in zip(self.sources, names, strict=True):
            if not is_location(location) or location == STANDARD_STREAM or is_remote(location):
                continue
            try:
                os.stat(location)
            except OSError as error:
                raise file_error(display_name(location), "read it", error) from error
            if _is_on_disk(location) and not self._options.skip_unreadable:
                self._reader().check_files(location, name)

    def _read_ahead(self, streams: Iterable[Iterator[Piece]]) -> Iterator[Piece]:
        """Decompresses and downloads on background threads, unless a source may block for ever.

        A pipe or a caller's iterator may, and a blocked background thread cannot be interrupted.
        """
        names = [os.fspath(s) for s in self.sources if is_location(s)]
        never_blocking = sum(is_remote(name) or _is_on_disk(name) for name in names)
        is_worth_it = self._has_slow_source and self._resources.threads > 1
        if not is_worth_it or never_blocking < len(self.sources):
            return (piece for stream in streams for piece in stream)
        readers = min(self.plan.readers, len(names))
        return chain_ahead(streams, readers, self.plan.ahead_bytes // (2 * BLOCK_BYTES * readers))

    def _shard(self, pieces: Iterable[Piece], index: int, count: int) -> Iterator[Piece]:
        documents = 0
        for piece in pieces:
            self.checksum = zlib.crc32(piece.text, self.checksum)
            yield _share_of(piece, documents, index, count)
            documents += piece.lines

    def _refuse_nothing_read(self) -> None:
        documents, field = self.findings.documents, self._options.text_field
        if not any(map(is_location, self.sources)):
            return
        if not self.findings.files and not self.findings.oddities and self._options.include:
            raise JetoolsError(
                f"{self.label}: no file matches --include {' or '.join(self._options.include)}. "
                "Check the pattern, and quote it from the shell."
            )
        if not documents.total():
            raise JetoolsError(
                f"{self.label}: it is empty: there are no documents. Check the path, or the "
                "command that writes it."
            )
        if field is not None and not any(documents[layout.unit] for layout in LAYOUTS.values()):
            raise JetoolsError(
                f"{self.label}: no file has a JSON field or a column {field!r}. "
                "Check --text-field, or leave it out for plain text."
            )


def _share_of(piece: Piece, before: int, index: int, count: int) -> Piece:
    """The part that is in shard `index` of `count`, of a piece that follows `before` documents.

    A shard has every `count`th document, so that the shares are even whatever the files' sizes.
    """
    *ended, unfinished = piece.text.split(b"\n")
    ours = slice((index - before) % count, None, count)
    goes_on = (before + len(ended)) % count == index
    text = b"\n".join([*ended[ours], unfinished if goes_on else b""])
    return Piece(text, piece.names[ours], piece.fields[ours])


def _is_on_disk(source: Source) -> bool:
    if not is_location(source) or source == STANDARD_STREAM:
        return False
    # Opening /dev/stdin again may share its position, even where a file stands behind it.
    in_dev = os.fspath(source).startswith(("/dev/std", "/dev/fd/"))
    return not in_dev and (os.path.isfile(source) or os.path.isdir(source))
