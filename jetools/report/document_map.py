"""A sample of the documents with their mixtures, laid out in a plane."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jetools.models import DocumentGroup
from jetools.report.topic_cards import LONGEST_NAME
from jetools.report.word_map import lay_out
from jetools.runtime.arrays import Floats

# These bound t-SNE's time and the page's size.
MAX_DOCUMENTS = 1500
MAX_SHARES = 150_000


class DocumentSample:
    """Keeps the documents with the lowest random keys, so that all have the same chance."""

    def __init__(self, topic_count: int) -> None:
        self._size = min(MAX_DOCUMENTS, MAX_SHARES // topic_count)
        self._random, self._threshold = np.random.default_rng(0), 1.0
        self._kept: list[tuple[float, int, str, Floats]] = []
        self._total = 0

    def add(self, group: DocumentGroup, shares: Floats) -> None:
        keys, known = self._random.random(len(shares)), group.spans.lengths > 0
        self._total += int(known.sum())
        self._kept += [
            (keys[row], group.first + row, group.names[row][:LONGEST_NAME], shares[row].copy())
            for row in np.flatnonzero(known & (keys < self._threshold)).tolist()
        ]
        if len(self._kept) > self._size:
            self._kept = sorted(self._kept, key=lambda entry: entry[0])[: self._size]
            self._threshold = self._kept[-1][0]

    def map(self, about: Callable[[int], list[Any]]) -> dict[str, Any] | None:
        """A point is [name, x, y, shares in ten-thousandths, *`about` its number]."""
        if not self._kept:
            return None
        _, numbers, names, rows = zip(*sorted(self._kept, key=lambda entry: entry[1]), strict=True)
        # Distances between the roots of shares are Hellinger's, which suit mixtures.
        method, places = lay_out(np.sqrt(rows))
        shares = np.rint(1e4 * np.array(rows)).astype(int).tolist()
        points = zip(numbers, names, np.rint(places).astype(int).tolist(), shares, strict=True)
        return {
            "method": method,
            "total": self._total,
            "points": [[name, *place, row, *about(number)] for number, name, place, row in points],
        }
