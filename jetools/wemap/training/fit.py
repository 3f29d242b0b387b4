"""Fits WeMAP's parameters to records by stochastic gradient descent on tiles."""

import dataclasses
import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jetools.checkpoint import Checkpointer
from jetools.cooccur.stream import RecordsHeader, RecordSource, no_records
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Needs, Plan
from jetools.runtime.resources import Resources
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.tiling.consistency import check_glove_records
from jetools.wemap.tiling.grid import FEWEST_BLOCKS, Grid, choose_blocks
from jetools.wemap.tiling.pairing import Pairing, Square, Triangle
from jetools.wemap.tiling.tiles import SMALLEST_BUDGET, load_tiles
from jetools.wemap.training.knowledge import Knowledge
from jetools.wemap.training.parameters import BOTH, side_bytes
from jetools.wemap.training.priors import Prior
from jetools.wemap.training.start import RandomStart, Start
from jetools.wemap.training.trainer import Trainer
from jetools.wemap.training.updating import Update, tokens_behind

# A smaller corpus trains in seconds anyway, and its analogies gain from the square, which draws
# twice as many unobserved pairs. So it gets a triangle only if that is asked for.
TRIANGLE_TOKENS = 1 << 23


@dataclasses.dataclass(frozen=True)
class Fitted:
    """The unfinished `model`, which only the leader has, and the number of `records` behind it."""

    model: WemapModel | None
    update: Update | None
    records: int


def tiling_options(
    header: RecordsHeader, settings: WemapSettings, ranks: Ranks
) -> dict[str, int | bool]:
    """The values of --blocks and --triangle.

    A triangle needs (i, j) and (j, i) to be the same equation, and a stripe for each rank.
    """
    counts, config = header.vocabulary.counts, settings.resolved()
    blocks = settings.blocks or choose_blocks(counts, settings.dim)
    wanted = settings.triangle or (config.triangle and counts.sum() >= TRIANGLE_TOKENS)
    if wanted and config.tying == 1 and header.options.get("symmetric") is True:
        stripes = settings.blocks or max(blocks // 2, FEWEST_BLOCKS)
        odd = 2 * stripes - 1
        if Grid.possible_blocks(len(counts), odd) == odd and ranks.size <= stripes:
            return {"blocks": stripes, "triangle": True}
    blocks = Grid.possible_blocks(len(counts), blocks)
    if ranks.size > blocks:
        raise UsageError(
            f"{ranks.size} ranks cannot share {counted(blocks, 'block')} of words. Start "
            "fewer, or raise --blocks."
        )
    return {"blocks": blocks, "triangle": False}


def training_needs(words: int, config: Configuration, has_priors: bool, ranks: Ranks) -> Needs:
    """What `fit` needs on this rank. The buffers hold its records."""
    stripes, block_size = len(ranks.share(config.blocks)), -(-words // _pairing(config).blocks)
    return Needs(
        "training",
        fixed=2 * side_bytes(stripes, block_size, config.dim, has_priors),
        # A thread may have two temporary copies of a block, and more while it sets priors.
        per_thread=side_bytes(12 if has_priors else 2, block_size, config.dim),
        buffers=SMALLEST_BUDGET,
        # Only one thread at a time works on a stripe.
        most_threads=stripes,
    )


def fit(
    records: RecordSource,
    config: Configuration,
    knowledge: Knowledge,
    plan: Plan,
    resources: Resources,
    ranks: Ranks,
    checkpointer: Checkpointer,
) -> Fitted:
    """Every rank calls this with the same records, and trains on its own stripes of them."""
    vocabulary, pairing = records.header.vocabulary, _pairing(config)
    _check_agreement(ranks, (config, len(vocabulary), knowledge.identity()))
    grid = Grid.deal(vocabulary.by_frequency, pairing.blocks, config.seed)
    with load_tiles(records.map, grid, pairing, ranks, resources, plan) as tiles:
        _check_agreement(ranks, records.totals)
        if not tiles.records:
            raise no_records(records.label)
        sums = grid.by_word(tiles.word_sums)
        if records.is_glove:
            check_glove_records(records.label, sums)
        if tiles.descriptor >= 0:
            note("the records do not all fit in --memory; streaming the rest from disk")
        digest = f"{tiles.records} {hashlib.sha256(sums.astype(np.float32).tobytes()).hexdigest()}"
        data = {"vocabulary": vocabulary.digest(), "records": digest, **knowledge.identity()}
        checkpointer.identify(vars(config), data)

        start: Start = RandomStart(config.seed, config.tying > 0)
        update = None
        if knowledge.match:
            counts = tokens_behind(records.header, sums + grid.by_word(tiles.context_sums))
            match = dataclasses.replace(knowledge.match, new_counts=counts)
            start = update = Update(match, config, start)
        priors: list[Prior] = [prior for prior in (update, knowledge.relations) if prior]
        with ThreadPoolExecutor(threads := tiles.training_threads(plan)) as pool:
            trainer = Trainer(config, vocabulary, grid, tiles, ranks, pool, threads, priors)
            trainer.run(start, checkpointer)
    if not (arrays := trainer.gathered()):
        return Fitted(None, update, tiles.records)
    sides = (BOTH, BOTH) if config.triangle else ("word", "context")
    model = WemapModel(
        vocabulary,
        {**vars(config), "subwords": False},
        trainer.losses,
        word_rows=arrays[f"{sides[0]}.rows"],
        context_rows=arrays[f"{sides[1]}.rows"],
        word_biases=arrays[f"{sides[0]}.biases"],
        context_biases=arrays[f"{sides[1]}.biases"],
        variances=update.kept_variances(trainer.variances) if update else trainer.variances,
        counting=records.header.options,
        lexicons=knowledge.links,
    )
    return Fitted(model, update, tiles.records)


def _pairing(config: Configuration) -> Pairing:
    return Triangle(2 * config.blocks - 1) if config.triangle else Square(config.blocks)


def _check_agreement(ranks: Ranks, value: object) -> None:
    if any(other != value for other in ranks.gather(value)):
        raise JetoolsError("the ranks have different records or options. Give them all the same.")
