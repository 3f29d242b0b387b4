"""Records to a WeMAP model."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from jetools.cooccur.stream import open_records
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, is_local_file, is_remote
from jetools.runtime.io.outputs import open_output
from jetools.runtime.memory import format_size
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.mpi import Ranks, joined_ranks
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.runtime.simd import active_build
from jetools.wemap.settings import WemapSettings
from jetools.wemap.tiling.consistency import check_glove_records
from jetools.wemap.tiling.grid import Grid, choose_blocks
from jetools.wemap.tiling.tiles import SMALLEST_BUDGET, load_tiles
from jetools.wemap.training.trainer import Trainer, memory_needed, thread_bytes


def train_wemap(
    records: Location,
    output: Location,
    *,
    vocab: Location | None = None,
    tokenizer: str | None = None,
    settings: WemapSettings | None = None,
    resources: Resources | None = None,
    checkpointing: Checkpointing | None = None,
    mpi: bool = False,
) -> None:
    """Train on records in any order. `vocab` and `tokenizer` are for GloVe's records.

    With `mpi`, every rank makes this call, and a failure on any rank aborts them all.
    """
    settings, checkpointing = settings or WemapSettings(), checkpointing or Checkpointing()
    resources = (resources or Resources()).beside(output)
    active_build()
    with joined_ranks(mpi) as team, contextlib.ExitStack() as stack:
        _check_ranks(team, records, output)
        stream = None
        if team.leads:
            checkpointing.check(output, [records, vocab])
            stream = stack.enter_context(open_output(output, [records, vocab]))
        given = None if vocab is None else load_vocabulary(vocab, tokenizer, resources)
        reader = stack.enter_context(open_records(records, given, resources))
        vocabulary = reader.header.vocabulary
        no_records = JetoolsError(f"{reader.label}: it holds no records. Count them again.")
        if not len(vocabulary):
            raise no_records
        if reader.header.shard is not None and reader.header.shard[1] > 1:
            warn(f"{reader.label} has one shard's records; `jetools merge` sums all the shards")

        _check_agreement(team, (settings, len(vocabulary), checkpointing.path is None))
        blocks = settings.blocks or choose_blocks(vocabulary.counts, settings.dim)
        grid = Grid.deal(len(vocabulary), blocks, settings.seed)
        threads = _useful_threads(grid, team, resources)
        needed = memory_needed(grid, len(team.share(grid.blocks)), settings)
        model = f"a model of {counted(len(vocabulary), 'word')} and --dim {settings.dim}"
        spare = resources.spare_memory(needed + SMALLEST_BUDGET, model)
        per_thread = thread_bytes(grid, settings)
        # Threads get at most half of what is spare, and the records the rest.
        threads = min(threads, 1 + spare // (2 * per_thread))
        budget = SMALLEST_BUDGET + spare - (threads - 1) * per_thread
        with Progress("reading", reader.expected, "records") as progress:
            chunks = progress.over(reader.chunks())
            tiles = stack.enter_context(load_tiles(chunks, grid, team, resources, budget))
        _check_agreement(team, reader.totals)
        if not tiles.records:
            raise no_records
        if reader.is_glove:
            check_glove_records(reader.label, grid.by_word(tiles.word_sums))
        if tiles.descriptor >= 0:
            note("the records do not all fit in --memory; streaming the rest from disk")

        threads = min(threads, tiles.most_readers(budget))
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        trainer = Trainer(settings, vocabulary, grid, tiles, team, pool, threads)
        trainer.run(checkpointing)
        if team.size > 1:
            sent = sum(team.gather(team.bytes_sent))
            note(f"{team.size} ranks exchanged {format_size(sent)} in all")
        trainer.write(stream)
        stack.close()
        note(
            f"trained {counted(len(vocabulary), 'word')} on {counted(tiles.records, 'record')} for "
            f"{counted(len(trainer.losses), 'epoch')}; last loss {trainer.losses[-1]:.4f}"
        )


def _check_ranks(team: Ranks, records: Location, output: Location) -> None:
    if team.size > 1 and not (is_local_file(records) or is_remote(records)):
        raise UsageError("with --mpi, every rank reads the records. Name a file, not a pipe.")
    if team.size > 1 and output == "-":
        raise UsageError("with --mpi, standard output belongs to the launcher. Use -o FILE.")


def _check_agreement(team: Ranks, value: object) -> None:
    if any(other != value for other in team.gather(value)):
        raise JetoolsError("the ranks have different records or options. Give them all the same.")


def _useful_threads(grid: Grid, team: Ranks, resources: Resources) -> int:
    """A block of words is in one thread's hands at a time."""
    if team.size > grid.blocks:
        raise UsageError(
            f"{team.size} ranks cannot share {counted(grid.blocks, 'block')} of words. Start "
            "fewer, or raise --blocks."
        )
    return min(resources.threads, len(team.share(grid.blocks)))
