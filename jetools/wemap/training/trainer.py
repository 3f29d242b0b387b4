"""The loop of gradient descent: epochs, learning rates, variances and checkpoints."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from jetools.checkpoint import Checkpointer, Snapshot, check_same_checkpoint
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Arrays, Container, corrupt
from jetools.runtime.arrays import Doubles, Floats, row_stride
from jetools.runtime.errors import diverged
from jetools.runtime.mpi import Ask, Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.simd import active_build
from jetools.runtime.threads import spans
from jetools.wemap.settings import Configuration
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.tiling.tiles import Tiles
from jetools.wemap.training import _workers
from jetools.wemap.training.objective import (
    alias_tables,
    decay_precision,
    kernel_objective,
    set_constants,
)
from jetools.wemap.training.parameters import (
    ADAGRAD_SUM,
    DAMPING,
    PRECISION,
    SQUARED_ERROR,
    Parameters,
)
from jetools.wemap.training.priors import EpochState, Prior
from jetools.wemap.training.start import Start
from jetools.wemap.training.variances import (
    LARGEST_SGD_PRECISION,
    estimate_variances,
    scaled_precisions,
)

Result = TypeVar("Result")

# The first epoch's residuals say more about the random start than about the words.
BURN_IN_EPOCHS = 1
# A sweep is the rounds that are run in one call of the native code. It updates about this many
# weights on each thread, so that progress and signals are looked at every second or so.
SWEEP_WEIGHTS = 1 << 31
# A higher mean loss is divergence: even a model of zeros stays below it, for any float32 counts.
DIVERGED_LOSS = 1e4
# The floats that the leader asks the other ranks for at a time.
GATHERED_FLOATS = 1 << 18


class Trainer:
    """Trains in rounds. In each, every stripe has one tile trained (tiling/tiles.py).

    Between rounds the ranks pass blocks on, and after a whole epoch each holds its first blocks
    again.
    """

    def __init__(
        self,
        config: Configuration,
        vocabulary: Vocabulary,
        grid: Grid,
        tiles: Tiles,
        ranks: Ranks,
        pool: Executor,
        threads: int,
        priors: Sequence[Prior] = (),
    ) -> None:
        self._config = config
        self.vocabulary, self._grid, self._tiles = vocabulary, grid, tiles
        self._ranks, self._pool, self._build = ranks, pool, active_build()
        self._workers = [
            _workers.Worker(grid.block_size, row_stride(config.dim), tiles.largest_spilled())
            for _ in range(threads)
        ]
        self._objective = kernel_objective(config)
        self._aliases = alias_tables(self._config, grid, tiles)
        self._round, self._priors = 0, priors
        self.parameters = Parameters.zeros(grid, tiles.stripes, config.dim, bool(priors))
        self.losses: list[float] = []
        self.variances = np.ones(len(vocabulary), np.float32)

    def run(self, start: Start, checkpointer: Checkpointer) -> None:
        """Trains to the last epoch, from a checkpoint if there is one, or else from `start`."""
        if not self._restore(checkpointer):
            set_constants(self.parameters, self._config, self._tiles, len(self.vocabulary))
            self._each_block(lambda block: start.fill(self.parameters, block))
            if any(prior.is_start for prior in self._priors):
                self._renew_priors(self._measure_weights())
        blocks = self._grid.blocks
        last, sweep = self._config.epochs * blocks, self._rounds_per_sweep()
        with (
            checkpointer.watching(),
            Progress(
                "training", self._records_in(last), "records", self._records_in(self._round)
            ) as progress,
        ):
            while self._round < last:
                first = self._round
                end = min(first + sweep, (first // blocks + 1) * blocks)
                loss = self._train_until(end, self._config.learning_rate)
                if self._round % blocks == 0:
                    self._end_epoch()
                progress.advance(self._records_in(self._round) - self._records_in(first), loss)
                if self._round == last:
                    checkpointer.request_last_save()
                checkpointer.poll_together(self._ranks, self._snapshot, self.parameters.answer)

    def gathered(self) -> dict[str, Floats]:
        """On the leader, each side's "rows" and "biases" by word id. Other ranks get nothing."""
        arrays: dict[str, Floats] = {}

        def collect(ask: Ask) -> None:
            views = self.parameters.views(["rows", "biases"], ask)
            for name, view in views.items():
                arrays[name] = np.empty(view.shape, np.float32)
                for piece in spans(view.shape[0], max(GATHERED_FLOATS // self._config.dim, 1)):
                    arrays[name][piece] = view[piece]

        self._ranks.consult(collect, self.parameters.answer)
        return arrays

    def _records_in(self, rounds: int) -> int:
        return self._tiles.records * rounds // self._grid.blocks

    def _rounds_per_sweep(self) -> int:
        """At most a quarter of an epoch, so that divergence is noticed early."""
        weights = self._tiles.records * (1 + self._config.negative) * row_stride(self._config.dim)
        threads = sum(self._ranks.gather(len(self._workers)))
        return max(1, int(self._grid.blocks * min(SWEEP_WEIGHTS * threads / weights, 1 / 4)))

    def _train_until(self, end: int, rate: float) -> float:
        """Returns the mean loss of these rounds."""
        totals = np.zeros(2)
        while self._round < end:
            rounds = range(self._round, end if self._ranks.size == 1 else self._round + 1)
            totals += self._sweep(rounds, rate)
            if self._ranks.size > 1:
                arriving = (self._tiles.stripes.stop + self._round) % self._grid.blocks
                self.parameters.context.rotate(self._ranks, arriving)
            self._round = rounds.stop
        self._ranks.add_up(totals)
        loss, weight = totals.tolist()
        if not loss <= DIVERGED_LOSS * weight:
            raise diverged(self._config.learning_rate)
        return loss / weight if weight else 0.0

    def _sweep(self, rounds: range, rate: float) -> list[float]:
        config, numbers = self._config, np.array(rounds)
        shifts, elapsed = numbers % self._grid.blocks, numbers / (config.epochs * self._grid.blocks)
        sweep = _workers.Sweep(
            self._build,
            self._objective,
            self._tiles,
            self.parameters.word.blocks,
            self.parameters.context.blocks,
            self._aliases,
            self._config.seed,
            shifts,
            numbers if config.fresh_negatives else shifts,
            rate * (1 - (1 - config.final_rate) * elapsed),
            self._config.deterministic,
        )
        workers, stripes = self._workers, len(self._tiles.stripes)
        sums = self._map(
            lambda n: sweep.work(workers[n], stripes * (n + 1) // len(workers) - 1),
            range(len(workers)),
        )
        return [math.fsum(column) for column in zip(*sums, strict=True)]

    def _end_epoch(self) -> None:
        config, contexts = self._config, self.parameters.context
        if not all(self._each_block(lambda block: self.parameters.end_epoch(block, config))):
            raise diverged(config.learning_rate)
        statistics = self._take_statistics()
        # In order of frequency, so that the prior is fitted to words of every frequency.
        order = self.vocabulary.by_frequency
        precisions, squared_errors, weights = statistics[order].T
        self.losses.append(float((precisions * squared_errors).sum() / (2 * weights.sum() or 1)))
        if config.learn_variances and len(self.losses) > min(BURN_IN_EPOCHS, config.epochs - 1):
            variances = estimate_variances(weights, squared_errors)
            self.variances[order] = variances
            by_id = np.empty_like(variances)
            largest = LARGEST_SGD_PRECISION if self._config.optimizer == "sgd" else math.inf
            by_id[order] = scaled_precisions(variances, weights, largest)
            contexts.set_column(PRECISION, by_id[self._grid.words])
        if len(self.losses) < config.epochs and any(prior.follows_rows for prior in self._priors):
            self._renew_priors(statistics[:, -1])

    def _take_statistics(self) -> Doubles:
        """By word id: the precision, and the epoch's sums of f r^2 and of f, which start anew."""
        contexts, statistics = self.parameters.context, np.zeros((*self._grid.words.shape, 3))
        statistics[contexts.held] = contexts.states[:, :, PRECISION:]
        contexts.states[:, :, SQUARED_ERROR:] = 0
        self._ranks.add_up(statistics)
        return self._grid.by_word(statistics)

    def _measure_weights(self) -> Doubles:
        """Each word's sum of f, from a pass at a rate of 0 that leaves no trace in the state."""
        blocks, sweep = self._grid.blocks, self._rounds_per_sweep()
        with Progress("weighing", self._tiles.records, "records") as progress:
            while (first := self._round) < blocks:
                self._train_until(min(first + sweep, blocks), 0)
                progress.advance(self._records_in(self._round) - self._records_in(first))
        self._round = 0
        for side in self.parameters.sides.values():
            side.states[:, :, ADAGRAD_SUM] = 1
        return self._take_statistics()[:, -1]

    def _renew_priors(self, weights: Doubles) -> None:
        decay = decay_precision(self._config, self._tiles.records, len(self.vocabulary))
        state = EpochState(lambda: self.parameters.mean_rows(self._ranks), weights, decay)
        terms = [prior.terms(state) for prior in self._priors]
        self._each_block(lambda block: self.parameters.set_priors(block, terms))

    def _snapshot(self, ask: Ask) -> Snapshot:
        return {"round": self._round, "losses": self.losses}, self._state(ask)

    def _restore(self, checkpointer: Checkpointer) -> bool:
        """Returns False if there is no checkpoint to resume."""

        def prepare(state: Container) -> Arrays:
            self._round, self.losses = state.field("round", int), state.field("losses", list)
            blocks = self._grid.blocks
            if not (
                0 <= self._round <= self._config.epochs * blocks
                and [type(loss) for loss in self.losses] == [float] * (self._round // blocks)
            ):
                raise corrupt(state.label, "its place in the training is impossible")
            self.parameters.context.hold((np.array(self._tiles.stripes) + self._round) % blocks)
            return self._state()

        saved = checkpointer.restore(prepare)
        if saved is not None and saved.arrays.keys() != self._state().keys():
            raise corrupt(saved.label, "an array is missing")
        # The kernel takes the number of words to draw from the dampings.
        states = self.parameters.context.states
        if saved is not None and not (
            np.isfinite(states).all() and states[..., DAMPING].min() >= 0
        ):
            raise corrupt(saved.label, "a word's state is impossible")
        check_same_checkpoint(self._ranks, self._round)
        return saved is not None

    def _state(self, ask: Ask | None = None) -> Arrays:
        parts = ["rows", "states", *(["means", "pulls"] if self._priors else [])]
        views = self.parameters.views(parts, ask)
        return {**views, "variances": self.variances}

    def _each_block(self, work: Callable[[int], Result]) -> list[Result]:
        return self._map(work, self.parameters.word.held.tolist())

    def _map(self, work: Callable[[int], Result], numbers: Iterable[int]) -> list[Result]:
        return list((self._pool.map if len(self._workers) > 1 else map)(work, numbers))
