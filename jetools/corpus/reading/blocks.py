"""A whole corpus as blocks of text that threads can tokenize side by side."""

import dataclasses
import os
import re
import zlib
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.decoding import MAX_RECORD_BYTES
from jetools.corpus.reading.findings import Findings
from jetools.corpus.reading.layouts import UNITS, DocumentReader, Piece
from jetools.corpus.reading.sources import Corpus, Source, as_sources, is_location, source_names
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError, file_error
from jetools.runtime.io.locations import STANDARD_STREAM, display_name, is_remote
from jetools.runtime.memory import MIB, machine_limit
from jetools.runtime.resources import Resources
from jetools.runtime.threads import chain_ahead

BLOCK_BYTES = 500_000
# Two blocks under way, their folded text and their ids.
_WORKER_BYTES = 4 * MIB
_MOST_READERS = 8
_SLOW_TO_READ = re.compile(r"://|\.(t?gz|t?bz2|t?xz|t?zst|zip)$", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class ReadingPlan:
    """How reading shares out its part of --memory. `memory` is the sum."""

    readers: int
    workers: int
    ahead_bytes: int
    record_limit: int
    memory: int

    @classmethod
    def within(cls, resources: Resources) -> "ReadingPlan":
        limit = resources.memory or machine_limit() // 4
        # For a decompressor's window (64 MiB after `xz -9`), or the copies of one long record.
        decoding = min(limit // 4, 8 * MAX_RECORD_BYTES)
        readers = min(resources.threads, _MOST_READERS, 1 + decoding // (128 * MIB))
        workers = min(resources.threads, max(2, limit // (16 * _WORKER_BYTES)))
        ahead = min(limit // 64, 512 * MIB)
        record_limit = decoding // (8 * MIB) * MIB
        return cls(
            readers, workers, ahead, record_limit, decoding + ahead + workers * _WORKER_BYTES
        )


class Blocks:
    """Iterate once. Each block is a piece that stops at a blank; the notes come at the end.

    With a shard, `checksum` then covers the text of all shards, which tells corpora apart.
    """

    def __init__(
        self,
        corpus: Corpus,
        options: TextOptions,
        resources: Resources,
        usual_field: str | None = None,
        named: bool = False,
    ) -> None:
        self.sources, self.plan = as_sources(corpus), ReadingPlan.within(resources)
        self.findings, self.checksum = Findings(options.skip_unreadable), 0
        self._options, self._resources = options, resources
        self._usual_field, self._named = usual_field, named

    @property
    def label(self) -> str:
        names = [display_name(s) if is_location(s) else "the corpus" for s in self.sources[:1]]
        return "".join(names or ["the corpus"]) + (" and others" if self.sources[1:] else "")

    def __iter__(self) -> Iterator[Piece]:
        names = source_names(self.sources)
        self._survey(names)
        readers = [self._reader() for _ in self.sources]
        streams = map(DocumentReader.pieces, readers, self.sources, names)
        blocks = self._read_ahead(map(_joined, streams))
        if self._options.shard is not None:
            blocks = self._shard(blocks, *self._options.shard)
        yield from _joined(blocks)
        for reader in readers:
            self.findings.extend(reader.findings)
        self.findings.warn()
        self._refuse_nothing_read()
        self.findings.describe(self._options.shard)

    def _reader(self) -> DocumentReader:
        findings = Findings(self._options.skip_unreadable)
        limit = self.plan.record_limit
        return DocumentReader(
            self._options, self._usual_field, self._named, limit, self._resources, findings
        )

    def _survey(self, names: list[str]) -> None:
        """A mistyped path or a binary file should cost seconds, not the hours before its turn."""
        for location, name in zip(self.sources, names, strict=True):
            if not is_location(location) or location == STANDARD_STREAM or is_remote(location):
                continue
            try:
                os.stat(location)
            except OSError as error:
                raise file_error(display_name(location), "read it", error) from error
            if _is_on_disk(location) and not self._options.skip_unreadable:
                self._reader().survey(location, name)

    def _read_ahead(self, streams: Iterable[Iterator[Piece]]) -> Iterator[Piece]:
        """Pipes and callers' iterators stay on this thread: another could not be stopped."""
        names = [os.fspath(s) for s in self.sources if is_location(s)]
        detachable = sum(is_remote(name) or _is_on_disk(name) for name in names)
        if self._resources.threads == 1 or detachable < len(self.sources):
            return (piece for stream in streams for piece in stream)
        if not any(map(_SLOW_TO_READ.search, names)):
            return chain_ahead(streams, 1, 4)
        readers = min(self.plan.readers, len(names))
        return chain_ahead(streams, readers, self.plan.ahead_bytes // (2 * BLOCK_BYTES * readers))

    def _shard(self, pieces: Iterable[Piece], index: int, count: int) -> Iterator[Piece]:
        """Every `count`th document, so that the shares are even whatever the files' sizes."""
        for text, names in pieces:
            self.checksum = zlib.crc32(text, self.checksum)
            *ended, unfinished = text.split(b"\n")
            kept, kept_names = ended[index::count], names[index::count]
            index = (index - len(ended)) % count
            yield b"\n".join([*kept, b"" if index else unfinished]), kept_names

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
        if field is not None and not any(documents[unit] for unit in UNITS.values()):
            raise JetoolsError(
                f"{self.label}: no file has a JSON field or a column {field!r}. "
                "Check --text-field, or leave it out for plain text."
            )


def _is_on_disk(source: Source) -> bool:
    if not is_location(source) or source == STANDARD_STREAM:
        return False
    # Opening /dev/stdin again may share its position, even where a file stands behind it.
    in_dev = os.fspath(source).startswith(("/dev/std", "/dev/fd/"))
    return not in_dev and (os.path.isfile(source) or os.path.isdir(source))


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    texts: list[bytes] = []
    names: list[str] = []
    size = 0
    for text, more_names in pieces:
        texts.append(text)
        names += more_names
        # A name takes far more memory than an empty document does.
        size += len(text) + 64 * len(more_names) + 1
        if size >= BLOCK_BYTES:
            yield b"".join(texts), names
            texts, names, size = [], [], 0
    if any(texts):
        yield b"".join(texts), names
