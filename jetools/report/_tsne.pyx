# distutils: sources = csrc/maps/tsne_kernels.c
"""csrc/maps/tsne.h, without the GIL."""

from libc.stdint cimport int64_t

cdef extern from "maps/tsne.h" nogil:
    ctypedef struct je_tsne_state:
        float *places
        float *speeds
        float *gains
        float *forces
        const int64_t *neighbors
        size_t size, stride, degree
    ctypedef struct je_tsne_kernels:
        void (*descend)(je_tsne_state, int, float, float, float) noexcept nogil
    const je_tsne_kernels *je_tsne_for(int build)


def descend(int build, float[:, :, ::1] arrays, const int64_t[:, ::1] neighbors, int steps,
            float exaggeration, float rate, float momentum):
    cdef je_tsne_state state = je_tsne_state(
        &arrays[0, 0, 0], &arrays[1, 0, 0], &arrays[2, 0, 0], &arrays[3, 0, 0], &neighbors[0, 0],
        neighbors.shape[0], arrays.shape[2], neighbors.shape[1])
    with nogil:
        je_tsne_for(build).descend(state, steps, exaggeration, rate, momentum)
