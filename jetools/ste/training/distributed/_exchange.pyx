# distutils: sources = csrc/ste/exchange_kernels.c
"""The kernels of csrc/ste/exchange.h. A change is a row without padding, and two more floats."""

import numpy as np

from libc.stdint cimport int64_t


cdef extern from "ste/exchange.h" nogil:
    enum: JE_DIRECTIONS
    ctypedef struct je_run:
        float *rows
        float *agreed
        const int64_t *numbers
        size_t count, stride, dim
    ctypedef struct je_curvature:
        const float *by_direction
        const float *by_column
        const float *stiffness
        int cautious
    ctypedef struct je_exchange_kernels:
        void (*pack)(je_run, float *, float *) noexcept nogil
        void (*merge)(je_run, je_curvature, const float *, const float *, const float *,
                      float *) noexcept nogil
    const je_exchange_kernels *je_exchange_for(int build)


DIRECTIONS = JE_DIRECTIONS


cdef je_run run_of(
    float[:, ::1] rows, float[:, ::1] agreed, const int64_t[::1] numbers, size_t width
):
    return je_run(&rows[0, 0], &agreed[0, 0], &numbers[0], numbers.shape[0], rows.shape[1], width - 2)


def pack_changes(int build, rows, agreed, numbers, float[:, ::1] changes, float[:, ::1] copies):
    cdef je_run run = run_of(rows, agreed, numbers, changes.shape[1])
    with nogil:
        je_exchange_for(build).pack(run, &changes[0, 0], &copies[0, 0])


def merge_changes(
    int build, rows, agreed, numbers, curvature, bint cautious, const float[::1] training,
    const float[:, ::1] own, const float[:, ::1] sums,
):
    cdef je_run run = run_of(rows, agreed, numbers, own.shape[1])
    cdef const float[:, ::1] by_direction = curvature.directions
    cdef const float[:, ::1] by_column = np.ascontiguousarray(curvature.directions.T)
    cdef const float[::1] stiffness = curvature.stiffness
    cdef float[::1] scratch = np.empty(run.stride, np.float32)
    with nogil:
        je_exchange_for(build).merge(
            run, je_curvature(&by_direction[0, 0], &by_column[0, 0], &stiffness[0], cautious),
            &training[0], &own[0, 0], &sums[0, 0], &scratch[0],
        )
