"""The passes over a text that sample the uses of words, judge them, and count their senses."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Counts, Floats, row_stride
from jetools.runtime.mpi import Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.threads import parallel_map, spans
from jetools.senses._senses import MOST_SENSES, WINDOW, judging_floats
from jetools.senses.contexts import ByteSpace, space_bytes
from jetools.senses.induction import FEWEST_USES, MOST_USES, Judge, Sample
from jetools.senses.tagging import SenseTagger
from jetools.senses.uses import USES_AT_ONCE, Chunk, draw_uses
from jetools.ste.core.mixtures import Mixtures
from jetools.ste.core.spans import group_by_length
from jetools.vectors.inventory import LISTED_TOPICS, SenseInventory

# More uses are drawn than are wanted, as the limit for one document then drops some.
DRAWN_USES = 3 * MOST_USES // 2
# A drawn use's window, its word, document and address, and their copies while they are sorted.
BYTES_PER_USE = 4 * WINDOW + 56
# One pass draws for at most this many words, whose numbers then sort as 16 bits.
MOST_DRAWN_WORDS = 1 << 16
# The words of one task. It changes no result.
WORDS_AT_ONCE = 32
# The usual word is measured on about so many, spread evenly over so many of the most frequent.
USUAL_WORDS, USUAL_RANKS = 400, 8000


def sense_needs(words: int, dim: int) -> tuple[int, int]:
    """The bytes that finding senses takes at least, and those on each thread."""
    stride = row_stride(dim)
    fixed = space_bytes(words, dim) + min(words, USUAL_WORDS) * DRAWN_USES * BYTES_PER_USE
    judging = 4 * (judging_floats(MOST_USES, stride) + 2 * WORDS_AT_ONCE * MOST_SENSES * stride)
    return fixed, max(judging, 2 * USES_AT_ONCE * BYTES_PER_USE)


@dataclasses.dataclass(frozen=True)
class SenseFinder:
    """Finds senses in a text, of which each call of `chunks` gives this rank's share.

    `counts` are the words' uses in the whole text, and `topics` is 0 if it has none. The sampled
    uses take `memory` bytes: less means more passes, but the same result. All the ranks of the
    `team` must make each call together.
    """

    chunks: Callable[[], Iterable[Chunk]]
    counts: Counts
    topics: int
    seed: int
    memory: int
    threads: int
    team: Ranks

    def find(
        self, vocabulary: Vocabulary, vectors: Floats, past: SenseInventory | None = None
    ) -> SenseInventory:
        """The words that `past` has judged keep their senses, and add the new uses to them."""
        fitted = None if past is None else (past.centre, past.transform)
        space = ByteSpace(vocabulary, vectors, fitted, self.threads)
        judged, found = np.zeros(len(vectors), bool), [past] if past else []
        none = SenseInventory.empty(space.centre, space.transform, judged, self.topics > 0)
        for words, senses, rows in self._judge(space, judged if past is None else past.judged):
            judged[words[senses > 0]] = True
            found.append(none.with_senses(*rows))
        inventory = none.joined(found)
        if past is not None:
            judged |= past.judged
        # Ranks on different CPUs may round differently, and must count the same senses.
        return self._counted(SenseTagger(self.team.gather(inventory)[0], space))

    def _judge(
        self, space: ByteSpace, settled: AnyArray
    ) -> Iterator[tuple[Counts, Counts, tuple[AnyArray, ...]]]:
        """Batches of words, their numbers of senses, and the rows of those that have several."""
        enough = int(np.count_nonzero(self.counts >= FEWEST_USES))
        words = np.argsort(-self.counts, kind="stable")[:enough]
        usual = words[: USUAL_RANKS : min(enough, USUAL_RANKS) // USUAL_WORDS + 1]
        # The usual words come first, so that the first pass has them all.
        words = np.concatenate([usual, words[~np.isin(words, usual) & ~settled[words]]])
        drawn = np.minimum(self.counts[words], DRAWN_USES)
        room = max(min(self.team.gather(self.memory)) // BYTES_PER_USE, USUAL_WORDS * DRAWN_USES)
        judge = Judge(space)

        def batch(
            sample: Sample, own: Counts, part: slice
        ) -> tuple[Counts, Counts, tuple[AnyArray, ...]]:
            found, ids = judge.verdicts(sample, part), own[part]
            sizes = found.senses * ((found.senses > 1) & ~settled[ids])
            rows = np.arange(MOST_SENSES) < sizes[:, None]
            means, sharpness = found.means[rows][:, : space.dim], found.sharpness.repeat(sizes)
            return ids, found.senses, (ids.repeat(sizes), means, sharpness, found.priors[rows])

        with Progress("finding senses", len(words), "words") as progress:
            for group in group_by_length(drawn, room, MOST_DRAWN_WORDS):
                sample = self._draw(words[group])
                if not group.start:
                    measure = functools.partial(judge.verdicts, sample)
                    parts = spans(len(usual), WORDS_AT_ONCE // 4)
                    judge = judge.calibrated(list(parallel_map(measure, parts, self.threads)))
                    del measure
                parts = spans(group.stop - group.start, WORDS_AT_ONCE)
                for result in parallel_map(
                    functools.partial(batch, sample, words[group]), parts, self.threads
                ):
                    progress.advance(len(result[0]))
                    yield result
                del sample

    def _draw(self, words: Counts) -> Sample:
        slots, chances = (
            np.zeros(len(self.counts), np.uint16),
            np.zeros(len(self.counts), np.float32),
        )
        slots[words], chances[words] = np.arange(len(words)), DRAWN_USES / self.counts[words]

        def draw(chunk: Chunk) -> list[tuple[AnyArray, Counts, AnyArray]]:
            numbers = chunk.numbers * self.team.size + self.team.rank
            pieces = []
            for uses in draw_uses(chunk.passages, chances, self.seed, numbers):
                # Words that are judged together then have their windows on the same pages.
                order = np.argsort(owners := slots[uses.words], kind="stable")
                documents = chunk.documents[uses.passages[order]]
                pieces.append((owners[order], documents, uses.windows.take(order, axis=0)))
            return pieces

        own = list(itertools.chain(*parallel_map(draw, self.chunks(), self.threads)))
        nothing = slots[:0], words[:0], np.zeros((0, WINDOW), np.int32)
        *columns, windows = zip(nothing, *itertools.chain(*self.team.gather(own)), strict=True)
        owners, documents = map(np.concatenate, columns)
        addresses = np.concatenate(
            [
                np.arange(w.ctypes.data, w.ctypes.data + w.nbytes, 4 * WINDOW, dtype=np.uintp)
                for w in windows
            ]
        )
        # Several ranks may have passages of one document, which must come together.
        order = np.lexsort((documents, owners) if self.team.size > 1 else (owners,))
        bounds = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(words)))])
        return Sample(bounds, documents[order], addresses[order], windows)

    def _counted(self, tagger: SenseTagger) -> SenseInventory:
        """With every use in the text tagged, and each word's senses by falling count."""
        inventory, width = tagger.inventory, max(self.topics, LISTED_TOPICS)
        table = np.zeros((len(inventory.words), width))

        def count(chunk: Chunk) -> tuple[int, Counts, Counts]:
            cells = [inventory.words[:0]]
            for uses, rows, _ in tagger.tag(chunk.passages):
                topics = 0 if chunk.topics is None else chunk.topics[uses.passages]
                cells.append(rows * width + topics)
            tokens = int(chunk.passages.lengths.sum())
            return tokens, *np.unique(np.concatenate(cells), return_counts=True)

        with Progress(
            "counting senses", int(self.counts.sum()) // self.team.size, "words"
        ) as progress:
            for tokens, cells, uses in parallel_map(count, self.chunks(), self.threads):
                table.reshape(-1)[cells] += uses
                progress.advance(tokens)
        self.team.add_up(table)
        counts = inventory.counts + table.sum(axis=1).astype(np.int64)
        used = np.flatnonzero(counts)
        used = used[np.bincount(inventory.words[used])[inventory.words[used]] > 1]
        used = used[np.lexsort((-counts[used], inventory.words[used]))]
        earlier = inventory.with_rows(used)
        if not self.topics:
            return dataclasses.replace(earlier, counts=counts[used])
        table, rows = table[used], np.arange(len(used))[:, None]
        np.add.at(table, (rows, earlier.topics), earlier.shares * earlier.counts[:, None])
        listed = Mixtures.from_dense(table, LISTED_TOPICS)
        topics = listed.topics * (listed.shares > 0)
        return dataclasses.replace(
            earlier, counts=counts[used], topics=topics, shares=listed.shares
        )
