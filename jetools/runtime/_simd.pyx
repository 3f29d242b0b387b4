# distutils: sources = csrc/selfcheck_kernels.c
"""Asks the CPU which kernel builds it can run, and tries them."""

cdef extern from "selfcheck.h" nogil:
    ctypedef struct je_selfcheck_kernels:
        float (*probe)(const float *, size_t, float *, float *) noexcept nogil
    const je_selfcheck_kernels *je_selfcheck_for(int build)
    bint je_cpu_runs(int build)


def cpu_runs(int build):
    return je_cpu_runs(build)


def probe(int build, const float[::1] values, float[::1] exps, float[::1] logs):
    return je_selfcheck_for(build).probe(&values[0], values.shape[0], &exps[0], &logs[0])
