"""The values that the vectors have before the first epoch."""

import dataclasses
import math
from typing import Protocol

import numpy as np

from jetools.wemap.training.parameters import BIAS, DECAY, Parameters
from jetools.wemap.training.updating import Update


class Start(Protocol):
    """Sets the starting state, unless training resumes from a checkpoint."""

    def fill(self, parameters: Parameters, block: int) -> None:
        """Write one block's rows on both sides, and its biases if they are not to be zero.

        `parameters.grid.block_words(block)` has the rows' word ids. Blocks are filled on any
        thread and rank, so the values must depend on nothing but the block.
        """


@dataclasses.dataclass(frozen=True)
class RandomStart:
    """Uniform values within 0.5/dim of zero, as in GloVe.

    If the sides are `tied`, both get the same values, within 1/sqrt(dim) of zero. That gives the
    vectors the same expected length at any dimension.
    """

    seed: int
    tied: bool

    def fill(self, parameters: Parameters, block: int) -> None:
        random = np.random.default_rng([self.seed, block])
        for number, side in enumerate(parameters.sides.values()):
            rows = side.block_rows(block)
            if number and self.tied:
                rows[:] = parameters.word.block_rows(block)
                continue
            rows[:] = random.random(rows.shape, np.float32) - 0.5
            rows *= 2 / math.sqrt(rows.shape[1]) if self.tied else 1 / rows.shape[1]


@dataclasses.dataclass(frozen=True)
class EarlierStart:
    """The rows of the earlier model of an `update`, and the `fallback`'s for other words."""

    update: Update
    fallback: Start

    def fill(self, parameters: Parameters, block: int) -> None:
        self.fallback.fill(parameters, block)
        ids = parameters.grid.block_words(block)
        for name, side in parameters.sides.items():
            states = side.block_states(block)
            self.update.start(ids, name, side.block_rows(block), states[:, BIAS])
            states[:, DECAY] *= self.update.decay_shares(ids)
