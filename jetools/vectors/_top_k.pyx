# distutils: sources = csrc/vectors/top_k.c
"""csrc/vectors/top_k.h for each row of a matrix, without the GIL."""

from libc.stdint cimport int64_t

cdef extern from "vectors/top_k.h" nogil:
    void je_top_k(const float *scores, size_t size, size_t count, int64_t *best)


def fill_top_k(const float[:, ::1] scores, int64_t[:, ::1] best):
    cdef Py_ssize_t row
    with nogil:
        for row in range(scores.shape[0]):
            je_top_k(&scores[row, 0], scores.shape[1], best.shape[1], &best[row, 0])
