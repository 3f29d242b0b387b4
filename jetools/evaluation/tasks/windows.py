"""Counts the sliding windows of a corpus that hold given words, and given pairs of them."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map

# Each thread holds the word pairs of a batch, so this bounds the memory on a large server.
MAX_THREADS = 8


@dataclasses.dataclass(frozen=True)
class WindowCounts:
    """Of all `windows`, how many hold each word, and how many hold both words of each pair."""

    windows: int
    words: Counts
    pairs: Counts


@dataclasses.dataclass(frozen=True)
class _Chunk:
    """Tokens whose document i has `windows[i]` windows, the first of them at `starts[i]`."""

    ids: Ids
    starts: Counts
    windows: Counts


def count_windows(
    batches: Iterable[TokenBatch], words: int, pairs: Counts, width: int, threads: int = 1
) -> WindowCounts:
    """Ids below `words` are counted, and others only take up room. `pairs` is [count, 2].

    A window moves a token at a time within a document; a shorter document is one window.
    """
    keys, key_of_pair = np.unique(_keys(pairs[:, 0], pairs[:, 1], words), return_inverse=True)
    windows, word_counts, pair_counts = 0, np.zeros(words, np.int64), np.zeros(len(keys), np.int64)
    chunks = _chunks(batches, width)
    with Progress("counting", None, "windows") as progress:
        for part in parallel_map(
            lambda chunk: _count(chunk, words, keys, width), chunks, min(threads, MAX_THREADS)
        ):
            windows += part.windows
            word_counts += part.words
            pair_counts += part.pairs
            progress.advance(part.windows)
    return WindowCounts(windows, word_counts, pair_counts[key_of_pair])


def _keys(first: Counts, second: Counts, words: int) -> Counts:
    """One integer for each unordered pair of ids."""
    return np.asarray(np.minimum(first, second) * words + np.maximum(first, second))


def _chunks(batches: Iterable[TokenBatch], width: int) -> Iterator[_Chunk]:
    """The tail of an unfinished document is repeated, so that each window is in one chunk."""
    tail, tail_was_counted = np.empty(0, np.uint32), False
    for batch in batches:
        ids = np.concatenate([tail, batch.ids])
        bounds = np.r_[0, batch.ends + len(tail), len(ids)]
        lengths = np.diff(bounds)
        windows = np.maximum(lengths - width + 1, 0)
        short = (lengths > 0) & (lengths < width)
        short[0] &= not tail_was_counted
        short[-1] = False
        yield _Chunk(ids, bounds[:-1], windows + short)
        tail_was_counted = bool(windows[-1]) or (tail_was_counted and not len(batch.ends))
        tail = ids[max(bounds[-2], len(ids) - width + 1) :]


def _count(chunk: _Chunk, words: int, keys: Counts, width: int) -> WindowCounts:
    places = np.flatnonzero(chunk.ids < words)
    hits = chunk.ids[places].astype(np.int64)
    document = np.searchsorted(chunk.starts, places, "right") - 1
    # A hit is an occurrence of a counted word. It counts for the windows that start in [low, high):
    # those that hold it and no earlier hit of its word, so that a window counts once for a word.
    low = np.maximum(places - width + 1, chunk.starts[document])
    high = np.minimum(places + 1, (chunk.starts + chunk.windows)[document])
    earlier, later = _near_pairs(places, width)
    repeats = hits[earlier] == hits[later]
    np.maximum.at(low, later[repeats], places[earlier[repeats]] + 1)
    word_counts = np.bincount(hits, np.maximum(high - low, 0), words)

    shared = np.minimum(high[earlier], high[later]) - np.maximum(low[earlier], low[later])
    found = _keys(hits[earlier], hits[later], words)
    slots = np.minimum(np.searchsorted(keys, found), len(keys) - 1)
    wanted = (keys[slots] == found) & (shared > 0)
    pair_counts = np.bincount(slots[wanted], shared[wanted], len(keys))
    total = int(chunk.windows.sum())
    return WindowCounts(total, word_counts.astype(np.int64), pair_counts.astype(np.int64))


def _near_pairs(places: Counts, width: int) -> tuple[Counts, Counts]:
    """The indices of every two of the sorted `places` that are less than `width` apart."""
    indices = np.arange(len(places))
    followers = np.searchsorted(places, places + width) - indices - 1
    earlier = np.repeat(indices, followers)
    steps = np.arange(len(earlier)) - np.repeat(np.cumsum(followers) - followers, followers)
    return earlier, earlier + steps + 1
