"""The solver's loop: passes, blocks, variances and checkpoints.

Words are numbered by falling frequency. A pass first writes all known words to the table, and then
takes the blocks in turn: it solves the block's rows against the table, and writes them to it. No
result depends on how the rows are shared among threads or ranks.
"""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from jetools.checkpoint import Checkpointer, Snapshot, check_same_checkpoint
from jetools.cooccur.compact import BLOCKS, CompactRows
from jetools.formats.container import Arrays, Container, corrupt
from jetools.runtime.arrays import AnyArray, Doubles, Floats, Ids, paged_zeros, row_stride
from jetools.runtime.errors import JetoolsError
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs
from jetools.runtime.progress import Progress
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.wemap.settings import Configuration
from jetools.wemap.training.als import _rows
from jetools.wemap.training.als.schedule import Pass, epoch_passes, head_passes
from jetools.wemap.training.als.words import (
    BIAS,
    CHANCE,
    COLUMNS,
    DECAY,
    PRECISION,
    PULL,
    target_floor,
    word_numbers,
)
from jetools.wemap.training.objective import decay_precision
from jetools.wemap.training.priors import BOTH, EpochState, Prior, joint_prior
from jetools.wemap.training.updating import Update
from jetools.wemap.training.variances import estimate_variances, scaled_precisions

Item = TypeVar("Item")
Result = TypeVar("Result")

# The random start's vectors have about this length. Much shorter ones would take many passes to
# grow, as a row's step is in proportion to the others' vectors.
START_LENGTH = 1.5
# Two words that step at once also change their product by the product of their steps, which no
# line search sees. This bounds that, and matters only where few pairs hold a word in place.
LONGEST_STEP = 1.0
# The centre and the principal axes are measured on this many words, spread evenly by frequency.
SAMPLED_WORDS = 2048
# The preconditioner takes an axis to have at least this share of the mean variance. With few words
# some axes have none, and it would magnify rounding errors along them.
SMALLEST_SPREAD = 0.5
# A task writes this many rows to the table. It is fixed, as it orders the Gram matrix's sums.
PUBLISHED_ROWS = 512
# A task solves about this many records, or more if each thread would get over `TASKS_PER_THREAD`.
# It never has more than the last, so that signals are seen soon.
FEWEST_TASK_RECORDS, TASKS_PER_THREAD, MOST_TASK_RECORDS = 1 << 17, 2, 1 << 23
# The floats that follow a solved vector, as in je_als_result of csrc/wemap/als.h.
RESULT_FLOATS = 3


def table_bytes(dim: int) -> int:
    """A byte for each value and the 16 of je_table_tail, in whole cache lines."""
    return -(-(dim + 16) // 64) * 64


def solver_needs(words: int, dim: int, has_priors: bool) -> Needs:
    """What a `Solver` takes on each rank, apart from the records."""
    vectors, gram = 4 * dim * (1 + has_priors + 1 / BLOCKS), 8 * row_stride(dim + 2) ** 2
    # The last term is for the statistics, and for NumPy's intermediate results.
    per_word = int(vectors) + table_bytes(dim) + 4 * COLUMNS + 80
    piece = 4 * min(PUBLISHED_ROWS, words) * (dim + 2) * (16 if has_priors else 3)
    return Needs(
        "training",
        fixed=words * per_word + (BLOCKS + 6) * gram + 12 * min(SAMPLED_WORDS, words) * dim,
        per_thread=12 * words + 170 * table_bytes(dim) + piece + 2 * gram,
    )


class Solver:
    """Fits one vector and one bias for each word to symmetric `records`.

    The records' `sums` and `lengths` must cover all ranks. `vectors`, `biases` and `variances` are
    in the order of the records, and are the same on every rank.
    """

    def __init__(
        self,
        config: Configuration,
        records: CompactRows,
        ranks: Ranks,
        pool: Executor,
        threads: int,
        priors: Sequence[Prior] = (),
    ) -> None:
        self._config, self._records, self._priors = config, records, priors
        self._ranks, self._pool, self._threads, self._build = ranks, pool, threads, active_build()
        words, dim = len(records.order), config.dim
        self._words = word_numbers(config, records.sums, records.lengths)
        self.vectors = paged_zeros((words, dim), np.float32)
        self.variances, self.losses = np.ones(words, np.float32), list[float]()
        self._means = paged_zeros((words, dim), np.float32) if priors else None
        # Each word's sums of f r^2 and of f, from its latest step.
        self._statistics = np.zeros((words, 2), np.float32)
        self._table = paged_zeros((words, table_bytes(dim)), np.uint8)
        self._grams = np.zeros((BLOCKS, dim + 2, dim + 2))
        most = ranks.size * -(-words // (BLOCKS * ranks.size))
        self._new_rows = paged_zeros((most, dim + RESULT_FLOATS), np.float32)
        # Epochs are numbered from 0, and the passes before them are negative.
        self._pass, self._block, self._is_prepared = 0, 0, False
        self._keeps_axes = False

    @property
    def biases(self) -> Floats:
        return self._words[:, BIAS]

    def run(self, update: Update | None, checkpointer: Checkpointer) -> None:
        """Goes on from a checkpoint if there is one, or else from `update` or a random start."""
        config, words = self._config, len(self.vectors)
        heads = [] if update else list(head_passes(words))
        passes = [*heads, *epoch_passes(words, config.epochs, bool(self._priors))]
        if update:
            self._keeps_axes = True
            self._words[:, DECAY] *= update.decay_shares(self._records.order)
        if not self._restore(checkpointer, len(heads)):
            self._pass = -len(heads)
            self._start(update, passes[0].end)
        records = int(self._records.lengths.sum())
        total, done = records * config.epochs, records * max(self._pass, 0)

        def poll() -> None:
            checkpointer.poll_together(self._ranks, lambda _ask: self._snapshot(), lambda _: None)

        with checkpointer.watching(), Progress("training", total, "records", done) as progress:
            for current in passes[self._pass + len(heads) :]:
                self._prepare(current)
                for block in range(self._block, BLOCKS):
                    with contextlib.closing(self._solve(current, block)) as tasks:
                        for count in tasks:
                            progress.advance(count * self._ranks.size * current.is_epoch)
                            if self._ranks.size == 1:
                                poll()
                    self._commit(current, block)
                    self._block += 1
                    if self._block == BLOCKS:
                        self._end_pass(current)
                        progress.advance(0, self.losses[-1] if self.losses else None)
                    if self._pass == config.epochs:
                        checkpointer.request_last_save()
                    poll()
        if not self._keeps_axes:
            centre = sum(self._map(lambda rows: self.vectors[rows].sum(0), spans(words, 1 << 12)))
            move = self._mover(np.asarray(centre / words, np.float32), None)
            list(self._map(move, spans(words, PUBLISHED_ROWS)))

    def _start(self, update: Update | None, words: int) -> None:
        """Fills the first `words` rows. The others start from zeros, once they are reached."""
        config, order = self._config, self._records.order

        def fill(rows: slice) -> None:
            vectors = self.vectors[rows]
            np.random.default_rng([config.seed, rows.start]).random(dtype=np.float32, out=vectors)
            vectors -= 0.5
            vectors *= START_LENGTH * math.sqrt(12 / config.dim)
            if update:
                update.start(order[rows], BOTH, vectors, self.biases[rows])

        list(self._map(fill, spans(words, PUBLISHED_ROWS)))

    def _prepare(self, current: Pass) -> None:
        """Fills the table. Unless the pass is resumed, this also sets its axes and its priors."""
        move = None
        if not (self._is_prepared or self._keeps_axes):
            move = self._mover(*self._axes(current.known))
        self._publish(range(BLOCKS), current.known, move)
        if self._priors and current.is_epoch and not self._is_prepared:
            if not self._statistics[:, 1].any():
                self._measure_weights(current)
            self._renew_priors()
        self._is_prepared = True

    def _axes(self, known: int) -> tuple[Floats, Floats]:
        """The centre of the known words, and the axes along which their values are uncorrelated."""
        sample = slice(0, known, -(-known // SAMPLED_WORDS))
        vectors, chances = self.vectors[sample], self._words[sample, CHANCE] + np.float32(1e-20)
        deviations = (vectors - chances @ vectors / chances.sum()) * np.sqrt(chances)[:, None]
        axes = np.linalg.eigh((deviations.T @ deviations).astype(np.float64))[1]
        return vectors.mean(axis=0), axes.astype(np.float32)

    def _mover(self, centre: Floats, axes: Floats | None) -> Callable[[slice], None]:
        """Centres and rotates some rows. The biases make up for it, so no prediction changes."""

        def move(rows: slice) -> None:
            centred = self.vectors[rows] - centre
            self._words[rows, BIAS] += centred @ centre + centre @ centre / 2
            self.vectors[rows] = centred if axes is None else centred @ axes

        return move

    def _publish(
        self, blocks: Iterable[int], known: int, change: Callable[[slice], None] | None
    ) -> None:
        """Applies `change` to the blocks' known rows, and renews their table rows and Grams."""

        def publish(rows: slice) -> tuple[int, Floats]:
            if change:
                change(rows)
            factors = np.empty((len(range(known)[rows]), self._config.dim + 2), np.float32)
            arrays = self.vectors, self._words, self._table
            _rows.publish(self._build, *arrays, rows.start, BLOCKS, factors)
            return rows.start % BLOCKS, factors.T @ factors

        pieces = []
        for block in blocks:
            self._grams[block] = 0
            pieces += _pieces(range(block, known, BLOCKS))
        for block, gram in self._map(publish, pieces):
            self._grams[block] += gram

    def _solve(self, current: Pass, block: int) -> Generator[int, None, None]:
        """Solves this rank's rows of a block into `_new_rows`, and yields each task's records."""
        step, apart = self._step(current), BLOCKS * self._ranks.size
        first = block + BLOCKS * self._ranks.rank
        rows = range(first, current.end, apart)[max(-(-(current.first - first) // apart), 0) :]
        if not rows:
            return
        lengths = self._records.lengths[rows.start : rows.stop : apart]
        # A row's dense products take about as long as a record for each dimension would.
        ends = np.cumsum(np.minimum(lengths, current.known) + self._config.dim)
        size = int(ends[-1]) // (TASKS_PER_THREAD * self._threads)
        size = min(max(size, FEWEST_TASK_RECORDS), MOST_TASK_RECORDS)
        bounds = [0, *np.unique(ends.searchsorted(range(size, ends[-1], size)) + 1).tolist()]
        solved = self._solved(current)[self._ranks.rank, rows.start // apart :]

        def solve(task: tuple[int, int]) -> int:
            step.solve(rows[task[0]], apart, solved[task[0] : task[1]])
            return int(lengths[task[0] : task[1]].sum())

        tasks = [(a, b) for a, b in itertools.pairwise([*bounds, len(rows)]) if a < b]
        yield from self._map(solve, tasks)

    def _solved(self, current: Pass) -> Floats:
        """Word n's new row is at [n // BLOCKS % ranks, n // (BLOCKS * ranks)]."""
        ranks = self._ranks.size
        each = -(-current.end // (BLOCKS * ranks))
        return self._new_rows[: ranks * each].reshape(ranks, each, -1)

    def _step(self, current: Pass) -> _rows.Step:
        config, dim, total = self._config, self._config.dim, self._grams.sum(axis=0)
        stride, weight = row_stride(dim + 2), total[dim, dim] or 1
        gram = paged_zeros((dim + 2, stride), np.float32)
        gram[:, : dim + 2] = total
        centre, spread = np.zeros((2, stride), np.float32)
        centre[:dim] = mean = total[dim, :dim] / weight
        variances = total.diagonal()[:dim] / weight - mean**2
        spread[:dim] = np.maximum(variances, max(SMALLEST_SPREAD * variances.mean(), 1e-6))
        chances = self._words[:, CHANCE]
        numbers = {name: getattr(config, name) for name in ("theta", "x_max", "alpha")} | {
            "floor": target_floor(config),
            "unobserved": config.negative * config.negative_weight,
            # Among fewer words a row has fewer pairs, so its prior is weakened to match.
            "decay_share": 1
            if current.is_epoch
            else float(chances[: current.known].sum() / chances.sum()),
            "blocks": BLOCKS,
            "overlap": not current.first,
            "relaxation": current.relaxation,
            "longest_step": math.inf if current.first else LONGEST_STEP,
        }
        arrays = self._table, self.vectors, self._words, self._means, gram, centre, spread
        return _rows.Step(self._build, self._records, *arrays, current.known, numbers)

    def _commit(self, current: Pass, block: int) -> None:
        """Takes a block's solved rows from all ranks, and publishes them for the later blocks."""
        ranks, dim = self._ranks.size, self._config.dim
        self._ranks.share_rows(every := self._solved(current))

        def take(rows: slice) -> None:
            places = np.arange(rows.start, rows.stop, BLOCKS) // BLOCKS
            solved = every[places % ranks, places // ranks]
            self.vectors[rows], self._words[rows, BIAS] = solved[:, :dim], solved[:, dim]
            self._statistics[rows] = solved[:, dim + 1 :]

        if current.first or block == BLOCKS - 1:
            first = current.first + (block - current.first) % BLOCKS
            list(self._map(take, _pieces(range(first, current.end, BLOCKS))))
        else:
            self._publish([block], current.known, take)

    def _end_pass(self, current: Pass) -> None:
        squared_errors, weights = np.maximum(self._statistics[: current.end].T, 0, dtype=float)
        precisions = self._words[: current.end, PRECISION]
        loss = float(precisions @ squared_errors / (2 * precisions @ weights or 1))
        if not math.isfinite(loss):
            raise JetoolsError(
                "the solver's numbers overflowed. Bring the options nearer to their defaults."
            )
        if current.is_epoch:
            self.losses.append(loss)
        if current.learns and self._config.learn_variances:
            self.variances[: current.end] = variances = estimate_variances(weights, squared_errors)
            precisions[:] = np.sqrt(scaled_precisions(variances, weights))
        self._pass, self._block, self._is_prepared = self._pass + 1, 0, False

    def _measure_weights(self, current: Pass) -> None:
        """Fills the statistics by a pass whose steps have no length."""
        still = dataclasses.replace(current, relaxation=0)
        for block in range(BLOCKS):
            list(self._solve(still, block))
            self._commit(still, block)

    def _renew_priors(self) -> None:
        order, means = self._records.order, self._means
        assert means is not None

        def by_id(values: Floats) -> Floats:
            placed = np.empty_like(values)
            placed[order] = values
            return placed

        decay = decay_precision(self._config, int(self._records.lengths.sum()), len(order))
        weights: Doubles = np.maximum(by_id(self._statistics[:, 1]), 0, dtype=float)
        state = EpochState(lambda: by_id(self.vectors), weights, decay)
        terms = [prior.terms(state) for prior in self._priors]

        def renew(rows: slice) -> None:
            sides = {BOTH: self.vectors[rows]}
            self._words[rows, PULL], (means[rows],) = joint_prior(terms, order[rows], sides)

        list(self._map(renew, spans(len(order), PUBLISHED_ROWS)))

    def _snapshot(self) -> Snapshot:
        place = {"pass": self._pass, "block": self._block, "prepared": self._is_prepared}
        return {**place, "losses": self.losses}, self._state()

    def _state(self) -> Arrays:
        """The arrays of a checkpoint. Those of the priors are set anew before each pass."""
        words = self._words
        state = {"rows": self.vectors, "biases": self.biases, "precisions": words[:, PRECISION]}
        state |= {"variances": self.variances, "statistics": self._statistics}
        if self._means is not None and self._is_prepared:
            state |= {"means": self._means, "pulls": words[:, PULL]}
        numbers = self._records.numbers()
        return {name: _ByWordId(array, numbers) for name, array in state.items()}

    def _restore(self, checkpointer: Checkpointer, heads: int) -> bool:
        """Returns False if there is no checkpoint to resume."""

        def prepare(state: Container) -> Arrays:
            self._pass, self._block = state.field("pass", int), state.field("block", int)
            self._is_prepared = state.field("prepared", bool)
            self.losses = state.field("losses", list)
            if not (
                -heads <= self._pass <= self._config.epochs
                and 0 <= self._block < (BLOCKS if self._is_prepared else 1)
                and [type(loss) for loss in self.losses] == [float] * max(self._pass, 0)
            ):
                raise corrupt(state.label, "its place in the training is impossible")
            return self._state()

        saved = checkpointer.restore(prepare)
        if saved is not None and saved.arrays.keys() != self._state().keys():
            raise corrupt(saved.label, "an array is missing")
        if saved is not None and not (self._words[:, PRECISION] > 0).all():
            raise corrupt(saved.label, "a word's state is impossible")
        check_same_checkpoint(self._ranks, (self._pass, self._block, self._is_prepared))
        return saved is not None

    def _map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return parallel_map(work, items, self._threads, pool=self._pool)


class _ByWordId:
    """An array of the solver's as a checkpoint has it. Word id n is at `numbers[n]`, or at n."""

    def __init__(self, array: Floats, numbers: Ids | None) -> None:
        self._array, self._numbers = array, numbers
        self.dtype, self.shape = array.dtype, array.shape

    def __getitem__(self, ids: slice) -> Floats:
        return self._array[ids if self._numbers is None else self._numbers[ids]]

    def __setitem__(self, ids: slice, values: AnyArray) -> None:
        self._array[ids if self._numbers is None else self._numbers[ids]] = values


def _pieces(rows: range) -> list[slice]:
    """Slices of at most `PUBLISHED_ROWS` of these rows."""
    pieces = (rows[piece] for piece in spans(len(rows), PUBLISHED_ROWS))
    return [slice(piece.start, piece[-1] + 1, piece.step) for piece in pieces]
