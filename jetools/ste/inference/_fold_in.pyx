# distutils: sources = csrc/ste/fold_in_kernels.c
"""The worker of the fold-in from word counts, over the kernel of csrc/ste/fold_in.h."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uintptr_t
from libc.string cimport memset


cdef extern from "ste/fold_in.h" nogil:
    enum: JE_FOLD_WORDS
    ctypedef struct je_fold_word:
        pass
    ctypedef struct je_fold_table:
        const int64_t *starts
        const uint16_t *topics
        const float *counts
        const je_fold_word *words
        const float *corpus_shares
        const float *profile_scales
        uint32_t topic_count, passage_words, iterations
        float smoothing, sharpness, tempering, prior_words
    ctypedef struct je_fold_kernels:
        size_t (*scratch_bytes)(const je_fold_table *) noexcept nogil
        void (*fold)(const je_fold_table *, const uint32_t *, size_t, int, float *,
                     void *) noexcept nogil
    const je_fold_kernels *je_fold_for(int build)

LONGEST_PASSAGE = JE_FOLD_WORDS


cdef class FoldKernel:
    """Points the C kernel at a table's arrays, and keeps those alive. Threads may share one."""

    cdef je_fold_table table
    cdef const je_fold_kernels *kernels
    cdef object arrays

    def __init__(
        self, int build, usage, const float[:, ::1] words, const float[::1] corpus_shares,
        const float[::1] profile_scales, uint32_t passage_words, uint32_t iterations,
        float smoothing, float sharpness, float tempering, float prior_words,
    ):
        cdef const int64_t[::1] starts = usage.pairs.starts
        cdef const uint16_t[::1] topics = usage.pairs.topics
        cdef const float[::1] counts = usage.counts
        self.kernels = je_fold_for(build)
        self.arrays = (usage, words, corpus_shares, profile_scales)
        self.table = je_fold_table(
            &starts[0], &topics[0], &counts[0], <const je_fold_word *>&words[0, 0],
            &corpus_shares[0], &profile_scales[0], corpus_shares.shape[0], passage_words,
            iterations, smoothing, sharpness, tempering, prior_words,
        )

    def shares(self, spans, bint explained_only):
        cdef const uint32_t[::1] ids = spans.ids
        cdef const int64_t[:] starts = spans.starts, ends = spans.ends
        cdef uint8_t[::1] space = np.empty(self.kernels.scratch_bytes(&self.table) + 64, np.uint8)
        cdef void *scratch = <void *>((<uintptr_t>&space[0] + 63) // 64 * 64)
        cdef float[:, ::1] rows
        cdef Py_ssize_t d, z
        rows = result = np.empty((starts.shape[0], self.table.topic_count), np.float32)
        with nogil:
            for d in range(starts.shape[0]):
                if starts[d] == ends[d] and not explained_only:
                    for z in range(rows.shape[1]):
                        rows[d, z] = self.table.corpus_shares[z]
                    continue
                memset(&rows[d, 0], 0, rows.shape[1] * sizeof(float))
                self.kernels.fold(&self.table, &ids[0] + starts[d], ends[d] - starts[d],
                                  explained_only, &rows[d, 0], scratch)
        return result
