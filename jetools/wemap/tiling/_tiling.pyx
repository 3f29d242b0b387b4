# distutils: sources = csrc/wemap/tiles.c
"""The sorting steps of csrc/wemap/tiles.h. Records come as rows of three 32-bit words."""

import os

from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t

cdef extern from "read_at.h" nogil:
    int je_read_at(int descriptor, void *buffer, int64_t size, int64_t offset)

cdef extern from "wemap/tiles.h" nogil:
    ctypedef struct je_record:
        pass
    ctypedef struct je_layout:
        const uint32_t *places
        uint32_t block_size, first, stripes
    void je_count_stripes(const void *, size_t, je_layout, int64_t *)
    void je_split_stripes(const void *, size_t, je_layout, int64_t *, void *)
    void je_count_slots(const void *, size_t, int64_t *)
    void je_scatter_slots(const void *, size_t, uint32_t, uint32_t, int64_t *, void *)
    int64_t je_sort_tile(
        void *, int64_t, const int64_t *, int64_t, uint32_t, double *, double *, double *)


cdef class Splitter:
    """Groups records by stripe. Threads may share one."""

    cdef je_layout layout
    cdef const uint32_t[::1] places

    def __init__(self, grid, stripes):
        self.places = grid.places()
        self.layout = je_layout(&self.places[0], grid.block_size, stripes.start, len(stripes))

    def count(self, const uint32_t[:, ::1] records, int64_t[::1] sizes):
        with nogil:
            je_count_stripes(<void *>&records[0, 0], records.shape[0], self.layout, &sizes[0])

    def split(self, const uint32_t[:, ::1] records, int64_t[::1] cursors, uint32_t[:, ::1] split):
        with nogil:
            je_split_stripes(<void *>&records[0, 0], records.shape[0], self.layout, &cursors[0],
                             <void *>&split[0, 0])


cdef class Stripe:
    """A stripe's records, in a piece from each batch: at an address, or else in a file."""

    cdef const uint64_t[::1] addresses
    cdef const int64_t[::1] starts, ends
    cdef uint32_t[:, ::1] buffer
    cdef int descriptor

    def __init__(self, addresses, starts, ends, int descriptor, buffer):
        self.addresses, self.starts, self.ends = addresses, starts, ends
        self.descriptor, self.buffer = descriptor, buffer

    def count_slots(self, int64_t[::1] counts):
        self.visit(0, 0, &counts[0], NULL)

    def scatter_slots(self, uint32_t first, uint32_t end, int64_t[::1] cursors, uint64_t[::1] pairs):
        if pairs.shape[0]:
            self.visit(first, end, &cursors[0], &pairs[0])

    cdef visit(self, uint32_t first, uint32_t end, int64_t *by_slot, uint64_t *pairs):
        cdef Py_ssize_t batch
        cdef int64_t at, size
        cdef je_record *piece
        cdef int failure = 0
        with nogil:
            for batch in range(self.starts.shape[0]):
                at = self.starts[batch]
                while at < self.ends[batch] and not failure:
                    size = self.ends[batch] - at
                    if self.addresses[batch]:
                        piece = <je_record *><uintptr_t>self.addresses[batch] + at
                    else:
                        piece, size = <je_record *>&self.buffer[0, 0], min(size, self.buffer.shape[0])
                        failure = je_read_at(
                            self.descriptor, piece, size * sizeof(je_record), at * sizeof(je_record))
                    if failure:
                        break
                    if pairs:
                        je_scatter_slots(piece, size, first, end, by_slot, <void *>pairs)
                    else:
                        je_count_slots(piece, size, by_slot)
                    at += size
        if failure:
            raise OSError(failure, os.strerror(failure))


def sort_tiles(uint64_t[::1] pairs, const int64_t[:, ::1] ends, double[::1] scratch,
               double[::1] word_sums, double[:, ::1] context_sums, int64_t[::1] sizes):
    cdef int64_t start = 0, target = 0
    cdef Py_ssize_t tile, block_size = ends.shape[1]
    with nogil:
        for tile in range(ends.shape[0]):
            sizes[tile] = je_sort_tile(<void *>&pairs[0], start, &ends[tile, 0], target,
                                       block_size, &scratch[0], &word_sums[0],
                                       &context_sums[tile, 0])
            start = ends[tile, block_size - 1]
            target += sizes[tile]
