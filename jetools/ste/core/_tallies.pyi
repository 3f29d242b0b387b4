import numpy as np
from numpy.typing import NDArray

from jetools.runtime.arrays import AnyArray, Counts, Doubles, Floats, Ids
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import Spans

def drop_unknown(
    ids: Ids, unknown: int, after_gap: bool, known: Ids, gaps: AnyArray, ends: Counts
) -> tuple[int, bool]:
    """Fills `known` and `gaps`, and moves `ends`. Returns their size, and the next `after_gap`."""

def mark_copies(spans: Spans, hashes: AnyArray, copies: AnyArray) -> None:
    """Marks the spans whose hash is in the table, and enters each in turn."""

def fill_bags(spans: Spans, zeros: Ids, owners: Counts, words: Counts, counts: Floats) -> int:
    """Lists each document's distinct words. `zeros` has a cell for every word, and is left so."""

def add_word_counts(spans: Spans, totals: Counts) -> None:
    """Adds to each word's row of two: its documents and tokens. Threads may share `totals`."""

def add_topic_counts(
    spans: Spans, mixtures: Mixtures, first_word: int, unit: float, table: Counts
) -> None:
    """table[word - first_word, topic] += unit * count * p(topic|document), rounded.

    Words outside the table are skipped. Threads may share it.
    """

def add_cells(
    rows: AnyArray, owners: AnyArray, labels: Counts, weights: Floats, table: Floats
) -> None:
    """table[rows, labels[owners]] += weights, where `rows` and `owners` are 16-bit."""

def fill_bigram_keys(
    spans: Spans,
    gaps: AnyArray,
    mixtures: Mixtures,
    word_bits: int,
    topic_bits: int,
    keys: NDArray[np.uint64],
) -> int:
    """Packs each bigram with a topic drawn from its document's mixture, while there is room."""

def fill_alias_table(heights: Doubles, cells: Ids) -> None:
    """`heights` are probabilities scaled to a mean of 1, and are used up."""
