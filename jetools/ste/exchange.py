"""Keeps the ranks' copies of the vectors together, frequent words more closely than rare ones."""

from collections.abc import Callable, Iterator

import numpy as np

from jetools.runtime.arrays import Doubles, Floats, unit_rows
from jetools.runtime.mpi import Team
from jetools.runtime.threads import spans
from jetools.ste._tallies import merge_changes, pack_changes
from jetools.ste.vectors import TopicVectors

# A word is exchanged about whenever the ranks together have trained on it so many times.
USES_PER_EXCHANGE = 32
AXIS_WORDS = 1000
SETTLE_WORDS = 4096


class Exchange:
    """`uses` is how often each word is trained on in a round, by falling count.

    Ranks send how far their rows have moved from the agreed ones. Changes that point different
    ways are summed; where the ranks made the same change, it is made once. The axis that all
    words share is judged apart: one use brings a row to rest along it, so ranks always agree there.
    """

    def __init__(self, team: Team, vectors: TopicVectors, uses: Doubles, rounds: int) -> None:
        self._team, self._vectors = team, vectors
        self._tables = [t for s in (vectors.input, vectors.output) for t in (s.shared, s.offsets)]
        self._agreed = [table.copy() for table in self._tables]
        # Tier t is exchanged every 2^t rounds, and the last tier at least twice an epoch.
        periods = 2 ** np.arange(max(rounds.bit_length() - 2, 0))
        self._tiers = [0, *np.searchsorted(-uses, -USES_PER_EXCHANGE / periods), len(uses)]
        self._finish: Callable[[], bool] = lambda: False

    def end_round(self, number: int, wants_pause: bool) -> bool:
        """Take in the last round's exchange, and start one that runs during the next round.

        Returns, alike on all ranks, whether any asked for a pause a round ago.
        """
        pause = self._finish()
        self._finish = self._start(list(self._words_due(number)), wants_pause)
        return pause

    def settle(self) -> None:
        """Make all copies equal. The workers must be at rest."""
        self._finish()
        self._finish = lambda: False
        for words in spans(self._tiers[-1], SETTLE_WORDS):
            self._start([words], False)()
        for table, agreed in zip(self._tables, self._agreed, strict=True):
            table[:] = agreed

    def _words_due(self, number: int) -> Iterator[slice]:
        """A part of each tier, so that all rounds cost the same."""
        for tier, first in enumerate(self._tiers[:-1]):
            size, part = self._tiers[tier + 1] - first, number % (1 << tier)
            yield slice(first + (size * part >> tier), first + (size * (part + 1) >> tier))

    def _start(self, word_runs: list[slice], wants_pause: bool) -> Callable[[], bool]:
        starts, blocks = self._vectors.index.starts, list[tuple[Floats, Floats]]()
        for words in word_runs:
            runs = (words, slice(starts[words.start], starts[words.stop])) * 2
            for table, agreed, rows in zip(self._tables, self._agreed, runs, strict=True):
                blocks.append((table[rows], agreed[rows]))
        axis = unit_rows(self._agreed[0][:AXIS_WORDS, : self._vectors.dim].sum(axis=0))
        bounds = np.cumsum([0, *(len(table) for table, _ in blocks)])
        parts = list(map(slice, bounds[:-1], bounds[1:]))
        # A row's last two columns are squared lengths; the last row carries the wish to pause.
        own = np.empty((bounds[-1] + 1, self._vectors.dim + 2), np.float32)
        own[-1] = wants_pause
        for (table, agreed), part in zip(blocks, parts, strict=True):
            pack_changes(table, agreed, axis, own[part])
        sums = own.copy()
        wait = self._team.start_adding_up(sums)

        def finish() -> bool:
            wait()
            for (table, agreed), part in zip(blocks, parts, strict=True):
                merge_changes(table, agreed, axis, own[part], sums[part])
            return bool(sums[-1, 0])

        return finish
