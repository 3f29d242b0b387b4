"""The uses of words in a text, each as the window of ids around it."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids
from jetools.senses._senses import WINDOW, find_uses
from jetools.ste.core.spans import Spans, group_by_length, number_members

# Uses are found this many at a time, which bounds the temporary arrays. It changes no result.
USES_AT_ONCE = 1 << 14
# A longer document counts as several, so that one book has many independent uses of a word.
STRETCH_TOKENS = 10_000
# One thread takes about this many tokens at a time. It changes no result.
CHUNK_TOKENS = 1 << 17


@dataclasses.dataclass(frozen=True)
class Chunk:
    """Some `passages`, each with a number of its own in the text, and that of its document.

    `topics` has each passage's main topic, if the model has topics.
    """

    passages: Spans
    numbers: Counts
    documents: Counts
    topics: AnyArray | None = None


@dataclasses.dataclass(frozen=True)
class Uses:
    """Each use has its place among all `tokens` of some passages, its passage, word and window."""

    tokens: Counts
    passages: Counts
    words: Ids
    windows: AnyArray


def draw_uses(
    passages: Spans, chances: Floats, seed: int = 0, numbers: Counts | None = None
) -> Iterator[Uses]:
    """Takes each token with its word's entry of `chances`, by a lot of `seed` and its passage.

    In a window, the id -1 stands for the word itself and for places beyond the passage.
    """
    keys, position = passages.starts if numbers is None else numbers, (0, 0, 0)
    room = min(int(passages.lengths.sum()) + 1, USES_AT_ONCE)
    while position[0] < len(passages):
        found, words = np.empty((2, room), np.int64), np.empty(room, np.uint32)
        windows = np.empty((room, WINDOW), np.int32)
        size, position = find_uses(passages, chances, seed, keys, position, found, words, windows)
        if size:
            yield Uses(found[0, :size], found[1, :size], words[:size], windows[:size])


def chunks_of(batches: Iterable[TokenBatch]) -> Iterator[Chunk]:
    """The documents of a text, in passages that do not depend on where its batches end."""
    rest, done = np.zeros(0, np.uint32), 0
    for batch in batches:
        ids = np.concatenate([rest, batch.ids])
        bounds = np.concatenate([[0], batch.ends + len(rest), [len(ids)]])
        # Only the whole stretches of an unfinished document are taken now.
        bounds[-1] -= (bounds[-1] - bounds[-2]) % STRETCH_TOKENS
        owners, places = number_members(-(-np.diff(bounds) // STRETCH_TOKENS))
        starts, rest = bounds[owners] + places * STRETCH_TOKENS, ids[bounds[-1] :]
        passages = Spans(ids, starts, np.minimum(starts + STRETCH_TOKENS, bounds[owners + 1]))
        for part in group_by_length(passages.lengths, CHUNK_TOKENS, len(passages)):
            numbers = done + np.arange(part.start, part.stop)
            yield Chunk(passages[part], numbers, numbers)
        done += len(passages)
