"""One run of train-wemap: plans the memory, tiles the records, trains, and finishes the model."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from jetools.cooccur.stream import RecordReader, no_records
from jetools.formats.container import ArraySources
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, is_local_file, is_remote
from jetools.runtime.io.outputs import Output
from jetools.runtime.memory import format_size
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, plan_memory, threads_that_fit
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.wemap.finishing.steps import finish, finishing_needs
from jetools.wemap.model import write_model
from jetools.wemap.settings import WemapSettings
from jetools.wemap.tiling.consistency import check_glove_records
from jetools.wemap.tiling.grid import Grid, choose_blocks
from jetools.wemap.tiling.tiles import SMALLEST_BUDGET, SORTING_SHARE, load_tiles
from jetools.wemap.training.parameters import side_bytes
from jetools.wemap.training.start import RandomStart, Start
from jetools.wemap.training.trainer import Trainer

# Bytes per word for the tables by word, and for the vocabulary while it is written.
_WORD_BYTES = 200
# For the pieces of a model or a checkpoint that are being read or written.
_FILE_BYTES = 8 << 20


def check_locations(ranks: Ranks, records: Location, output: Location) -> None:
    if ranks.size > 1 and not (is_local_file(records) or is_remote(records)):
        raise UsageError("with --mpi, every rank reads the records. Name a file, not a pipe.")
    if ranks.size > 1 and output == "-":
        raise UsageError("with --mpi, standard output belongs to the launcher. Use -o FILE.")


def train(
    reader: RecordReader,
    output: Output | None,
    settings: WemapSettings,
    resources: Resources,
    checkpointing: Checkpointing,
    ranks: Ranks,
    start: Start | None = None,
) -> str:
    """Returns a summary, to be shown once the output is complete. Only the leader has an `output`.

    Without a `start`, the vectors begin at random.
    """
    vocabulary, shard = reader.header.vocabulary, reader.header.shard
    if not len(vocabulary):
        raise no_records(reader.label)
    if shard is not None and shard[1] > 1:
        warn(f"{reader.label} has one shard's records; `jetools merge` sums all the shards")
    _check_agreement(ranks, (settings, len(vocabulary), checkpointing.path is None))
    blocks = settings.blocks or choose_blocks(vocabulary.counts, settings.dim)
    grid = Grid.deal(vocabulary.by_frequency, blocks, settings.seed)
    if ranks.size > grid.blocks:
        raise UsageError(
            f"{ranks.size} ranks cannot share {counted(grid.blocks, 'block')} of words. Start "
            "fewer, or raise --blocks."
        )
    finishing = finishing_needs(vocabulary, settings)
    plan = plan_memory(resources, _needs(len(vocabulary), grid, ranks, settings, finishing))

    with contextlib.ExitStack() as stack:
        with Progress("reading", reader.expected, "records") as progress:
            chunks = progress.over(reader.chunks())
            tiles = stack.enter_context(load_tiles(chunks, grid, ranks, resources, plan))
        _check_agreement(ranks, reader.totals)
        if not tiles.records:
            raise no_records(reader.label)
        if reader.is_glove:
            check_glove_records(reader.label, grid.by_word(tiles.word_sums))
        if tiles.descriptor >= 0:
            note("the records do not all fit in --memory; streaming the rest from disk")

        threads = tiles.training_threads(plan)
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        trainer = Trainer(settings, vocabulary, grid, tiles, ranks, pool, threads)
        trainer.run(start or RandomStart(settings.seed, settings.recipe().tying > 0), checkpointing)
        if ranks.size > 1:
            sent = sum(ranks.gather(ranks.bytes_sent))
            note(f"{ranks.size} ranks exchanged {format_size(sent)} in all")

        def save(arrays: ArraySources) -> None:
            assert output is not None
            write_model(output, vocabulary, trainer.options(), trainer.losses, arrays)

        # Further threads fit the subwords in the memory that sorting has freed.
        spare = int(plan.buffers * SORTING_SHARE)
        solvers = threads_that_fit(spare, finishing.per_thread, plan.threads)
        finish(trainer, settings, save, threads=solvers)
    return (
        f"trained {counted(len(vocabulary), 'word')} on {counted(tiles.records, 'record')} for "
        f"{counted(len(trainer.losses), 'epoch')}; last loss {trainer.losses[-1]:.4f}"
    )


def _needs(
    words: int, grid: Grid, ranks: Ranks, settings: WemapSettings, finishing: Needs
) -> Needs:
    """Of this rank. The buffers hold its records."""
    blocks, slots = len(ranks.share(grid.blocks)), grid.words.size
    rows = 2 * side_bytes(blocks, grid.block_size, settings.dim)
    return Needs(
        f"a model of {counted(words, 'word')} and --dim {settings.dim}",
        fixed=rows + finishing.fixed + finishing.per_thread + _WORD_BYTES * slots + _FILE_BYTES,
        # A thread may have two temporary copies of a block.
        per_thread=side_bytes(2, grid.block_size, settings.dim),
        buffers=SMALLEST_BUDGET,
        # Only one thread at a time works on a block of words.
        most_threads=blocks,
    )


def _check_agreement(ranks: Ranks, value: object) -> None:
    if any(other != value for other in ranks.gather(value)):
        raise JetoolsError("the ranks have different records or options. Give them all the same.")
