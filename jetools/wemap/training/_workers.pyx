# distutils: sources = csrc/wemap/kernels.c
"""The workers: each takes tiles from the wavefront and trains on them, without the GIL."""

import os

import numpy as np

from jetools.runtime.arrays import paged_zeros

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t, uintptr_t
from posix.time cimport nanosleep, timespec

cdef extern from "read_at.h" nogil:
    int je_read_at(int descriptor, void *buffer, int64_t size, int64_t offset)

cdef extern from "random.h" nogil:
    uint64_t je_random_stream(uint64_t seed, uint64_t stream)

cdef extern from "alias.h" nogil:
    ctypedef struct je_alias_cell:
        pass
    void je_fill_aliases(double *heights, uint32_t size, je_alias_cell *cells)

cdef extern from "wemap/wavefront.h" nogil:
    enum: JE_STAGE_STRIDE, JE_ALL_TAKEN, JE_NONE_READY
    int je_take_tile(int32_t *stages, int stripes, int rounds, int start, bint ordered, int *round)
    void je_finish_tile(int32_t *stages, int stripe, int round)

cdef extern from "wemap/wemap.h" nogil:
    enum: JE_WEMAP_BATCH
    ctypedef struct je_pair:
        uint16_t context
    ctypedef struct je_state:
        pass
    ctypedef struct je_objective:
        float theta, x_max, alpha, negative, negative_weight, rate
        int adagrad
    ctypedef struct je_block:
        float *rows
        je_state *states
        uint32_t size
        const float *means
        const float *pulls
    ctypedef struct je_tile:
        const je_pair *pairs
        size_t count, stride
        je_block words, contexts
        const je_alias_cell *aliases
        uint64_t random
    ctypedef struct je_workspace:
        uint32_t *marks
        uint32_t *drawn
        uint32_t *words
        float *counts
        float *row
        uint64_t *bits
    ctypedef struct je_loss:
        double loss, weight
    ctypedef struct je_wemap_kernels:
        je_loss (*train_tile)(
            const je_objective *, const je_tile *, const je_workspace *) noexcept nogil
    const je_wemap_kernels *je_wemap_for(int build)


cdef extern from "wemap/pairs.h" nogil:
    uint32_t je_choose_pairs(const je_tile *, float, const je_workspace *, size_t *, uint64_t *)


cdef class Worker:
    """One thread's scratch memory, with room to read a tile of `pairs` from disk."""

    cdef je_workspace space
    cdef uint32_t[:, ::1] lists
    cdef float[::1] row
    cdef uint64_t[::1] bits, buffer

    def __init__(self, block_size, stride, pairs):
        self.lists = paged_zeros((4, 2 * block_size + JE_WEMAP_BATCH), np.uint32)
        self.row = paged_zeros(stride, np.float32)
        self.bits = paged_zeros(block_size + JE_WEMAP_BATCH, np.uint64)
        self.buffer = paged_zeros(pairs + 1, np.uint64)
        self.space = je_workspace(&self.lists[0, 0], &self.lists[1, 0], &self.lists[2, 0],
                                  <float *>&self.lists[3, 0], &self.row[0], &self.bits[0])


cdef class RowBlocks:
    """One side of the model. `places[block]` is the block's index in the arrays.

    `means` and `pulls` are None if the rows have no informed prior.
    """

    cdef float[:, :, ::1] rows, states, means
    cdef float[:, ::1] pulls
    cdef bint has_prior
    cdef const int64_t[::1] places, sizes

    def __init__(self, rows, states, places, sizes, means, pulls):
        self.means, self.pulls, self.has_prior = means, pulls, means is not None
        self.rows, self.states, self.places, self.sizes = rows, states, places, sizes

    cdef je_block block(self, int64_t number) noexcept nogil:
        cdef int64_t place = self.places[number]
        cdef je_block block = je_block(
            &self.rows[place, 0, 0], <je_state *>&self.states[place, 0, 0], self.sizes[number],
            NULL, NULL)
        if self.has_prior:
            block.means, block.pulls = &self.means[place, 0, 0], &self.pulls[place, 0]
        return block


cdef class Sweep:
    """Some rounds of training (csrc/wemap/wavefront.h), for any number of threads to `work` on.

    For each round, `shifts` says how far a stripe's block of contexts is past its block of words,
    `streams` has the number of its random stream under `seed`, and `rates` its learning rate.
    """

    cdef const je_wemap_kernels *kernels
    cdef je_objective objective
    cdef RowBlocks words, contexts
    cdef const uint64_t[:, ::1] aliases
    cdef const int64_t[:, ::1] sizes, starts
    cdef const uint64_t[::1] addresses
    cdef const int64_t[::1] shifts, streams
    cdef const double[::1] rates
    cdef int32_t[::1] stages
    cdef uint64_t seed
    cdef int first, descriptor
    cdef bint ordered, by_frequency
    cdef object tiles

    def __init__(self, int build, objective, tiles, RowBlocks words, RowBlocks contexts, aliases,
                 seed, shifts, streams, rates, bint ordered):
        self.kernels, self.objective = je_wemap_for(build), objective
        self.tiles, self.first, self.descriptor = tiles, tiles.stripes.start, tiles.descriptor
        self.sizes, self.starts = tiles.sizes, tiles.starts
        self.addresses = tiles.addresses
        self.words, self.contexts, self.ordered = words, contexts, ordered
        self.aliases, self.by_frequency = aliases, aliases is not None
        self.seed, self.streams, self.rates = seed, streams, rates
        self.shifts = shifts
        self.stages = np.zeros(self.sizes.shape[0] * JE_STAGE_STRIDE, np.int32)

    def work(self, Worker worker, int stripe):
        """Train until no tile is left, starting at `stripe`. Returns (loss, weight)."""
        cdef je_loss total = je_loss(0, 0), loss
        cdef je_objective objective = self.objective
        cdef je_tile tile
        cdef timespec nap = timespec(0, 20_000)
        cdef int stripes = self.sizes.shape[0], rounds = self.rates.shape[0]
        cdef int taken, round = 0, failure = 0
        cdef int32_t *stages = &self.stages[0]
        with nogil:
            while True:
                taken = je_take_tile(stages, stripes, rounds, stripe, True, &round)
                if taken == JE_NONE_READY and not self.ordered:
                    taken = je_take_tile(stages, stripes, rounds, stripe, False, &round)
                if taken == JE_ALL_TAKEN:
                    break
                if taken == JE_NONE_READY:
                    nanosleep(&nap, NULL)
                    continue
                stripe = taken
                # After a failed read, tiles are still marked as done, or others would wait on them.
                failure = failure or self.fetch(stripe, round, &worker.buffer[0], &tile)
                if not failure:
                    objective.rate = self.rates[round]
                    loss = self.kernels.train_tile(&objective, &tile, &worker.space)
                    total.loss += loss.loss
                    total.weight += loss.weight
                je_finish_tile(stages, stripe, round)
        if failure:
            raise OSError(failure, os.strerror(failure))
        return total.loss, total.weight

    def pairs(self, Worker worker, int stripe, int round):
        """What `work` trains a tile on, in order, as (context's row, words' rows, counts).

        It lets a reference implementation follow the kernel's random draws.
        """
        cdef je_tile tile
        cdef size_t cursor = 0
        if failure := self.fetch(stripe, round, &worker.buffer[0], &tile):
            raise OSError(failure, os.strerror(failure))
        lists, runs = np.asarray(worker.lists), []
        lists[0] = 0
        while cursor < tile.count:
            context = tile.pairs[cursor].context
            size = je_choose_pairs(
                &tile, self.objective.negative, &worker.space, &cursor, &tile.random)
            runs.append((context, lists[2, :size].copy(), lists[3, :size].view("f4").copy()))
        return runs

    cdef int fetch(self, int stripe, int round, uint64_t *buffer, je_tile *tile) noexcept nogil:
        """Returns errno if the tile is on disk and cannot be read."""
        cdef int64_t block = self.first + stripe
        cdef int64_t column = (block + self.shifts[round]) % self.sizes.shape[1]
        cdef int64_t start = self.starts[stripe, column]
        tile.count, tile.stride = self.sizes[stripe, column], self.words.rows.shape[2]
        tile.words, tile.contexts = self.words.block(block), self.contexts.block(column)
        tile.aliases = <je_alias_cell *>&self.aliases[block, 0] if self.by_frequency else NULL
        tile.random = je_random_stream(
            je_random_stream(self.seed, self.streams[round]), self.first + stripe)
        if self.addresses[stripe]:
            tile.pairs = <je_pair *><uintptr_t>self.addresses[stripe] + start
            return 0
        tile.pairs = <je_pair *>buffer
        return je_read_at(
            self.descriptor, buffer, tile.count * sizeof(je_pair), start * sizeof(je_pair))


def fill_aliases(double[::1] heights, uint64_t[::1] cells):
    je_fill_aliases(&heights[0], heights.shape[0], <je_alias_cell *>&cells[0])
