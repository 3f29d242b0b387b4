"""The kernel with its tiles and parameters, but without the trainer around it."""

import numpy as np

from jetools.runtime.arrays import row_stride
from jetools.runtime.mpi import Ranks
from jetools.runtime.planner import Plan
from jetools.runtime.resources import Resources
from jetools.runtime.simd import active_build
from jetools.wemap.settings import WemapSettings
from jetools.wemap.tiling.grid import Grid
from jetools.wemap.tiling.tiles import load_tiles
from jetools.wemap.training import _workers
from jetools.wemap.training.objective import alias_tables, kernel_objective, set_constants
from jetools.wemap.training.parameters import BIAS, PRECISION, Parameters
from tests.wemap.synthetic import in_chunks, records_of


class Rig:
    """Starts from random rows, biases and precisions, so that every term of a step counts.

    With `pulls`, each row has a prior of a random mean, and a precision of up to that in a round.
    """

    def __init__(self, counts, blocks, pulls=None, **options):
        self.settings = settings = WemapSettings(**{"optimizer": "adagrad", **options})
        self.grid = grid = Grid.deal(np.arange(len(counts)), blocks, 0)
        with load_tiles(
            in_chunks([records_of(counts)]),
            grid,
            Ranks(),
            Resources(),
            Plan(1, 1 << 30),
        ) as tiles:
            self.tiles = tiles
        self.parameters = Parameters.zeros(grid, tiles.stripes, settings.dim, pulls is not None)
        set_constants(self.parameters, settings.resolved(), tiles, len(counts))
        generator = np.random.default_rng(1)
        for side in (self.parameters.word, self.parameters.context):
            rows = side.rows[:, :, : settings.dim]
            rows[:] = generator.normal(size=rows.shape) / np.sqrt(settings.dim)
            side.set_column(BIAS, generator.normal(size=grid.words.shape))
            side.set_column(PRECISION, generator.uniform(0.5, 2, grid.words.shape))
        self._parts = ["rows", "states"] + ["means", "pulls"] * (pulls is not None)
        for side in (self.parameters.word, self.parameters.context) * (pulls is not None):
            side.write("means", slice(None), generator.normal(size=side.shape("means")) / 4)
            side.write("pulls", slice(None), pulls * generator.uniform(0.1, 1, len(counts)))
        self._worker = _workers.Worker(grid.block_size, row_stride(settings.dim), 0)

    def state(self):
        """Copies in word order, in double precision."""
        views = self.parameters.views(self._parts)
        return {name: view[:].astype(np.float64) for name, view in views.items()}

    def train_round(self, shift, rate):
        return self._sweep(shift, shift, rate).work(self._worker, 0)

    def runs(self, shift, stream=None):
        """What a round trains on, as (context id, word ids, counts)."""
        sweep, ids = self._sweep(shift, shift if stream is None else stream, 0.0), self.grid.words
        return [
            (ids[(stripe + shift) % len(ids), context], ids[stripe, words], counts)
            for stripe in self.tiles.stripes
            for context, words, counts in sweep.pairs(self._worker, stripe, 0)
        ]

    def _sweep(self, shift, stream, rate):
        return _workers.Sweep(
            active_build(),
            kernel_objective(self.settings.resolved()),
            self.tiles,
            self.parameters.word.blocks,
            self.parameters.context.blocks,
            alias_tables(self.settings.resolved(), self.grid, self.tiles),
            self.settings.seed,
            np.array([shift]),
            np.array([stream]),
            np.array([rate]),
            True,
        )
