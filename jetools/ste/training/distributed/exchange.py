"""Keeps the ranks' copies of the vectors together, frequent words more closely than rare ones."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from jetools.runtime.arrays import Counts, Doubles, Floats, paged_zeros
from jetools.runtime.mpi import Ranks
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.ste.core.parameters import TopicVectors
from jetools.ste.core.spans import number_members
from jetools.ste.settings import SteSettings
from jetools.ste.training.distributed._exchange import merge_changes, pack_changes
from jetools.ste.training.distributed.curvature import Curvature

# A word's "training" measures how far SGD has pushed it: the sum, over its pairs, of the learning
# rate times this estimate of the sigmoid's slope, summed over a pair and its negatives.
SLOPE = 0.8
# A word is exchanged about whenever it has had so much training on all ranks together. Under
# FEW_RANKS it waits longer: two ranks at worst duplicate half of their work.
TRAINING_PER_EXCHANGE, FEW_RANKS = 6.0, 8
# A corpus with more subsampled tokens than this exchanges as often in an epoch as one of this
# size. Otherwise traffic would grow with the corpus, to terabytes an epoch.
PLANNED_USES = 8e6
# Changes arrive a round damping, which would make rows oscillate. To damp that, they are scaled as
# if they had had so many more rounds of training.
DAMPING_ROUNDS = 6
# The curvature is measured on so many words, drawn by use; after the first epoch, when it changes
# slowly, only once in so many rounds.
SAMPLE_WORDS, MEASURING_PERIOD = 1024, 8
# Words in one message of `settle`, which bounds its memory, and in one thread's task.
SETTLE_WORDS, TASK_WORDS = 4096, 512


class Exchange:
    """Ranks send how far their rows have moved from the agreed ones; csrc/ste/exchange.h sums them.

    `uses` is how often each word is trained on in a round, and `by_frequency` has the ids from the
    commonest down. `rate_in` gives a round's learning rate, and an epoch has so many `rounds`. All
    copies must be equal when round `first` begins.

    Tiers, runs of words and the arrays kept here all go by position in `by_frequency`, not by id.
    """

    def __init__(
        self,
        team: Ranks,
        vectors: TopicVectors,
        settings: SteSettings,
        uses: Doubles,
        by_frequency: Counts,
        rate_in: Callable[[int], float],
        rounds: int,
        first: int,
        threads: int,
    ) -> None:
        self._team, self._vectors, self._settings = team, vectors, settings
        self._build, self._rate_in, self._threads = active_build(), rate_in, threads
        self._ids, uses = by_frequency, uses[by_frequency]
        self._tables = [t for s in (vectors.input, vectors.output) for t in (s.shared, s.offsets)]
        self._agreed = [_paged_copy(table) for table in self._tables]
        pairs = settings.window + 1 if settings.dynamic_window else 2 * settings.window
        self._training = (SLOPE * pairs * settings.inner_iterations * uses).astype(np.float32)
        self._round, self._sent_in = first, np.full(len(uses), first, np.int64)
        quantiles = (np.arange(SAMPLE_WORDS) + 0.5) / SAMPLE_WORDS
        self._sample = by_frequency[uses.cumsum().searchsorted(quantiles * uses.sum())]
        self._rounds, self._planned_share = rounds, min(PLANNED_USES / (uses.sum() * rounds), 1)
        self._tiers, self._curvatures = self._plan_tiers(), self._measure()
        # Room for every row, of which only the pages that a message reaches are ever resident.
        room = (2, sum(map(len, self._tables)) + 1, vectors.dim + 2)
        self._own, self._sums = paged_zeros(room, np.float32)
        self._finish: Callable[[], bool] = lambda: False
        self.paused = False

    def end_round(self, wants_pause: bool) -> None:
        """Take in the last round's exchange, and start one that runs during the next round.

        `paused` then tells, alike on all ranks, whether any asked for a pause a round ago.
        """
        self.paused = self._finish()
        self._round += 1
        if self._round % self._rounds == 0:
            self._tiers = self._plan_tiers()
        if self._round < self._rounds or self._round % MEASURING_PERIOD == 0:
            self._curvatures = self._measure()
        self._finish = self._start(list(self._words_due()), DAMPING_ROUNDS, wants_pause)

    def settle(self) -> None:
        """Make all copies equal. The workers must be at rest."""
        self._finish()
        self._finish = lambda: False
        for words in spans(self._tiers[-1], SETTLE_WORDS):
            self._start([words], 0, False)()
        for table, agreed in zip(self._tables, self._agreed, strict=True):
            table[:] = agreed

    def _plan_tiers(self) -> list[int]:
        """The bounds of the tiers. Tier t is exchanged every 2^t rounds.

        The last is exchanged at least twice an epoch, or once if there are two ranks.
        """
        longest = self._rounds // (1 if self._team.size == 2 else 2)
        periods = 2 ** np.arange(longest.bit_length() - 1)
        wanted = TRAINING_PER_EXCHANGE * max(FEW_RANKS / self._team.size, 1)
        middle = self._round - self._round % self._rounds + self._rounds // 2
        per_round = self._training * (self._planned_share * self._rate_in(middle))
        return [0, *np.searchsorted(-per_round, -wanted / periods), len(per_round)]

    def _words_due(self) -> Iterator[slice]:
        """A part of each tier, so that all rounds cost the same."""
        for tier, first in enumerate(self._tiers[:-1]):
            size, part = self._tiers[tier + 1] - first, self._round % (1 << tier)
            yield slice(first + (size * part >> tier), first + (size * (part + 1) >> tier))

    def _measure(self) -> list[Curvature]:
        """For each table, from the other side's rows in each sampled word's first topic."""
        starts, words = self._vectors.index.starts, self._sample
        with_offset = starts[words + 1] > starts[words]

        def against(shared: Floats, offsets: Floats) -> list[Curvature]:
            rows = shared[words]
            if not self._settings.tied:
                rows[with_offset] += offsets[starts[words[with_offset]]]
            return [Curvature.against(rows, self._vectors.dim)] * 2

        return against(*self._agreed[2:]) + against(*self._agreed[:2])

    def _start(self, runs_due: list[slice], damping: int, wants_pause: bool) -> Callable[[], bool]:
        """Send these words' changes. The result waits for the sums, and merges them."""
        starts, size = self._vectors.index.starts, 0
        # Untied topics drift into spaces of their own, where other directions are stiff.
        cautious = not self._settings.tied and len(self._vectors.index) > 0
        packs: list[Callable[[], None]] = []
        merges: list[Callable[[], None]] = []
        for words in _split_into_tasks(runs_due):
            rounds = (self._round - self._sent_in[words] + damping).astype(np.float32)
            self._sent_in[words] = self._round
            training = self._training[words] * rounds * np.float32(self._rate_in(self._round))
            # A word's offsets and its shared row correct the same errors, so they are scaled alike.
            ids = self._ids[words]
            owners, indices = number_members(starts[ids + 1] - starts[ids])
            runs = ((ids, training), (starts[ids][owners] + indices, training[owners]))
            for table, agreed, curvature, (rows, amounts) in zip(
                self._tables, self._agreed, self._curvatures, runs * 2, strict=True
            ):
                if len(amounts):
                    part, size = slice(size, size + len(amounts)), size + len(amounts)
                    copies = (self._build, table, agreed, rows)
                    messages = (self._own[part], self._sums[part])
                    packs.append(partial(pack_changes, *copies, *messages))
                    merges.append(
                        partial(merge_changes, *copies, curvature, cautious, amounts, *messages)
                    )
        self._run(packs)
        self._sums[size] = wants_pause
        wait = self._team.start_adding_up(self._sums[: size + 1])

        def finish() -> bool:
            wait()
            self._run(merges)
            return bool(self._sums[size, 0])

        return finish

    def _run(self, tasks: list[Callable[[], None]]) -> None:
        for _ in parallel_map(lambda task: task(), tasks, self._threads):
            pass


def _split_into_tasks(runs: list[slice]) -> Iterator[slice]:
    for run in runs:
        for part in spans(run.stop - run.start, TASK_WORDS):
            yield slice(run.start + part.start, run.start + part.stop)


def _paged_copy(table: Floats) -> Floats:
    copy = paged_zeros(table.shape, np.float32)
    copy[:] = table
    return copy
