# distutils: sources = csrc/ste/context_kernels.c
"""Loops over the uses of words, without the GIL."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

cdef extern from "ste/contexts.h" nogil:
    ctypedef struct je_context_space:
        const float *rows
        const float *weights
        size_t stride
    ctypedef struct je_context_kernels:
        void (*sum_windows)(
            je_context_space, const int32_t *, size_t, size_t, float *) noexcept nogil
        void (*multiply_rows)(const float *, const int64_t *, const float *, const int64_t *,
                              size_t, size_t, float *) noexcept nogil
    const je_context_kernels *je_contexts_for(int build)


def sum_windows(int build, const float[:, ::1] rows, const float[::1] weights,
                const int32_t[:, ::1] windows, float[:, ::1] sums):
    cdef je_context_space space = je_context_space(&rows[0, 0], &weights[0], rows.shape[1])
    with nogil:
        je_contexts_for(build).sum_windows(
            space, &windows[0, 0], windows.shape[0], windows.shape[1], &sums[0, 0])


def multiply_rows(int build, const float[:, ::1] points, const int64_t[::1] uses,
                  const float[:, ::1] means, const int64_t[::1] senses, float[::1] products):
    with nogil:
        je_contexts_for(build).multiply_rows(
            &points[0, 0], &uses[0], &means[0, 0], &senses[0], uses.shape[0], means.shape[1],
            &products[0])


def fill_windows(spans, const int64_t[:] documents, const int64_t[:] places, int32_t[:, ::1] windows):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] starts = spans.starts, ends = spans.ends
    cdef Py_ssize_t use, column, place, start, end, reach = windows.shape[1] // 2
    cdef uint32_t word
    with nogil:
        for use in range(places.shape[0]):
            start, end, word = starts[documents[use]], ends[documents[use]], ids[places[use]]
            for column in range(2 * reach):
                place = places[use] + column - reach + (column >= reach)
                windows[use, column] = (
                    <int32_t>ids[place] if start <= place < end and ids[place] != word else -1)


def find_uses(spans, const uint8_t[::1] wanted, Py_ssize_t document, int64_t skip, int64_t token,
              int64_t[:, ::1] found):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] starts = spans.starts, ends = spans.ends
    cdef Py_ssize_t size = 0
    cdef int64_t place
    with nogil:
        while document < starts.shape[0] and size < found.shape[1]:
            place = starts[document] + skip
            if place == ends[document]:
                document, skip = document + 1, 0
                continue
            found[0, size], found[1, size], found[2, size] = token, document, place
            size += wanted[ids[place]]
            skip, token = skip + 1, token + 1
    return size, (document, skip, token)


def number_in_order(const int32_t[::1] owners, int64_t[::1] cursors, int64_t[::1] numbers):
    cdef Py_ssize_t use
    with nogil:
        for use in range(owners.shape[0]):
            numbers[use] = cursors[owners[use]]
            cursors[owners[use]] += 1
