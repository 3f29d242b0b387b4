"""Turns the settings and the records' totals into the numbers that the kernel works from."""

import math

import numpy as np

from jetools.runtime.arrays import AnyArray, Doubles
from jetools.wemap.settings import Configuration
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.tiling.tiles import Tiles
from jetools.wemap.training import _workers
from jetools.wemap.training.parameters import (
    ADAGRAD_SUM,
    DAMPING,
    DECAY,
    MARGINAL,
    PRECISION,
    Parameters,
)

# Keeps the product of two marginals within float32 for a word that has no records.
SMALLEST_MARGINAL = 1e-12
# --sample never down-weights a word whose counts sum to less than this. In a small corpus every
# word would otherwise pass for frequent, though it has few counts.
SMALLEST_DAMPED_SUM = 1000
# With fewer records per word than this, --weight-decay is reduced in proportion, as the full
# prior would outweigh the data.
FULL_DECAY_RECORDS = 500


def kernel_objective(config: Configuration) -> dict[str, float]:
    """As je_objective in csrc/wemap/wemap.h. The rate is set for each round."""
    names = ("theta", "x_max", "alpha", "negative", "negative_weight")
    values = {name: getattr(config, name) for name in names}
    return {**values, "rate": 0, "adagrad": config.optimizer == "adagrad"}


def decay_precision(config: Configuration, records: int, words: int) -> float:
    """The precision of the zero-mean prior, over a whole epoch."""
    return float(config.weight_decay * min(1, records / words / FULL_DECAY_RECORDS))


def set_constants(parameters: Parameters, config: Configuration, tiles: Tiles, words: int) -> None:
    """Set each row's state, but for its bias. An epoch's decay is spread over its rounds."""
    decay = decay_precision(config, tiles.records, words)
    for side, sums in (parameters.word, tiles.word_sums), (parameters.context, tiles.context_sums):
        side.states[:, :, [ADAGRAD_SUM, PRECISION]] = 1
        side.states[:, :, DECAY] = decay / len(sums)
        side.set_column(MARGINAL, marginals(config, sums, words))
        side.set_column(DAMPING, dampings(config, sums))


def alias_tables(config: Configuration, grid: Grid, tiles: Tiles) -> AnyArray | None:
    """For each block, the table that draws its unobserved words; None to draw them evenly."""
    if not (config.negative and config.negative_power):
        return None
    chances = tiles.word_sums**config.negative_power * dampings(config, tiles.word_sums)
    tables, sizes = np.zeros(grid.words.shape, np.uint64), grid.sizes()
    for block, table in enumerate(tables):
        heights = chances[block, : sizes[block]] + np.finfo(np.float32).tiny
        _workers.fill_aliases(heights / heights.mean(), table)
    return tables


def marginals(config: Configuration, sums: Doubles, words: int, target: str = "") -> Doubles:
    """Factors m such that the `target`, by default the model's, is log((x + theta) / (m_i m_j)).

    The paper's PMI divides by p_i p_j (total + words^2 theta), so each side takes its own p and
    the square root of the last factor.
    """
    if (target or config.target) == "log":
        return np.ones_like(sums)
    total = float(sums.sum())
    chances = (sums + config.theta) / (total + words * config.theta)
    return np.asarray(
        np.maximum(chances * math.sqrt(total + words**2 * config.theta), SMALLEST_MARGINAL)
    )


def dampings(config: Configuration, sums: Doubles) -> Doubles:
    """The chance that word2vec's subsampling would keep each word, by the formula of its paper."""
    if not config.sample:
        return np.ones_like(sums)
    threshold = max(config.sample * float(sums.sum()), SMALLEST_DAMPED_SUM)
    return np.asarray(np.sqrt(threshold / np.maximum(sums, threshold)))
