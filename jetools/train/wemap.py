"""One run of train-wemap: plans the memory, tiles the records, trains, and finishes the model."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from jetools.checkpoint import recorded_identity
from jetools.cooccur.stream import RecordsHeader, RecordSource, no_records
from jetools.formats.container import ArraySources
from jetools.runtime.errors import JetoolsError, Stopped, UsageError
from jetools.runtime.io.locations import Location, is_local_file, is_remote
from jetools.runtime.io.outputs import Output
from jetools.runtime.memory import format_size
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, plan_or_leave_out, threads_that_fit
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.wemap.finishing.steps import finish, finishing_needs
from jetools.wemap.model import write_model
from jetools.wemap.settings import WemapSettings
from jetools.wemap.tiling.consistency import check_glove_records
from jetools.wemap.tiling.grid import FEWEST_BLOCKS, Grid, choose_blocks
from jetools.wemap.tiling.pairing import Pairing, Square, Triangle
from jetools.wemap.tiling.tiles import SMALLEST_BUDGET, SORTING_SHARE, load_tiles
from jetools.wemap.training.knowledge import Knowledge
from jetools.wemap.training.parameters import side_bytes
from jetools.wemap.training.priors import Prior
from jetools.wemap.training.start import RandomStart, Start
from jetools.wemap.training.trainer import Trainer
from jetools.wemap.training.updating import Update, tokens_behind

# Bytes per word for the tables by word, and for the vocabulary while it is written.
_WORD_BYTES = 200
# For the pieces of a model or a checkpoint that are being read or written.
_FILE_BYTES = 8 << 20
# A smaller corpus trains in seconds anyway, and its analogies gain from the square, which draws
# twice as many unobserved pairs. So it gets a triangle only if that is asked for.
TRIANGLE_TOKENS = 1 << 23


@dataclasses.dataclass(frozen=True)
class Outcome:
    """To act on once the output is complete: a `summary` to show, and a checkpoint to remove.

    That is a `spare_checkpoint`: one saved only so that a stop while finishing would lose nothing.
    """

    summary: str
    spare_checkpoint: bool


def following_records(
    settings: WemapSettings, header: RecordsHeader, checkpointing: Checkpointing
) -> WemapSettings:
    """Tied sides would fit (i, j) and (j, i) alike, so asymmetric counts are trained untied."""
    asymmetric = header.options.get("symmetric") is False
    if not (asymmetric and settings.tying is None and settings.recipe().tying):
        return settings
    # Earlier releases tied them all the same, and a checkpoint goes on as it began.
    if recorded_identity(checkpointing).get("--tying") == settings.recipe().tying:
        return settings
    note("the records are asymmetric, so the two sides are not tied (--tying 0)")
    return dataclasses.replace(settings, tying=0.0)


def check_locations(
    ranks: Ranks, data: list[Location], output: Location, lists: list[Location | None]
) -> None:
    """`data` has the records, or the files of the corpus."""
    if any(name == "-" for name in lists) and (ranks.size > 1 or [*data, *lists].count("-") > 1):
        raise UsageError("standard input can be read only once. Name the lexicon's file.")
    if ranks.size > 1 and not all(is_local_file(name) or is_remote(name) for name in data):
        raise UsageError("with --mpi, every rank reads the records. Name a file, not a pipe.")
    if ranks.size > 1 and output == "-":
        raise UsageError("with --mpi, standard output belongs to the launcher. Use -o FILE.")


def train(
    reader: RecordSource,
    output: Output | None,
    settings: WemapSettings,
    resources: Resources,
    checkpointing: Checkpointing,
    ranks: Ranks,
    start: Start | None = None,
    knowledge: Knowledge | None = None,
    reserved: int = 0,
) -> Outcome:
    """Only the leader has an `output`. Without a `start`, new words' vectors begin at random.

    `reserved` bytes of --memory are left to the `reader`.
    """
    knowledge = knowledge or Knowledge()
    start = start or RandomStart(settings.seed, settings.recipe().tying > 0)
    vocabulary, shard = reader.header.vocabulary, reader.header.shard
    if not len(vocabulary):
        raise no_records(reader.label)
    if shard is not None and shard[1] > 1:
        warn(f"{reader.label} has one shard's records; `jetools merge` sums all the shards")
    _check_agreement(
        ranks, (settings, len(vocabulary), checkpointing.path is None, knowledge.identity())
    )
    grid, pairing = _lay_out(reader.header, settings, ranks)
    if ranks.size > pairing.stripes:
        raise UsageError(
            f"{ranks.size} ranks cannot share {counted(grid.blocks, 'block')} of words. Start "
            "fewer, or raise --blocks."
        )

    def needs(to_finish: Needs) -> Needs:
        found = _needs(len(vocabulary), grid, pairing, ranks, settings, to_finish, knowledge)
        return dataclasses.replace(found, fixed=found.fixed + reserved)

    # Updates and lexicons work together with the subwords, so they never go without.
    optional = settings.subwords is None and not knowledge
    lean = dataclasses.replace(settings, subwords=False) if optional else settings
    finishing, to_finish = settings, finishing_needs(vocabulary, settings)
    plan = plan_or_leave_out(
        resources, needs(to_finish), "subwords", lambda: needs(finishing_needs(vocabulary, lean))
    )
    if any(ranks.gather(plan.lean)):
        finishing, to_finish = lean, finishing_needs(vocabulary, lean)

    with contextlib.ExitStack() as stack:
        tiles = stack.enter_context(load_tiles(reader.map, grid, pairing, ranks, resources, plan))
        _check_agreement(ranks, reader.totals)
        if not tiles.records:
            raise no_records(reader.label)
        if reader.is_glove:
            check_glove_records(reader.label, grid.by_word(tiles.word_sums))
        if tiles.descriptor >= 0:
            note("the records do not all fit in --memory; streaming the rest from disk")

        threads = tiles.training_threads(plan)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        update = None
        if knowledge.match:
            sums = grid.by_word(tiles.word_sums + tiles.context_sums)
            match = dataclasses.replace(
                knowledge.match, new_counts=tokens_behind(reader.header, sums)
            )
            start = update = Update(match, settings, start)
        priors: list[Prior] = [prior for prior in (update, knowledge.relations) if prior]
        trainer = Trainer(settings, vocabulary, grid, tiles, ranks, pool, threads, priors)
        trainer.run(start, checkpointing, knowledge.identity())
        if ranks.size > 1:
            sent = sum(ranks.gather(ranks.bytes_sent))
            note(f"{ranks.size} ranks exchanged {format_size(sent)} in all")

        def save(arrays: ArraySources) -> None:
            assert output is not None
            extras = {"counting": reader.header.options}
            if knowledge.relations:
                extras["lexicon"] = knowledge.relations.digests()
            if update:
                arrays, extras["origin"] = update.completed(arrays)
            options = {**trainer.options(), "subwords": finishing.recipe().subwords}
            write_model(output, vocabulary, options, trainer.losses, arrays, extras)

        # Further threads fit the subwords in the memory that sorting has freed.
        spare = int(plan.buffers * SORTING_SHARE)
        solvers = threads_that_fit(spare, to_finish.per_thread, plan.threads)
        whitening, evidence = (update.whitening, update.evidence) if update else (None, None)
        with _resumable(checkpointing):
            last_step = knowledge.relations.settle if knowledge.relations else None
            finish(trainer, finishing, save, whitening, evidence, solvers, last_step)
    summary = (
        f"trained {counted(len(vocabulary), 'word')} on {counted(tiles.records, 'record')} for "
        f"{counted(len(trainer.losses), 'epoch')}; last loss {trainer.losses[-1]:.4f}"
    )
    return Outcome(summary, trainer.spare_checkpoint)


def _lay_out(header: RecordsHeader, settings: WemapSettings, ranks: Ranks) -> tuple[Grid, Pairing]:
    """A triangle, if (i, j) and (j, i) are the same equation and it has a stripe for each rank."""
    vocabulary, recipe = header.vocabulary, settings.recipe()
    blocks = settings.blocks or choose_blocks(vocabulary.counts, settings.dim)
    wanted = settings.triangle or (recipe.triangle and vocabulary.counts.sum() >= TRIANGLE_TOKENS)
    if wanted and recipe.tying == 1 and header.options.get("symmetric") is True:
        stripes = settings.blocks or max(blocks // 2, FEWEST_BLOCKS)
        grid = Grid.deal(vocabulary.by_frequency, 2 * stripes - 1, settings.seed)
        if grid.blocks == 2 * stripes - 1 and ranks.size <= stripes:
            return grid, Triangle(grid.blocks)
    grid = Grid.deal(vocabulary.by_frequency, blocks, settings.seed)
    return grid, Square(grid.blocks)


@contextlib.contextmanager
def _resumable(checkpointing: Checkpointing) -> Iterator[None]:
    """Adds the remedy to a stop that comes after the last state was saved."""
    try:
        yield
    except Stopped as stop:
        if checkpointing.path is None or not os.path.exists(checkpointing.path):
            raise
        raise Stopped(stop.exit_status - 128, "go on with --resume") from None


def _needs(
    words: int,
    grid: Grid,
    pairing: Pairing,
    ranks: Ranks,
    settings: WemapSettings,
    finishing: Needs,
    knowledge: Knowledge,
) -> Needs:
    """Of this rank. The buffers hold its records."""
    stripes, slots = len(ranks.share(pairing.stripes)), grid.words.size
    rows = 2 * side_bytes(stripes, grid.block_size, settings.dim, bool(knowledge))
    rows += knowledge.memory_bytes(words, settings.dim)
    return Needs(
        f"a model of {counted(words, 'word')} and --dim {settings.dim}",
        fixed=rows + finishing.fixed + finishing.per_thread + _WORD_BYTES * slots + _FILE_BYTES,
        # A thread may have two temporary copies of a block, and more while it sets priors.
        per_thread=side_bytes(12 if knowledge else 2, grid.block_size, settings.dim),
        buffers=SMALLEST_BUDGET,
        # Only one thread at a time works on a stripe.
        most_threads=stripes,
    )


def _check_agreement(ranks: Ranks, value: object) -> None:
    if any(other != value for other in ranks.gather(value)):
        raise JetoolsError("the ranks have different records or options. Give them all the same.")
