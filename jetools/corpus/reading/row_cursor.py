"""A file's lines one by one for Python, or many plain rows at a time from C."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from jetools.corpus.reading._plain_rows import RowLayout, as_fields
from jetools.corpus.reading.documents import LineNames, Piece
from jetools.runtime.threads import parallel_map

if TYPE_CHECKING:
    from jetools.corpus.reading._plain_rows import Run

# A longer block is one long line, which is not worth the copies.
_LARGEST_BLOCK = 1 << 19


class RowCursor:
    """Iterates over the numbered lines of `blocks`, which are as from `line_blocks`."""

    def __init__(self, blocks: Iterator[bytes], file_name: str | None, threads: int) -> None:
        self._blocks, self._file_name, self._threads = blocks, file_name, threads
        self._parsed: Iterator[tuple[bytes, dict[int, Run]]] | None = None
        self._runs: dict[int, Run] = {}
        self._block, self._at, self._line = b"", 1, 1

    def __iter__(self) -> "RowCursor":
        return self

    def __next__(self) -> tuple[int, bytes]:
        if not self._has_lines():
            raise StopIteration
        block, start = self._block, self._at
        if (end := block.find(b"\n", start)) < 0:
            self._block, end = b"", len(block)
        self._at, self._line = end + 1, self._line + 1
        return self._line - 1, block[start:end]

    def plain_rows(self, layout: RowLayout, fields: Sequence[str], strip: bool) -> Iterator[Piece]:
        """The plain rows that come next. The layout's values are the `fields`, then any id.

        Threads parse each later block as if it began with a row. Their result is used only if the
        rows before it do end there.
        """
        if self._parsed is None:
            parse = functools.partial(_parsed, layout)
            self._parsed = parallel_map(parse, self._blocks, self._threads, self._threads + 1)
        while self._has_lines() and len(self._block) <= _LARGEST_BLOCK:
            if not (run := self._runs.get(self._at) or layout.read(self._block, self._at)):
                return
            self._at, lines, starts, text, data = run
            values = data.decode().split("\n")[:-1]
            values, count = list(map(str.strip, values)) if strip else values, len(starts)
            columns = [values[k :: len(values) // count] for k in range(len(values) // count)]
            piece = Piece(text, self._names(starts, columns[len(fields) :]), lines=count)
            piece.fields = as_fields(list(fields), columns) if fields else ()
            self._line += lines
            yield piece

    def _names(self, starts: Sequence[int], ids: list[list[str]]) -> Sequence[str]:
        if self._file_name is None or (ids and all(ids[0])):
            return ids[0] if ids else []
        if isinstance(starts, range) and not (ids and any(ids[0])):
            return LineNames(self._file_name, range(self._line, self._line + len(starts)))
        places = [f"{self._file_name}:{self._line + start}" for start in starts]
        return (
            [name or place for name, place in zip(ids[0], places, strict=True)] if ids else places
        )

    def _has_lines(self) -> bool:
        if self._at > len(self._block):
            following = self._parsed or ((block, {}) for block in self._blocks)
            if (parsed := next(following, None)) is None:
                return False
            (self._block, self._runs), self._at = parsed, 0
        return True


def _parsed(layout: RowLayout, block: bytes) -> tuple[bytes, dict[int, "Run"]]:
    runs, at = {}, 0
    while at < len(block) <= _LARGEST_BLOCK and (run := layout.read(block, at)):
        runs[at], at = run, run[0]
    return block, runs
