"""A sample of the documents with their mixtures and first words, laid out in a plane."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.corpus.excerpts import ELLIPSIS, Openings
from jetools.corpus.reading.documents import Piece
from jetools.models import DocumentGroup
from jetools.report.layout import lay_out
from jetools.report.topic_cards import LONGEST_NAME
from jetools.runtime.arrays import AnyArray, Floats

# These bound t-SNE's time and the page's size.
MAX_DOCUMENTS = 1500
MAX_SHARES = 150_000
OPENING_BYTES = 400


class DocumentSample:
    """Keeps the documents with the highest random keys, so that all have the same chance.

    Without `quotes`, it keeps neither their names nor their text.
    """

    def __init__(self, topic_count: int, quotes: bool) -> None:
        self._size = min(MAX_DOCUMENTS, MAX_SHARES // topic_count)
        self._random, self._total = np.random.default_rng(0), 0
        self._openings = Openings(OPENING_BYTES) if quotes else None
        # A heap of each document's key, number, name, opening and shares.
        self._kept: list[tuple[float, int, str, str, Floats]] = []

    def observe(self, block: Piece, batch: TokenBatch) -> None:
        if self._openings:
            self._openings.add(block.text, len(batch.ends))

    def add(self, group: DocumentGroup, shares: Floats, kept: AnyArray | None = None) -> None:
        """Takes documents whose blocks were observed. `kept` flags those that may be sampled."""
        keys, known = self._random.random(len(shares)), group.spans.lengths > 0
        known = known if kept is None else known & kept
        self._total += int(known.sum())
        is_full = len(self._kept) == self._size
        for row in np.flatnonzero(known & (keys > (self._kept[0][0] if is_full else -1))).tolist():
            number, name, text = group.first + row, "", ""
            if self._openings:
                name, text = group.names[row][:LONGEST_NAME], self._openings.take(number)
            heapq.heappush(self._kept, (float(keys[row]), number, name, text, shares[row].copy()))
            if len(self._kept) > self._size:
                heapq.heappop(self._kept)
        if self._openings:
            self._openings.forget_before(group.first + len(shares))

    def map(self, about: Callable[[int], list[Any]]) -> dict[str, Any] | None:
        """A point is [name, opening, x, y, *`about` its number]. `shares` are parts of 10,000."""
        if not self._kept:
            return None
        _, numbers, names, texts, rows = zip(*sorted(self._kept, key=lambda e: e[1]), strict=True)
        # Distances between the roots of shares are Hellinger's, which suit mixtures.
        points = zip(numbers, names, texts, lay_out(np.sqrt(rows)).tolist(), strict=True)
        return {
            "total": self._total,
            "shares": np.rint(1e4 * np.array(rows)).astype(int),
            "points": [
                [name, _whole_words(text), *place, *about(number)]
                for number, name, text, place in points
            ],
        }


def _whole_words(opening: str) -> str:
    # A cut within a character loses up to three bytes.
    if len(opening.encode()) < OPENING_BYTES - 3:
        return opening
    start, _, last = opening.rpartition(" ")
    return f"{start if len(last) < len(start) else opening} {ELLIPSIS}"
