"""The passes over the training corpus that sample the uses of words, and count their senses."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from jetools.runtime.arrays import AnyArray, Counts, Doubles, row_stride
from jetools.runtime.mpi import Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.threads import Result, parallel_map, spans
from jetools.senses._contexts import number_in_order
from jetools.senses.contexts import (
    USES_PER_DOCUMENT,
    ContextSpace,
    space_bytes,
    spread_sample,
    windows_around,
)
from jetools.senses.induction import (
    FEWEST_USES,
    MOST_USES,
    NEIGHBORHOODS_AT_ONCE,
    REFERENCE_WORDS,
    Judge,
    Sample,
)
from jetools.senses.tagging import SenseTagger
from jetools.ste.core.inventory import LISTED_TOPICS, REACH, ROW_FIELDS, SenseInventory
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import group_by_length, number_members
from jetools.ste.model import SteModel
from jetools.ste.training.token_store import TokenStore

# Twice the uses that are wanted are drawn, as the limit for one document then drops some.
DRAWN_USES = 2 * MOST_USES
# A drawn use's window and keys, and their copies while they are sorted.
BYTES_PER_USE = 3 * (8 * REACH + 16)
# The words that one thread judges together. Results depend on it, through the padding.
WORDS_AT_ONCE = 16
# The usual focus is measured on about so many words, evenly spread over the ranks of frequency.
FOCUS_WORDS = 128


def sense_needs(words: int, dim: int) -> tuple[int, int]:
    """The bytes that finding senses takes in all, and on each thread."""
    reference = min(words, REFERENCE_WORDS)
    fixed = space_bytes(words, dim) + 4 * dim * reference + FOCUS_WORDS * DRAWN_USES * BYTES_PER_USE
    points = min(words, WORDS_AT_ONCE) * MOST_USES * (20 * row_stride(dim) + 48 * REACH)
    return fixed, points + 16 * NEIGHBORHOODS_AT_ONCE * reference


@dataclasses.dataclass(frozen=True)
class _Uses:
    """The drawn uses of `words`. Those of word n are from bounds[n] to before bounds[n + 1]."""

    words: Counts
    bounds: Counts
    stretches: Counts
    topics: AnyArray
    windows: AnyArray

    @classmethod
    def of(cls, words: Counts, pieces: list[tuple[AnyArray, ...]], threads: int) -> "_Uses":
        """A piece has each use's index in `words`, and then its other columns."""
        bounds = np.zeros(len(words) + 1, np.int64)
        for owners, *_ in pieces:
            np.add.at(bounds[1:], owners, 1)
        cursors = np.cumsum(bounds, out=bounds).copy()
        columns = [np.empty((bounds[-1], *part.shape[1:]), part.dtype) for part in pieces[0][1:]]

        def numbered() -> Iterator[tuple[Counts, list[AnyArray]]]:
            for owners, *parts in pieces:
                number_in_order(owners, cursors, numbers := np.empty(len(owners), np.int64))
                yield numbers, parts

        def place(piece: tuple[Counts, list[AnyArray]]) -> None:
            for column, part in zip(columns, piece[1], strict=True):
                column[piece[0]] = part

        list(parallel_map(place, numbered(), threads))
        return cls(words, bounds, *columns)

    def sample(self, part: slice) -> Sample:
        """Of those of these words that have enough uses."""
        words, bounds = self.words[part], self.bounds[part.start : part.stop + 1]
        owners, stretches = (
            number_members(np.diff(bounds))[0],
            self.stretches[bounds[0] : bounds[-1]],
        )
        uses = np.lexsort((stretches, owners))
        firsts = (np.diff(owners, prepend=-1) != 0) | (np.diff(stretches[uses], prepend=-1) != 0)
        uses = _thinned(uses, np.diff(np.flatnonzero(firsts), append=len(uses)), USES_PER_DOCUMENT)
        uses = _thinned(uses, np.bincount(owners[uses], minlength=len(words)), MOST_USES)
        sizes = np.bincount(owners[uses], minlength=len(words))
        enough = sizes >= FEWEST_USES
        uses, sizes = uses[enough[owners[uses]]], sizes[enough]
        # Half of a word's documents are held out. Multiples of the golden ratio pick them evenly,
        # and do not fall into step with a corpus whose subjects come in turns.
        turns = np.cumsum(np.diff(stretches[uses], prepend=-1) != 0)
        halves = turns - np.repeat(turns[np.cumsum(sizes) - sizes], sizes)
        held_out = np.asarray(halves * (5**0.5 - 1) / 2 % 1 >= 0.5)
        uses += bounds[0]
        return Sample(words[enough], sizes, self.windows[uses], self.topics[uses], held_out)


class SenseFinder:
    """All ranks must make each call together. Samples take `memory`; less means more passes."""

    def __init__(
        self,
        model: SteModel,
        documents: TokenStore,
        counts: Counts,
        memory: int,
        threads: int,
        team: Ranks,
    ) -> None:
        self._model, self._documents, self._counts = model, documents, counts
        self._threads, self._team = threads, team
        self._room = min(team.gather(memory)) // BYTES_PER_USE

    def find(self, past: SenseInventory | None = None) -> SenseInventory:
        """The words that `past` has judged keep their senses, and add the new uses to them."""
        model, fitted = self._model, None if past is None else (past.centre, past.transform)
        space = ContextSpace(model.vocabulary, model.word_vectors("word"), fitted)
        judge, judged = Judge(model, space), np.zeros(len(self._counts), bool)
        words = np.argsort(-self._counts, kind="stable")[: int((self._counts >= FEWEST_USES).sum())]
        some = self._map_samples(judge.focus, words[:: len(words) // FOCUS_WORDS + 1])
        usual = float(np.median(np.concatenate([*some] or [np.zeros(1, np.float32)])))
        words = words if past is None else words[~past.judged[words]]
        splits = []
        with Progress("finding senses", len(words), "words") as progress:
            for batch, found in self._map_samples(
                lambda sample: (sample.words, judge.splits(sample, usual)), words
            ):
                judged[batch] = True
                splits += found
                progress.advance(len(batch))
        sizes = [len(split.priors) for split in splits]
        inventory = SenseInventory(
            space.centre,
            space.transform,
            judged,
            np.repeat(np.array([split.word for split in splits], np.int64), sizes),
            np.concatenate([space.transform[:0], *(split.means for split in splits)]),
            np.repeat(np.array([split.sharpness for split in splits], np.float32), sizes),
            np.concatenate([space.centre[:0], *(split.priors for split in splits)]),
            np.zeros(sum(sizes), np.int64),
            Mixtures(
                *(np.zeros((sum(sizes), LISTED_TOPICS), kind) for kind in (np.uint16, np.float32))
            ),
        )
        if past is not None:
            inventory = _joined(inventory, past)
        inventory = inventory.with_rows(np.argsort(inventory.words, kind="stable"))
        # Ranks on different CPUs may round differently, and must count the same senses.
        return self._counted(SenseTagger(self._team.gather(inventory)[0], space))

    def _map_samples(self, work: Callable[[Sample], Result], words: Counts) -> Iterator[Result]:
        """`work` gets the words that have enough uses, a few at a time and in the given order."""
        batches = [words[part] for part in spans(len(words), WORDS_AT_ONCE)]
        drawn = np.array([np.minimum(self._counts[batch], DRAWN_USES).sum() for batch in batches])

        def on_sample(uses: _Uses, part: slice) -> list[Result]:
            sample = uses.sample(part)
            return [work(sample)] if len(sample.words) else []

        for group in group_by_length(drawn, max(self._room, FOCUS_WORDS * DRAWN_USES), len(drawn)):
            wanted = np.concatenate(batches[group])
            task, parts = (
                functools.partial(on_sample, self._draw(wanted)),
                spans(len(wanted), WORDS_AT_ONCE),
            )
            yield from itertools.chain.from_iterable(parallel_map(task, parts, self._threads))
            del task

    def _draw(self, words: Counts) -> _Uses:
        documents, seed = self._documents, self._model.settings.seed
        index, chances = (
            np.zeros(len(self._counts), np.int32),
            np.zeros(len(self._counts), np.float32),
        )
        index[words], chances[words] = np.arange(len(words)), DRAWN_USES / self._counts[words]

        def draw(numbers: Counts) -> tuple[AnyArray, ...]:
            passages = documents.spans(numbers)
            ids = passages.ids[passages.starts[0] : passages.ends[-1]]
            # Not default_rng(seed)'s own stream, from which a synthetic corpus may be drawn too.
            stream = np.random.SeedSequence(seed, spawn_key=[int(numbers[0])])
            lots = np.random.default_rng(stream).random(len(ids), np.float32)
            places = np.flatnonzero(lots < chances[ids]) + passages.starts[0]
            owners = np.searchsorted(passages.ends, places, side="right")
            return (
                index[passages.ids[places]],
                documents.stretches(numbers)[owners],
                documents.mixtures.topics[numbers, 0][owners],
                windows_around(passages, owners, places, REACH),
            )

        drawn = self._team.gather(list(parallel_map(draw, documents.chunks(), self._threads)))
        return _Uses.of(words, list(itertools.chain(*drawn)), self._threads)

    def _counted(self, tagger: SenseTagger) -> SenseInventory:
        """With every use in the corpus tagged, and each word's senses by falling count."""
        inventory, documents, topics = tagger.inventory, self._documents, self._model.topic_count
        table = np.zeros((len(inventory.words), max(topics, LISTED_TOPICS)))

        def count(numbers: Counts) -> tuple[int, list[tuple[Counts, Doubles]]]:
            mixtures, found = documents.mixtures[numbers], []
            for tags in tagger.tag(documents.spans(numbers)):
                own = mixtures[tags.passages]
                cells, live = tags.rows[:, None] * table.shape[1] + own.topics, own.shares > 0
                found.append((cells[live], own.shares[live].astype(np.float64)))
            return len(numbers), found

        with Progress("counting senses", len(documents), "passages") as progress:
            for passages, found in parallel_map(count, documents.chunks(), self._threads):
                for cells, shares in found:
                    np.add.at(table.reshape(-1), cells, shares)
                progress.advance(passages)
        self._team.add_up(table)
        counts = inventory.counts + table.sum(axis=1).round().astype(np.int64)
        earlier = inventory.topics
        np.add.at(
            table,
            (np.arange(len(table))[:, None], earlier.topics),
            earlier.shares * inventory.counts[:, None],
        )
        used = np.flatnonzero(counts)
        used = used[
            np.bincount(inventory.words[used], minlength=len(self._counts))[inventory.words[used]]
            > 1
        ]
        used = used[np.lexsort((-counts[used], inventory.words[used]))]
        listed = Mixtures.from_dense(table[used], LISTED_TOPICS)
        listed.topics[listed.shares == 0] = 0
        return dataclasses.replace(inventory.with_rows(used), counts=counts[used], topics=listed)


def _thinned(uses: Counts, sizes: Counts, most: int) -> Counts:
    """At most so many of each run of uses."""
    runs, ranks = number_members(sizes)
    return np.asarray(uses[spread_sample(sizes[runs], ranks, most)])


def _joined(new: SenseInventory, past: SenseInventory) -> SenseInventory:
    names = [name for name in ROW_FIELDS if name != "topics"]
    rows = {name: np.concatenate([getattr(new, name), getattr(past, name)]) for name in names}
    pairs = zip(vars(new.topics).values(), vars(past.topics).values(), strict=True)
    topics = Mixtures(*map(np.concatenate, pairs))
    return dataclasses.replace(new, judged=new.judged | past.judged, topics=topics, **rows)
