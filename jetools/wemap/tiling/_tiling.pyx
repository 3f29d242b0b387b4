# distutils: sources = csrc/wemap/tiles.c
"""The sorting steps of csrc/wemap/tiles.h. Records come as rows of three 32-bit words."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef extern from "wemap/tiles.h" nogil:
    void je_split_stripes(
        const void *, size_t, const uint32_t *, uint32_t, uint32_t, void *, int64_t *)
    void je_count_slots(const void *, size_t, int64_t *)
    void je_scatter_slots(const void *, size_t, uint32_t, uint32_t, int64_t *, void *)
    int64_t je_sort_tile(
        void *, int64_t, const int64_t *, int64_t, uint32_t, double *, double *, double *)


def split_stripes(const uint32_t[:, ::1] records, const uint32_t[::1] places, uint32_t block_size,
                  uint32_t[:, ::1] split, int64_t[::1] ends):
    with nogil:
        je_split_stripes(<void *>&records[0, 0], records.shape[0], &places[0], ends.shape[0],
                         block_size, <void *>&split[0, 0], &ends[0])


def count_slots(const uint32_t[:, ::1] split, int64_t[::1] counts):
    with nogil:
        je_count_slots(<void *>&split[0, 0], split.shape[0], &counts[0])


def scatter_slots(const uint32_t[:, ::1] split, uint32_t first, uint32_t end,
                  int64_t[::1] cursors, uint64_t[::1] pairs):
    with nogil:
        je_scatter_slots(<void *>&split[0, 0], split.shape[0], first, end, &cursors[0],
                         <void *>&pairs[0])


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
