# distutils: sources = csrc/trends/kernels.c
"""The passes over stored documents, without the GIL. A negative group leaves a document out."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef extern from "random.h" nogil:
    uint64_t je_mix(uint64_t bits)
    uint64_t je_random_stream(uint64_t seed, uint64_t stream)
    uint32_t je_random_below(uint64_t *state, uint32_t bound)


cdef extern from "trends/contexts.h" nogil:
    ctypedef struct je_trends_kernels:
        void (*mean)(const float *, const float *, size_t, const int32_t *, size_t,
                     float *) noexcept nogil
    const je_trends_kernels *je_trends_for(int build)


def hash_documents(spans):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] starts = spans.starts, ends = spans.ends
    cdef uint64_t[::1] hashes
    cdef uint64_t state
    cdef Py_ssize_t d, t
    hashes = result = np.empty(starts.shape[0], np.uint64)
    with nogil:
        for d in range(starts.shape[0]):
            state = ends[d] - starts[d]
            for t in range(starts[d], ends[d]):
                state = (state ^ state >> 32 ^ ids[t]) * 0x9e3779b97f4a7c15ULL
            hashes[d] = je_mix(state)
    return result


def add_shares(const float[:, :] shares, const int64_t[::1] groups, const int64_t[::1] units,
               double[:, ::1] sums, double[:, :, ::1] moments):
    cdef Py_ssize_t d, z, group
    cdef double share
    with nogil:
        for d in range(shares.shape[0]):
            group = groups[d]
            for z in range(shares.shape[1] if group >= 0 else 0):
                share = shares[d, z]
                sums[units[d], z] += share
                moments[0, group, z] = min(moments[0, group, z], share)
                moments[1, group, z] = max(moments[1, group, z], share)
                moments[2, group, z] += share * share


def count_words(spans, const int64_t[::1] groups, const int64_t[::1] index, int32_t[:, ::1] counts,
                bint once):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] starts = spans.starts, ends = spans.ends
    cdef int32_t[::1] latest = np.full(counts.shape[1], -1, np.int32)
    cdef Py_ssize_t d, t, word
    with nogil:
        for d in range(starts.shape[0]):
            if groups[d] < 0:
                continue
            for t in range(starts[d], ends[d]):
                word = index[ids[t]]
                if word >= 0:
                    counts[groups[d], word] += not once or latest[word] != d
                    latest[word] = d


def sample_contexts(spans, uint64_t first, const int64_t[::1] groups, const int64_t[::1] index,
                    int32_t[:, ::1] waiting, int32_t[:, ::1] wanted, const int64_t[:, :] starts,
                    int32_t[:, :, ::1] windows):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] begins = spans.starts, ends = spans.ends
    # For each word: the latest document that had it, its slot there or -1, and its uses there.
    cdef int64_t[:, ::1] latest = np.full((wanted.shape[1], 3), -1, np.int64)
    cdef Py_ssize_t reach = windows.shape[2] // 2, d, t, k, word, group, use, place
    cdef uint64_t random
    with nogil:
        for d in range(begins.shape[0]):
            group, random = groups[d], je_random_stream(0, first + d)
            if group < 0:
                continue
            for t in range(begins[d], ends[d]):
                word = index[ids[t]]
                if word < 0:
                    continue
                if latest[word, 0] != d:
                    latest[word, 0], latest[word, 1], latest[word, 2] = d, -1, 0
                    # Selection sampling: exactly the wanted number, each with the same chance.
                    if <int32_t>je_random_below(&random, waiting[group, word]) < wanted[group, word]:
                        wanted[group, word] -= 1
                        latest[word, 1] = starts[group, word] + wanted[group, word]
                    waiting[group, word] -= 1
                if latest[word, 1] < 0:
                    continue
                # Reservoir sampling of the word's uses in this document.
                use = latest[word, 2]
                latest[word, 2] += 1
                if use >= windows.shape[1]:
                    use = je_random_below(&random, use + 1)
                for k in range(2 * reach if use < windows.shape[1] else 0):
                    place = t + k - reach + (k >= reach)
                    windows[latest[word, 1], use, k] = (
                        <int32_t>ids[place]
                        if begins[d] <= place < ends[d] and ids[place] != ids[t] else -1
                    )


def mean_rows(int build, const float[:, ::1] rows, const float[::1] weights,
              const int32_t[:, :, ::1] windows, const int64_t[::1] bounds):
    cdef const je_trends_kernels *kernels = je_trends_for(build)
    cdef Py_ssize_t size = windows.shape[1] * windows.shape[2], n
    cdef float[:, ::1] means
    means = result = np.empty((bounds.shape[0] - 1, rows.shape[1]), np.float32)
    with nogil:
        for n in range(means.shape[0]):
            kernels.mean(&rows[0, 0], &weights[0], rows.shape[1], &windows[bounds[n], 0, 0],
                         (bounds[n + 1] - bounds[n]) * size, &means[n, 0])
    return result
