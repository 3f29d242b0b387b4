"""Epochs, learning rates, variances and checkpoints around the workers."""

import hashlib
import math
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from jetools.checkpoint import Checkpointer, Snapshot
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Arrays, ArraySources, Container, Header, corrupt
from jetools.runtime.arrays import row_stride
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import Output
from jetools.runtime.mpi import Ask, Ranks
from jetools.runtime.progress import Progress
from jetools.runtime.settings import Checkpointing, diverged, option_name
from jetools.runtime.simd import active_build
from jetools.wemap.finishing.spelling import blend_relatives, spelling_bytes
from jetools.wemap.finishing.whitening import Whitening, whitening_bytes
from jetools.wemap.model import KIND, write_model
from jetools.wemap.settings import WemapSettings
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.tiling.tiles import Tiles
from jetools.wemap.training import _workers
from jetools.wemap.training.objective import alias_tables, kernel_objective, set_constants
from jetools.wemap.training.parameters import DAMPING, MISFIT, PRECISION, Parameters, side_bytes
from jetools.wemap.training.variances import estimate_variances, scaled_precisions

Result = TypeVar("Result")

# The first epoch's residuals say more about the random start than about the words.
BURN_IN_EPOCHS = 1
# Weights that a thread goes through between two looks at progress and signals: under a second.
SWEEP_WEIGHTS = 1 << 31
# A model of zeros stays below this for any counts that float32 can hold.
DIVERGED_LOSS = 1e4
# Tables by word, the vocabulary while it is written, and pieces of files on their way.
BYTES_PER_WORD, BUFFER_BYTES = 200, 8 << 20


def thread_bytes(grid: Grid, settings: WemapSettings) -> int:
    """Each thread may have two temporary copies of a block."""
    return side_bytes(2, grid.block_size, settings.dim)


def memory_needed(grid: Grid, blocks: int, settings: WemapSettings) -> int:
    """What a rank that holds this many blocks needs on one thread, apart from its records."""
    rows = side_bytes(2 * blocks, grid.block_size, settings.dim) + thread_bytes(grid, settings)
    recipe = settings.recipe()
    whitening = whitening_bytes(settings.dim) if recipe.whitening else 0
    spelling = spelling_bytes(grid.words.size, settings.dim) if recipe.spelling else 0
    return rows + max(whitening, spelling) + BYTES_PER_WORD * grid.words.size + BUFFER_BYTES


class Trainer:
    """Trains in rounds. In each, every block of words meets one block of contexts (wavefront.h).

    Between rounds each rank passes one block of contexts on, so after a whole epoch a rank holds
    the same blocks on both sides again.
    """

    def __init__(
        self,
        settings: WemapSettings,
        vocabulary: Vocabulary,
        grid: Grid,
        tiles: Tiles,
        team: Ranks,
        pool: Executor,
        threads: int,
    ) -> None:
        self._settings, self._recipe = settings, settings.recipe()
        self._vocabulary, self._grid, self._tiles = vocabulary, grid, tiles
        self._team, self._pool, self._build = team, pool, active_build()
        self._workers = [
            _workers.Worker(grid.block_size, row_stride(settings.dim), tiles.largest_spilled())
            for _ in range(threads)
        ]
        self._objective = kernel_objective(settings)
        self._aliases = alias_tables(self._recipe, grid, tiles)
        self._round = 0
        self.parameters = Parameters.zeros(grid, tiles.stripes, settings.dim)
        self.losses: list[float] = []
        self.variances = np.ones(len(vocabulary), np.float32)

    def options(self) -> Header:
        return {**self._settings.resolved(), "blocks": self._grid.blocks}

    def run(self, checkpointing: Checkpointing) -> None:
        checkpointer = Checkpointer(checkpointing, KIND, self._identity())
        if not self._restore(checkpointer):
            self._start()
        blocks = self._grid.blocks
        last, sweep = self._recipe.epochs * blocks, self._rounds_per_sweep()
        with (
            checkpointer.watching(),
            Progress("training", self._done(last), "records", self._done(self._round)) as progress,
        ):
            while self._round < last:
                first = self._round
                loss = self._train_until(min(first + sweep, (first // blocks + 1) * blocks))
                if self._round % blocks == 0:
                    self._end_epoch()
                progress.advance(self._done(self._round) - self._done(first), loss)
                checkpointer.poll_together(self._team, self._snapshot, self.parameters.answer)

    def write(self, output: Output | None) -> None:
        """Every rank calls this; the leader has the output."""
        extras = self._whiten()

        def write(ask: Ask) -> None:
            assert output is not None
            arrays = {**self._arrays("biases", ask), **extras, **self._blend(ask)}
            write_model(output, self._vocabulary, self.options(), self.losses, arrays)

        self._team.consult(write, self.parameters.answer)

    def _whiten(self) -> Arrays:
        # Too few words to show the spread in every direction.
        if not self._recipe.whitening or len(self._vocabulary) <= self._settings.dim:
            return {}
        fitted: list[Whitening] = []

        def fit(ask: Ask) -> None:
            words, contexts = self.parameters.views(["rows"], ask).values()
            fitted.append(Whitening.fit(words, contexts, self._recipe.whitening))

        self._team.consult(fit, self.parameters.answer)
        [whitening] = self._team.gather(fitted)[0]
        self._each_block(lambda block: self.parameters.multiply(block, whitening.transform))
        return {"metric": whitening.metric}

    def _blend(self, ask: Ask) -> ArraySources:
        if not self._recipe.spelling:
            return {}
        words, contexts = self.parameters.views(["rows"], ask).values()
        blend = blend_relatives(
            self._vocabulary.words,
            lambda ids: words[ids] + contexts[ids],
            self._settings.dim,
            self._recipe.spelling,
            # Ranks can be asked from one thread only.
            len(self._workers) if self._team.size == 1 else 1,
        )
        return {"vectors": blend} if blend else {}

    def _start(self) -> None:
        set_constants(self.parameters, self._recipe, self._tiles, len(self._vocabulary))
        self._each_block(lambda block: self.parameters.randomize(block, self._settings))

    def _done(self, rounds: int) -> int:
        return self._tiles.records * rounds // self._grid.blocks

    def _rounds_per_sweep(self) -> int:
        weights = self._tiles.records * (1 + self._recipe.negative) * row_stride(self._settings.dim)
        threads = sum(self._team.gather(len(self._workers)))
        return max(1, int(self._grid.blocks * min(SWEEP_WEIGHTS * threads / weights, 1 / 4)))

    def _train_until(self, end: int) -> float:
        """Returns the mean loss of these rounds."""
        stripes, blocks, totals = self._tiles.stripes, self._grid.blocks, np.zeros(2)
        while self._round < end:
            rounds = range(self._round, end if self._team.size == 1 else self._round + 1)
            totals += self._sweep(rounds)
            if self._team.size > 1:
                leaving, arriving = stripes.start + self._round, stripes.stop + self._round
                self.parameters.context.rotate(self._team, leaving % blocks, arriving % blocks)
            self._round = rounds.stop
        self._team.add_up(totals)
        loss, weight = totals.tolist()
        if not loss <= DIVERGED_LOSS * weight:
            raise diverged(self._recipe.learning_rate)
        return loss / weight if weight else 0.0

    def _sweep(self, rounds: range) -> list[float]:
        recipe, numbers = self._recipe, np.array(rounds)
        shifts, elapsed = numbers % self._grid.blocks, numbers / (recipe.epochs * self._grid.blocks)
        sweep = _workers.Sweep(
            self._build,
            self._objective,
            self._tiles,
            self.parameters.word.blocks,
            self.parameters.context.blocks,
            self._aliases,
            self._settings.seed,
            shifts,
            numbers if recipe.fresh_negatives else shifts,
            recipe.learning_rate * (1 - (1 - recipe.final_rate) * elapsed),
            self._settings.deterministic,
        )
        workers, stripes = self._workers, len(self._tiles.stripes)
        sums = self._map(
            lambda n: sweep.work(workers[n], stripes * (n + 1) // len(workers) - 1),
            range(len(workers)),
        )
        return [math.fsum(column) for column in zip(*sums, strict=True)]

    def _end_epoch(self) -> None:
        recipe, contexts = self._recipe, self.parameters.context
        if not all(self._each_block(lambda block: self.parameters.settle(block, recipe))):
            raise diverged(recipe.learning_rate)
        statistics = np.zeros((*self._grid.words.shape, 3))
        statistics[contexts.held] = contexts.states[:, :, PRECISION:]
        contexts.states[:, :, MISFIT:] = 0
        self._team.add_up(statistics)
        precisions, misfits, weights = self._grid.by_word(statistics).T
        self.losses.append(float((precisions * misfits).sum() / (2 * weights.sum() or 1)))
        if recipe.learn_variances and len(self.losses) > min(BURN_IN_EPOCHS, recipe.epochs - 1):
            variances = estimate_variances(weights, misfits)
            self.variances[:] = variances
            contexts.set_column(PRECISION, scaled_precisions(variances, weights)[self._grid.words])

    def _identity(self) -> Header:
        sums = self._grid.by_word(self._tiles.word_sums).astype(np.float32)
        return {
            **{option_name(name): value for name, value in self.options().items()},
            "vocabulary": self._vocabulary.digest(),
            "records": f"{self._tiles.records} {hashlib.sha256(sums.tobytes()).hexdigest()}",
        }

    def _snapshot(self, ask: Ask) -> Snapshot:
        return {"round": self._round, "losses": self.losses}, self._arrays("states", ask)

    def _restore(self, checkpointer: Checkpointer) -> bool:
        def prepare(state: Container) -> Arrays:
            self._round, self.losses = state.field("round", int), state.field("losses", list)
            blocks = self._grid.blocks
            if not (
                0 <= self._round <= self._recipe.epochs * blocks
                and [type(loss) for loss in self.losses] == [float] * (self._round // blocks)
            ):
                raise corrupt(state.label, "its place in the training is impossible")
            self.parameters.context.hold((self.parameters.word.held + self._round) % blocks)
            return self._arrays("states")

        saved = checkpointer.restore(prepare)
        if saved is not None and saved.arrays.keys() != self._arrays("states").keys():
            raise corrupt(saved.label, "an array is missing")
        # The kernel takes the number of words to draw from the dampings.
        states = self.parameters.context.states
        if saved is not None and not (
            np.isfinite(states).all() and states[..., DAMPING].min() >= 0
        ):
            raise corrupt(saved.label, "a word's state is impossible")
        if len(set(self._team.gather(self._round))) > 1:
            raise JetoolsError(
                "the ranks see different checkpoints. Put --checkpoint on a shared file system."
            )
        return saved is not None

    def _arrays(self, beside_rows: str, ask: Ask | None = None) -> Arrays:
        return {**self.parameters.views(["rows", beside_rows], ask), "variances": self.variances}

    def _each_block(self, work: Callable[[int], Result]) -> list[Result]:
        return self._map(work, self._tiles.stripes)

    def _map(self, work: Callable[[int], Result], numbers: Iterable[int]) -> list[Result]:
        return list((self._pool.map if len(self._workers) > 1 else map)(work, numbers))
