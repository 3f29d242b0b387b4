"""Cuts a corpus into the parts that training takes, leaves out copies, and shares the rest out."""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.batches import TokenBatch
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.mpi import Ranks
from jetools.runtime.resources import Resources
from jetools.ste.core._tallies import drop_unknown, mark_copies
from jetools.ste.core.spans import Spans
from jetools.ste.settings import MAX_DOCUMENT_TOKENS, PAGE_TOKENS, PASSAGE_TOKENS, SteSettings
from jetools.ste.training.growing_array import GrowingArray

# Documents that must be split without a size become parts about as long as an article.
FALLBACK_PART_TOKENS = 1000
# Documents count as long, and so as having many subjects, if those in the first so many tokens
# average over two pages.
SAMPLED_TOKENS, LONG_DOCUMENT_TOKENS = 1 << 18, 2 * PAGE_TOKENS
STRETCH_TOKENS = 10_000
# Copies are found in a table of the latest hashes. Its size is fixed, so that --memory changes no
# result. A text that is copied often enough to shape a topic is nearly always still in it.
HASH_SLOTS = 1 << 20
# A corpus with fewer distinct passages than this, such as a few lines repeated as a trial, would
# leave nothing to learn from. It keeps its first copies.
FEWEST_DISTINCT_PER_TOPIC = 4
# Bounds the temporary arrays for a very long document.
TOKENS_AT_ONCE = 1 << 18
SPLITTER_BYTES = 8 * HASH_SLOTS + 16 * TOKENS_AT_ONCE


@dataclasses.dataclass(frozen=True)
class Parts:
    """Parts laid end to end. `gaps` is 1 where a token did not follow the one before in the text.

    `places` has a row for each part: its document's number in the corpus, and how many of that
    document's known words come before it. `owners` has its index in `names`.
    """

    ids: Ids
    gaps: NDArray[np.uint8]
    lengths: Counts
    places: Counts
    owners: Counts
    names: Sequence[str]

    def selected(self, chosen: NDArray[np.bool_]) -> "Parts":
        """With only the names that they use, as those of empty documents may be very many."""
        used, owners = np.unique(self.owners[chosen], return_inverse=True)
        if chosen.all() and len(used) == len(self.names):
            return self
        tokens, names = np.repeat(chosen, self.lengths), [self.names[n] for n in used.tolist()]
        rows = self.lengths[chosen], self.places[chosen], owners
        return Parts(self.ids[tokens], self.gaps[tokens], *rows, names)


def stretch_keys(places: Counts) -> Counts:
    """For rows of `Parts.places`, a number that the parts of one document share.

    A very long document has a new one after each STRETCH_TOKENS, so that one book counts as many.
    """
    return np.asarray(places[:, 0] * 1_000_003 + places[:, 1] // STRETCH_TOKENS)


class Splitter:
    """Takes batches in which `size`, the size of the vocabulary, stands for any unknown word.

    A document is held until its end is known: up to `memory` bytes, and then in a spill file.
    `passage_tokens` is --split-docs or, once `parts` has begun, what the text suggests for it.
    """

    def __init__(
        self, settings: SteSettings, size: int, memory: int, resources: Resources, team: Ranks
    ) -> None:
        self._settings, self._size, self._team = settings, size, team
        self._memory, self._resources = memory, resources
        self.passage_tokens = settings.split_docs
        self._hashes = np.zeros(HASH_SLOTS, np.uint64) if settings.drops_copies else None
        self._documents = self._oversized = self._copies = self._copied_tokens = self._tokens = 0
        self._filled_documents = self._distinct = 0
        self._spare_copies: list[Parts] = []
        self._enough = FEWEST_DISTINCT_PER_TOPIC * settings.topics * team.size

    @property
    def shard(self) -> tuple[int, int] | None:
        """The share of the documents that the reader must give this rank; None for all of them."""
        whole = self._team.size > 1 and self._settings.share_out == "documents"
        return (self._team.rank, self._team.size) if whole else None

    def corpus_documents(self) -> int:
        """How many documents have had a known word. All ranks must ask together."""
        counts = self._team.gather(self._filled_documents)
        return sum(counts) if self.shard else counts[0]

    def parts(self, batches: Iterable[TokenBatch]) -> Iterator[Parts]:
        """This rank's parts."""
        if self._settings.passages and self._settings.topics > 1 and not self.passage_tokens:
            batches = self._choose_passages(iter(batches))
        held_ids, held_gaps = self._new_arrays()
        after_gap = False
        for batch in batches:
            ids, gaps = np.empty_like(batch.ids), np.empty(len(batch.ids), np.uint8)
            ends = batch.ends.copy()
            known, after_gap = drop_unknown(batch.ids, self._size, after_gap, ids, gaps, ends)
            done = ends[-1] if len(ends) else 0
            if len(ends):
                bounds = np.concatenate([[0], ends + held_ids.size])
                held_ids.append(ids[:done])
                held_gaps.append(gaps[:done])
                text = held_ids.finish(), held_gaps.finish()
                for parts in self._cut(*text, bounds, batch.names or [""] * len(ends)):
                    yield parts
                    held_ids.release()
                    held_gaps.release()
                held_ids, held_gaps = self._new_arrays()
            held_ids.append(ids[done:known])
            held_gaps.append(gaps[done:known])
        if self._distinct < self._enough:
            yield from self._spare_copies
        self._hashes, self._spare_copies = None, []
        self._report()

    def _choose_passages(self, batches: Iterator[TokenBatch]) -> Iterator[TokenBatch]:
        """By the mean length of the first documents. Returns all the batches again."""
        head: collections.deque[TokenBatch] = collections.deque()
        tokens = documents = 0
        while tokens < SAMPLED_TOKENS and (batch := next(batches, None)) is not None:
            head.append(batch)
            documents += int(np.count_nonzero(tokens + batch.ends < SAMPLED_TOKENS))
            tokens += len(batch.ids)
            if LONG_DOCUMENT_TOKENS * documents >= SAMPLED_TOKENS:
                break  # they are short, whatever follows
        is_long = min(tokens, SAMPLED_TOKENS) > LONG_DOCUMENT_TOKENS * documents
        self.passage_tokens = PASSAGE_TOKENS if self._team.gather(is_long)[0] else PAGE_TOKENS
        return itertools.chain((head.popleft() for _ in range(len(head))), batches)

    def _new_arrays(self) -> tuple[GrowingArray, GrowingArray]:
        return (
            GrowingArray(np.uint32, self._memory * 4 // 5, self._resources),
            GrowingArray(np.uint8, self._memory // 5, self._resources),
        )

    def _cut(
        self, ids: Ids, gaps: NDArray[np.uint8], bounds: Counts, names: Sequence[str]
    ) -> Iterator[Parts]:
        lengths = np.diff(bounds)
        counts = self._count_parts(lengths)
        totals, numbers = np.cumsum(counts), self._documents + np.arange(len(lengths))
        self._documents += len(lengths)
        self._filled_documents += int(np.count_nonzero(lengths))
        if self.shard:
            numbers = numbers * self._team.size + self._team.rank
        step = max(TOKENS_AT_ONCE * int(totals[-1]) // max(len(ids), 1), 1)
        for first in range(0, totals[-1], step):
            indices = np.arange(first, min(first + step, totals[-1]))
            owners = np.searchsorted(totals, indices, side="right")
            indices -= totals[owners] - counts[owners]
            offsets, ends = ((indices + i) * lengths[owners] // counts[owners] for i in (0, 1))
            spans = Spans(ids, bounds[owners] + offsets, bounds[owners] + ends)
            owned = owners - owners[0], names[owners[0] : owners[-1] + 1]
            stretch = slice(spans.starts[0], spans.ends[-1])
            places = np.column_stack([numbers[owners], offsets])
            parts = Parts(ids[stretch], gaps[stretch], spans.lengths, places, *owned)
            ours = (numbers[owners] + indices) % self._team.size == self._team.rank
            ours |= self.shard is not None
            has_room = self._copied_tokens < TOKENS_AT_ONCE
            copies = self._find_copies(spans)
            if has_room and copies.any() and self._distinct < self._enough:
                self._spare_copies.append(parts.selected(ours & copies))
            yield parts.selected(ours & ~copies)

    def _count_parts(self, lengths: Counts) -> Counts:
        if size := self.passage_tokens:
            return -(-lengths // size)
        oversized = lengths > MAX_DOCUMENT_TOKENS
        self._oversized += int(oversized.sum())
        # Plain skip-gram has no need of small parts, unless to give the ranks even shares.
        small = self._settings.topics > 1 or (self._team.size > 1 and not self.shard)
        size = FALLBACK_PART_TOKENS if small else MAX_DOCUMENT_TOKENS
        return np.where(oversized, -(-lengths // size), lengths > 0)

    def _find_copies(self, spans: Spans) -> NDArray[np.bool_]:
        copies = np.zeros(len(spans), bool)
        if self._hashes is not None:
            mark_copies(spans, self._hashes, copies.view(np.uint8))
        self._copies += int(copies.sum())
        self._distinct += int((~copies).sum())
        self._copied_tokens += int(spans.lengths[copies].sum())
        self._tokens += int(spans.lengths.sum())
        return copies

    def _report(self) -> None:
        if self._oversized and self._settings.topics > 1:
            warn(
                f"{counted(self._oversized, 'document')} of more than {MAX_DOCUMENT_TOKENS:,} "
                f"words: split into parts of {FALLBACK_PART_TOKENS:,}, since topics are told apart "
                "by document. Choose the size with --split-docs N."
            )
        if self._copies and self._distinct >= self._enough:
            note(
                f"left out {counted(self._copies, 'passage')} whose known words repeat an earlier "
                f"one's ({self._copied_tokens / self._tokens:.1%} of the words); --keep-copies "
                "trains on them too"
            )
