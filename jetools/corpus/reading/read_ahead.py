"""Decompresses the next files of a folder on other threads, while the present one is read."""

import contextlib
import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jetools.formats.decoding import CHUNK_BYTES, raw_chunks
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.threads import chain_ahead

Opener = Callable[[], contextlib.AbstractContextManager[Input]]


def read_ahead(openers: Iterable[Opener], threads: int, memory: int) -> Iterator[io.RawIOBase]:
    """Each file's content in turn. Its faults are raised only when the reading comes to them."""
    chunks = chain_ahead(map(_chunks, openers), threads, memory // (threads * CHUNK_BYTES))
    for first in chunks:
        yield (stream := _Content(first, chunks))
        stream.skip_rest()


def _chunks(opener: Opener) -> Iterator[bytes | JetoolsError]:
    """The last one is empty, or else an error, which must not end the files that follow."""
    try:
        with opener() as source:
            yield from raw_chunks(source)
    except JetoolsError as error:
        yield error
    else:
        yield b""


class _Content(io.RawIOBase):
    def __init__(self, first: bytes | JetoolsError, rest: Iterator[bytes | JetoolsError]) -> None:
        self._chunk, self._rest, self._used = first, rest, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if isinstance(self._chunk, bytes) and 0 < self._used == len(self._chunk):
            self._chunk, self._used = next(self._rest), 0
        if isinstance(self._chunk, JetoolsError):
            raise self._chunk
        piece = memoryview(self._chunk)[self._used :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._used += len(piece)
        return len(piece)

    def skip_rest(self) -> None:
        while isinstance(self._chunk, bytes) and self._chunk:
            self._chunk = next(self._rest)
