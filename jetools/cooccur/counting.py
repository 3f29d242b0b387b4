"""Counts the pairs of words that share a window."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.cooccur import _native
from jetools.cooccur.compact import CompactRows
from jetools.cooccur.matrix import FINEST_SCALE, CountMatrix, Part
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.batches import TokenBatch
from jetools.formats.records import Records
from jetools.runtime.arrays import AnyArray, Ids, paged_zeros
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job, Result, parallel_map


def fixed_point_scale(window: int, distance_weighting: bool) -> int:
    """The integer that stands for 1. Up to a window of 22, it makes every 1/d an integer too."""
    return min(math.lcm(*range(1, window + 1)), FINEST_SCALE) if distance_weighting else 1


def count_records(
    batches: Iterable[TokenBatch],
    words: int,
    settings: CooccurSettings,
    resources: Resources,
    plan: Plan,
    then: Callable[[Records], Result],
    claim: Callable[[Result], Job] | None = None,
) -> Iterator[Result]:
    """Records sorted by word and then context, as `CountMatrix.records` gives them."""
    scale = fixed_point_scale(settings.window, settings.distance_weighting)
    with contextlib.closing(CountMatrix(words, scale, 4, resources, plan)) as matrix:
        text = _TextBuffer(matrix, words, scale, settings)
        text.extend(iter(batches), plan.threads)
        yield from matrix.records(text.last_part(), then, claim)


def count_rows(
    batches: Iterable[TokenBatch],
    rows: CompactRows,
    settings: CooccurSettings,
    resources: Resources,
    plan: Plan,
) -> None:
    """Fills `rows`. The rows of other ranks are not counted."""
    words = len(rows.order)
    scale = fixed_point_scale(settings.window, settings.distance_weighting)
    with contextlib.closing(CountMatrix(words, scale, 4, resources, plan)) as matrix:
        text = _TextBuffer(matrix, words, scale, settings, rows.numbers(), rows.is_own)
        text.extend(iter(batches), plan.threads)
        matrix.compact(text.last_part(), rows)


def _size(batch: TokenBatch) -> int:
    return len(batch.ids) + len(batch.ends)


class _TextBuffer:
    """Documents end to end, with a separator after each. Spills whenever it is full.

    A part counts the windows around tokens[first:stop]. A document that does not fit goes on in
    the next part, behind a copy of the tokens that its next windows reach back to. If they are
    given, `numbers` replaces each word id, and only the rows that are `wanted` are counted.
    """

    def __init__(
        self,
        matrix: CountMatrix,
        words: int,
        scale: int,
        settings: CooccurSettings,
        numbers: Ids | None = None,
        wanted: AnyArray | bool = True,
    ) -> None:
        self._matrix, self._separator, self._settings = matrix, words, settings
        self._numbers, self._wanted = numbers, wanted
        distances = np.arange(settings.window + 1).clip(
            1, None if settings.distance_weighting else 1
        )
        self._weights = ((scale + distances // 2) // distances).astype(np.uint64)
        self._tokens = paged_zeros(matrix.capacity + 1, np.uint32)
        self._tokens[0] = self._separator
        self._first = self._used = 1

    def extend(self, batches: Iterator[TokenBatch], threads: int) -> None:
        """The copying is done on threads, as the system clears each page at its first use."""
        batch = next(batches, None)

        def until_full() -> Iterator[tuple[TokenBatch, Ids]]:
            nonlocal batch
            while batch is not None and (end := self._used + _size(batch)) <= self._matrix.capacity:
                yield batch, self._tokens[self._used : end]
                self._used, batch = end, next(batches, None)

        while batch is not None:
            for _ in parallel_map(lambda task: self._join(*task), until_full(), threads, threads):
                pass
            if batch is not None:
                self._append_across_parts(batch)
                batch = next(batches, None)

    def _join(self, batch: TokenBatch, out: Ids) -> None:
        ids = batch.ids if self._numbers is None else self._numbers[batch.ids]
        _native.join_documents(ids, batch.ends, self._separator, out)

    def _append_across_parts(self, batch: TokenBatch) -> None:
        self._join(batch, rest := np.empty(_size(batch), np.uint32))
        while len(rest):
            if self._used == self._matrix.capacity:
                self._spill()
            piece = rest[: self._matrix.capacity - self._used]
            self._tokens[self._used : self._used + len(piece)] = piece
            self._used, rest = self._used + len(piece), rest[len(piece) :]

    def last_part(self) -> Part:
        self._tokens[self._used] = self._separator
        return self._part(self._used)

    def _spill(self) -> None:
        window = self._settings.window
        self._matrix.spill(self._part(self._used - window))
        self._tokens[: 2 * window] = self._tokens[self._used - 2 * window : self._used]
        self._first, self._used = window, 2 * window

    def _part(self, stop: int) -> Part:
        span, symmetric = slice(self._first, stop), self._settings.symmetric
        return self._matrix.text_part(self._tokens, span, self._weights, symmetric, self._wanted)
