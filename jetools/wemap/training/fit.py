"""Fits WeMAP's parameters to records: row by row, or by gradient descent on tiles."""

import dataclasses
import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.cooccur.compact import MOST_WORDS
from jetools.cooccur.sources import (
    CountedRecords,
    RecordSource,
    RowsPlan,
    compact_rows,
    plan_rows,
)
from jetools.cooccur.stream import RecordsHeader, no_records
from jetools.formats.container import Header
from jetools.runtime.arrays import Doubles, Floats
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.memory import release_freed_memory
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, Plan, plan_memory
from jetools.runtime.resources import Resources
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.tiling.consistency import check_glove_records
from jetools.wemap.tiling.grid import Grid, choose_blocks
from jetools.wemap.tiling.tiles import SMALLEST_BUDGET, load_tiles
from jetools.wemap.training.als.schedule import default_epochs
from jetools.wemap.training.als.solver import Solver, solver_needs
from jetools.wemap.training.knowledge import Knowledge
from jetools.wemap.training.parameters import side_bytes
from jetools.wemap.training.priors import Prior
from jetools.wemap.training.start import EarlierStart, RandomStart, Start
from jetools.wemap.training.trainer import Trainer
from jetools.wemap.training.updating import Update, tokens_behind

_SPILLED = "the records do not all fit in --memory; streaming the rest from disk"


@dataclasses.dataclass(frozen=True)
class Fitted:
    """The unfinished `model`, which only the leader has, and the number of `records` behind it."""

    model: WemapModel | None
    update: Update | None
    records: int


def configure(
    settings: WemapSettings, header: RecordsHeader, ranks: Ranks, is_informed: bool = False
) -> Configuration:
    """Settles the options that depend on the records: the optimizer, --epochs and --blocks.

    A run `is_informed` if it has an earlier model or a lexicon.
    """
    config, counts = settings.resolved(), header.vocabulary.counts
    if config.optimizer == "als" and (obstacle := _obstacle_to_als(header)):
        if settings.optimizer is not None:
            raise UsageError(f"{obstacle}, so --optimizer als cannot be used. Leave it out.")
        note(f"{obstacle}, so --optimizer is adagrad")
        config = settings.inheriting({"optimizer": "adagrad"}).resolved()
    if config.optimizer == "als":
        config.epochs = settings.epochs or default_epochs(counts, is_informed)
        return config
    config.blocks = Grid.possible_blocks(
        len(counts), settings.blocks or choose_blocks(counts, config.dim)
    )
    if ranks.size > config.blocks:
        raise UsageError(
            f"{ranks.size} ranks cannot share {counted(config.blocks, 'block')} of words. Start "
            "fewer, or raise --blocks."
        )
    return config


def _obstacle_to_als(header: RecordsHeader) -> str | None:
    """The solver takes a word's row of records for its column too."""
    if (symmetric := header.options.get("symmetric")) is None:
        return "these records do not say that they are symmetric"
    if not symmetric:
        return "the counts are asymmetric"
    return f"there are over {MOST_WORDS:,} words" if len(header.vocabulary) > MOST_WORDS else None


def training_needs(words: int, config: Configuration, has_priors: bool, ranks: Ranks) -> Needs:
    """What `fit` needs on this rank, the model that it returns included."""
    if config.optimizer == "als":
        return solver_needs(words, config.dim, has_priors)
    stripes, block_size = len(ranks.share(config.blocks)), -(-words // config.blocks)
    sides = 2 * side_bytes(stripes, block_size, config.dim, has_priors)
    return Needs(
        "training",
        # The leader gathers the rows before training's copy is freed.
        fixed=sides + 8 * words * config.dim * ranks.leads,
        # A thread may have two temporary copies of a block, and more while it sets priors.
        per_thread=side_bytes(12 if has_priors else 2, block_size, config.dim),
        buffers=SMALLEST_BUDGET,
        # Only one thread at a time works on a stripe.
        most_threads=stripes,
    )


class Fit:
    """One fit of `records`, which every rank makes with the same arguments.

    Making it divides the memory, given the `needs` of the fit and of all that follows. `plan` is
    then the plan for those.
    """

    def __init__(
        self,
        records: RecordSource,
        config: Configuration,
        knowledge: Knowledge,
        needs: Needs,
        resources: Resources,
        ranks: Ranks,
    ) -> None:
        self._records, self._config, self._knowledge = records, config, knowledge
        self._resources, self._ranks = resources, ranks
        self._vocabulary = records.header.vocabulary
        self._rows_plan: RowsPlan | None = None
        self.plan: Plan
        if config.optimizer == "als":
            self._rows_plan = plan_rows(records, needs, resources)
            self.plan = self._rows_plan.following
        elif isinstance(records, CountedRecords):
            self.plan = records.plan_beside(needs)
        else:
            self.plan = plan_memory(resources, needs)

    def run(self, checkpointer: Checkpointer) -> Fitted:
        self._check_agreement((self._config, len(self._vocabulary), self._knowledge.identity()))
        if self._rows_plan is not None:
            return self._solve(self._rows_plan, checkpointer)
        return self._descend(checkpointer)

    def _solve(self, plan: RowsPlan, checkpointer: Checkpointer) -> Fitted:
        with compact_rows(self._records, plan, self._resources, self._ranks) as rows:
            release_freed_memory()
            self._check_agreement(self._records.totals)
            if rows.descriptor >= 0:
                note(_SPILLED)
            numbers, records = rows.numbers(), int(rows.lengths.sum())
            sums = rows.sums if numbers is None else rows.sums[numbers]
            self._identify(checkpointer, {"records": str(records), "counts": _digest(sums)})
            update, priors = self._priors(2 * sums)
            with ThreadPoolExecutor(self.plan.threads) as pool, self._resources.spill_errors():
                solver = Solver(self._config, rows, self._ranks, pool, self.plan.threads, priors)
                solver.run(update, checkpointer)
        if not self._ranks.leads:
            return Fitted(None, update, records)
        losses, arrays = solver.losses, [solver.vectors, solver.biases.copy(), solver.variances]
        del solver, rows
        vectors, biases, variances = arrays if numbers is None else (a[numbers] for a in arrays)
        model = self._model(losses, (vectors, vectors), (biases, biases), variances, update)
        return Fitted(model, update, records)

    def _descend(self, checkpointer: Checkpointer) -> Fitted:
        records, config, ranks = self._records, self._config, self._ranks
        grid = Grid.deal(self._vocabulary.by_frequency, config.blocks, config.seed)
        with load_tiles(records.map, grid, ranks, self._resources, self.plan) as tiles:
            self._check_agreement(records.totals)
            if not tiles.records:
                raise no_records(records.label)
            sums = grid.by_word(tiles.word_sums)
            if records.is_glove:
                check_glove_records(records.label, sums)
            if tiles.descriptor >= 0:
                note(_SPILLED)
            self._identify(checkpointer, {"records": f"{tiles.records} {_digest(sums)}"})
            update, priors = self._priors(sums + grid.by_word(tiles.context_sums))
            start: Start = RandomStart(config.seed, config.tying > 0)
            with ThreadPoolExecutor(threads := tiles.training_threads(self.plan)) as pool:
                trainer = Trainer(
                    config, self._vocabulary, grid, tiles, ranks, pool, threads, priors
                )
                trainer.run(EarlierStart(update, start) if update else start, checkpointer)
        if not (arrays := trainer.gathered()):
            return Fitted(None, update, tiles.records)
        rows = arrays["word.rows"], arrays["context.rows"]
        biases = arrays["word.biases"], arrays["context.biases"]
        model = self._model(trainer.losses, rows, biases, trainer.variances, update)
        return Fitted(model, update, tiles.records)

    def _identify(self, checkpointer: Checkpointer, records: Header) -> None:
        if checkpointer.has_file:  # The digest of a large vocabulary takes a while.
            data = {"vocabulary": self._vocabulary.digest(), **records}
            checkpointer.identify(vars(self._config), data | self._knowledge.identity())

    def _priors(self, sums: Doubles) -> tuple[Update | None, list[Prior]]:
        """`sums` are of each word's records as the word, plus those as the context."""
        update, knowledge = None, self._knowledge
        if knowledge.match:
            counts = tokens_behind(self._records.header, sums)
            update = Update(dataclasses.replace(knowledge.match, new_counts=counts), self._config)
        relations = (
            knowledge.relations if knowledge.relations and knowledge.relations.acts else None
        )
        return update, [prior for prior in (update, relations) if prior]

    def _model(
        self,
        losses: list[float],
        rows: tuple[Floats, Floats],
        biases: tuple[Floats, Floats],
        variances: Floats,
        update: Update | None,
    ) -> WemapModel:
        return WemapModel(
            self._vocabulary,
            {**vars(self._config), "subwords": False},
            losses,
            *rows,
            *biases,
            variances=update.kept_variances(variances) if update else variances,
            counting=self._records.header.options,
            lexicons=self._knowledge.links,
        )

    def _check_agreement(self, value: object) -> None:
        if any(other != value for other in self._ranks.gather(value)):
            raise JetoolsError(
                "the ranks have different records or options. Give them all the same."
            )


def _digest(sums: Doubles) -> str:
    return hashlib.sha256(sums.astype(np.float32).tobytes()).hexdigest()
