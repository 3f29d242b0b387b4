"""Counts the sliding windows of a corpus that hold given words, and given pairs of them."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map


@dataclasses.dataclass(frozen=True)
class WindowCounts:
    """Of all `windows`, how many hold each word, and how many hold both words of each pair."""

    windows: int
    words: Counts
    pairs: Counts


@dataclasses.dataclass(frozen=True)
class _Stretch:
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
    windows, singles, doubles = 0, np.zeros(words, np.int64), np.zeros(len(keys), np.int64)
    stretches = _stretches(batches, width)
    with Progress("counting", None, "windows") as progress:
        for part in parallel_map(
            lambda s: _count(s, words, keys, width), stretches, min(threads, 8)
        ):
            windows += part.windows
            singles += part.words
            doubles += part.pairs
            progress.advance(part.windows)
    return WindowCounts(windows, singles, doubles[key_of_pair])


def _keys(first: Counts, second: Counts, words: int) -> Counts:
    return np.asarray(np.minimum(first, second) * words + np.maximum(first, second))


def _stretches(batches: Iterable[TokenBatch], width: int) -> Iterator[_Stretch]:
    """The tail of an unfinished document is repeated, so that each window is in one stretch."""
    tail, tail_was_counted = np.empty(0, np.uint32), False
    for batch in batches:
        ids = np.concatenate([tail, batch.ids])
        bounds = np.r_[0, batch.ends + len(tail), len(ids)]
        lengths = np.diff(bounds)
        windows = np.maximum(lengths - width + 1, 0)
        short = (lengths > 0) & (lengths < width)
        short[0] &= not tail_was_counted
        short[-1] = False
        yield _Stretch(ids, bounds[:-1], windows + short)
        tail_was_counted = bool(windows[-1]) or (tail_was_counted and not len(batch.ends))
        tail = ids[max(bounds[-2], len(ids) - width + 1) :]


def _count(stretch: _Stretch, words: int, keys: Counts, width: int) -> WindowCounts:
    places = np.flatnonzero(stretch.ids < words)
    hits = stretch.ids[places].astype(np.int64)
    document = np.searchsorted(stretch.starts, places, "right") - 1
    # Each hit owns the windows starting in [low, high): those where its word has no earlier hit.
    low = np.maximum(places - width + 1, stretch.starts[document])
    high = np.minimum(places + 1, (stretch.starts + stretch.windows)[document])
    earlier, later = _near_pairs(places, width)
    repeats = hits[earlier] == hits[later]
    np.maximum.at(low, later[repeats], places[earlier[repeats]] + 1)
    singles = np.bincount(hits, np.maximum(high - low, 0), words)

    shared = np.minimum(high[earlier], high[later]) - np.maximum(low[earlier], low[later])
    met = _keys(hits[earlier], hits[later], words)
    slots = np.minimum(np.searchsorted(keys, met), len(keys) - 1)
    wanted = (keys[slots] == met) & (shared > 0)
    doubles = np.bincount(slots[wanted], shared[wanted], len(keys))
    total = int(stretch.windows.sum())
    return WindowCounts(total, singles.astype(np.int64), doubles.astype(np.int64))


def _near_pairs(places: Counts, width: int) -> tuple[Counts, Counts]:
    """The indices of every two of the sorted `places` that are less than `width` apart."""
    indices = np.arange(len(places))
    followers = np.searchsorted(places, places + width) - indices - 1
    earlier = np.repeat(indices, followers)
    steps = np.arange(len(earlier)) - np.repeat(np.cumsum(followers) - followers, followers)
    return earlier, earlier + steps + 1
