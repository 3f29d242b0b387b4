# distutils: sources = csrc/vectors/nearest_kernels.c
"""The search of csrc/vectors/nearest.h, without the GIL."""

from libc.stdint cimport int64_t

cdef extern from "vectors/nearest.h" nogil:
    enum:
        JE_PANEL
    ctypedef struct je_candidates:
        const float *rows
        const float *scales
        const int64_t *owners
        size_t size, dim
    ctypedef struct je_queries:
        const float *panels
        const int64_t *skipped
        int64_t *found
        float *scores
        float *floors
        size_t size, count
    ctypedef struct je_nearest_kernels:
        void (*search)(const je_candidates *, const je_queries *) noexcept nogil
    const je_nearest_kernels *je_nearest_for(int build)

PANEL = JE_PANEL


def search(int build, const float[:, ::1] rows, const float[::1] scales, const int64_t[::1] owners,
           const float[:, :, ::1] panels, const int64_t[::1] skipped, float[::1] floors,
           int64_t[:, ::1] found, float[:, ::1] scores):
    cdef je_candidates candidates = je_candidates(
        &rows[0, 0], &scales[0], &owners[0], rows.shape[0], rows.shape[1])
    cdef je_queries queries = je_queries(
        &panels[0, 0, 0], &skipped[0], &found[0, 0], &scores[0, 0], &floors[0], found.shape[0],
        found.shape[1])
    with nogil:
        je_nearest_for(build).search(&candidates, &queries)
