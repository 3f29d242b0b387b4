# distutils: sources = csrc/wemap/als_kernels.c
"""Solves and publishes ranges of rows (csrc/wemap/als.h), without the GIL."""

import os

from libc.stdint cimport int16_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free

cdef extern from "read_at.h" nogil:
    int je_read_at(int descriptor, void *buffer, int64_t size, int64_t offset)

cdef extern from "wemap/als.h" nogil:
    enum: JE_ALS_GROUP, JE_ALS_READ_AHEAD
    ctypedef struct je_word:
        pass
    ctypedef struct je_als_problem:
        size_t dim, stride, table_bytes
        const uint8_t *table
        const float *vectors
        const float *means
        const float *gram
        const float *centre
        const float *spread
        const je_word *words
        uint32_t known, blocks
        int count_bits
        float theta, floor, x_max, alpha, unobserved, decay_share, overlap, relaxation, longest_step
    ctypedef struct je_als_workspace:
        float *dense
        float *pairs
        int16_t *integers
    ctypedef struct je_als_kernels:
        void (*begin_group)(
            const je_als_problem *, je_als_workspace *, size_t, size_t, size_t) noexcept nogil
        void (*find_direction)(const je_als_problem *, je_als_workspace *, size_t, size_t,
                               const uint32_t *, size_t) noexcept nogil
        void (*end_group)(const je_als_problem *, je_als_workspace *, size_t, size_t, size_t,
                          float *) noexcept nogil
        void (*publish)(
            const float *, const je_word *, size_t, size_t, uint8_t *, float *) noexcept nogil
    const je_als_kernels *je_als_for(int build)


def publish(int build, const float[:, ::1] vectors, const float[:, ::1] words,
            uint8_t[:, ::1] table, size_t first, size_t step, float[:, ::1] factors):
    """Writes the table's rows `first`, `first + step` and so on, one for each row of `factors`."""
    cdef const je_als_kernels *kernels = je_als_for(build)
    cdef size_t n, word
    with nogil:
        for n in range(<size_t>factors.shape[0]):
            word = first + n * step
            kernels.publish(&vectors[word, 0], <const je_word *>&words[word, 0], vectors.shape[1],
                            table.shape[1], &table[word, 0], &factors[n, 0])


cdef class Step:
    """What the rows of one step have in common. Any number of threads may `solve` at once.

    `records` is a `CompactRows`. The other arguments are the fields of je_als_problem, with the
    rest in `numbers`.
    """

    cdef const je_als_kernels *kernels
    cdef je_als_problem problem
    cdef const uint64_t[::1] addresses
    cdef const int64_t[::1] lengths
    cdef const uint8_t[::1] is_spilled
    cdef int descriptor
    cdef object owners

    def __init__(self, int build, records, const uint8_t[:, ::1] table, const float[:, ::1] vectors,
                 const float[:, ::1] words, const float[:, ::1] means, const float[:, ::1] gram,
                 const float[::1] centre, const float[::1] spread, uint32_t known, numbers):
        self.kernels, self.descriptor = je_als_for(build), records.descriptor
        self.addresses, self.lengths = records.addresses, records.lengths
        self.is_spilled = records.is_spilled
        self.owners = records, table, vectors, words, means, gram, centre, spread
        self.problem = je_als_problem(
            vectors.shape[1], gram.shape[1], table.shape[1], &table[0, 0], &vectors[0, 0],
            NULL, &gram[0, 0], &centre[0], &spread[0],
            <const je_word *>&words[0, 0], known, numbers["blocks"], records.count_bits,
            numbers["theta"], numbers["floor"], numbers["x_max"], numbers["alpha"],
            numbers["unobserved"], numbers["decay_share"], numbers["overlap"],
            numbers["relaxation"], numbers["longest_step"])
        if means is not None:
            self.problem.means = &means[0, 0]

    def solve(self, size_t first, size_t step, float[:, ::1] solved):
        """Fills `solved` for the words `first`, `first + step` and so on."""
        cdef size_t n, room = 0, count = solved.shape[0], row_bytes = self.problem.table_bytes
        cdef size_t dense_bytes = (4 * JE_ALS_GROUP + 2) * row_bytes * sizeof(float)
        cdef size_t integer_bytes = 2 * JE_ALS_GROUP * row_bytes * sizeof(int16_t)
        cdef je_als_workspace space
        cdef int failure = 0
        cdef char *memory
        cdef char *aligned
        with nogil:
            for n in range(count):
                room = max(room, <size_t>self.lengths[first + n * step])
            room += JE_ALS_READ_AHEAD
            memory = <char *>calloc(64 + dense_bytes + integer_bytes + 12 * room, 1)
            if memory:
                aligned = memory + -<uintptr_t>memory % 64
                space.dense, space.integers = <float *>aligned, <int16_t *>(aligned + dense_bytes)
                space.pairs = <float *>(aligned + dense_bytes + integer_bytes)
                n = 0
                while n < count and not failure:
                    failure = self.solve_group(
                        &space, first + n * step, step, min(count - n, <size_t>JE_ALS_GROUP),
                        <uint32_t *>(space.pairs + 2 * room), &solved[n, 0])
                    n += JE_ALS_GROUP
        if not memory:
            raise MemoryError
        free(memory)
        if failure:
            raise OSError(failure, os.strerror(failure))

    cdef int solve_group(self, je_als_workspace *space, size_t first, size_t step, size_t count,
                         uint32_t *buffer, float *solved) noexcept nogil:
        """Returns errno if a row is on disk and cannot be read into `buffer`."""
        cdef size_t member, word
        cdef const uint32_t *records
        cdef int failure
        self.kernels.begin_group(&self.problem, space, first, step, count)
        for member in range(count):
            word = first + member * step
            records = <const uint32_t *><uintptr_t>self.addresses[word]
            if self.is_spilled[word]:
                records = buffer
                failure = je_read_at(self.descriptor, buffer, self.lengths[word] * sizeof(uint32_t),
                                     self.addresses[word])
                if failure:
                    return failure
            self.kernels.find_direction(
                &self.problem, space, member, word, records, self.lengths[word])
        self.kernels.end_group(&self.problem, space, first, step, count, solved)
        return 0
