"""The senses of the most frequent words, laid out in a plane."""

from typing import Any

import numpy as np

from jetools.models import HIDDEN, TopicModel
from jetools.report.layout import lay_out
from jetools.runtime.arrays import unit_rows
from jetools.senses.sense import SenseTable

# Few enough words that most of them can be labelled after a little zooming.
MAP_WORDS = 500
# Bounds t-SNE's time, and keeps the map readable.
MAX_POINTS = 2500


def word_map(senses: SenseTable, view: TopicModel | None) -> dict[str, Any]:
    """Each point is [word's rank, main topic, the sense's share in percent, x, y].

    A sense is left out if its main topic is hidden.
    """
    topics = view.numbers[senses.topics[:, 0]] if view else np.zeros_like(senses.owners)
    rows = np.flatnonzero((senses.owners < MAP_WORDS) & (topics != HIDDEN))
    total = len(rows)
    # Where they are too many, each word's commonest sense comes first, and then the largest shares.
    is_later = np.diff(senses.owners[rows], prepend=-1) == 0
    rows = np.sort(rows[np.lexsort((-senses.shares[rows], is_later))[:MAX_POINTS]])
    places = lay_out(unit_rows(senses.vectors[rows]))
    points = np.column_stack((senses.owners[rows], topics[rows], 100 * senses.shares[rows], places))
    return {
        "words": min(int(senses.owners[-1]) + 1, MAP_WORDS),
        "senses": total,
        "points": np.rint(points).astype(int).tolist(),
    }
