# distutils: sources = csrc/vectors/ranking_kernels.c
"""The kernels of csrc/vectors/ranking.h, without the GIL. A posting is a row of two uint32."""

from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint32_t, uint64_t

cdef extern from "vectors/ranking.h" nogil:
    ctypedef struct je_term:
        pass
    ctypedef struct je_posting:
        pass
    ctypedef struct je_ranking_kernels:
        void (*sum_contexts)(const je_term *, size_t, const float *, const float *, const float *,
                             size_t, float *, double *) noexcept nogil
        void (*invert)(const je_term *, size_t, uint32_t, size_t, int64_t *,
                       je_posting *) noexcept nogil
        void (*add_postings)(const je_posting *, size_t, float, const float *, size_t,
                             float *) noexcept nogil
        void (*agreeing_bits)(const uint64_t *, size_t, size_t, const uint64_t *,
                              int16_t *) noexcept nogil
        void (*dots)(const int8_t *, size_t, const int64_t *, size_t, const int16_t *,
                     float *) noexcept nogil
        size_t (*openings)(const uint8_t *, size_t, size_t, uint8_t *) noexcept nogil
        void (*count_ngrams)(const uint8_t *, size_t, size_t, uint32_t *) noexcept nogil
        void (*ngram_cosines)(const uint8_t *, size_t, size_t, const uint8_t *, size_t,
                              float *) noexcept nogil
    const je_ranking_kernels *je_ranking_for(int build)


def sum_contexts(int build, const uint32_t[:, ::1] terms, const float[:, ::1] rows,
                 const float[:, ::1] sums, const float[::1] mean, float[:, ::1] totals,
                 double[::1] squares):
    with nogil:
        je_ranking_for(build).sum_contexts(
            <const je_term *>&terms[0, 0], terms.shape[0], &rows[0, 0], &sums[0, 0], &mean[0],
            mean.shape[0], &totals[0, 0], &squares[0]
        )


def invert(int build, const uint32_t[:, ::1] terms, uint32_t first, int64_t[::1] cursors,
           uint32_t[:, ::1] postings):
    with nogil:
        je_ranking_for(build).invert(
            <const je_term *>&terms[0, 0], terms.shape[0], first, cursors.shape[0], &cursors[0],
            <je_posting *>&postings[0, 0]
        )


def add_postings(int build, const uint32_t[:, ::1] postings, float weight, const float[::1] halves,
                 float[::1] scores):
    with nogil:
        je_ranking_for(build).add_postings(
            <const je_posting *>&postings[0, 0], postings.shape[0], weight, &halves[0],
            scores.shape[0], &scores[0]
        )


def agreeing_bits(int build, const uint64_t[:, ::1] rows, const uint64_t[::1] query,
                  int16_t[::1] agreeing):
    with nogil:
        je_ranking_for(build).agreeing_bits(
            &rows[0, 0], rows.shape[0], rows.shape[1], &query[0], &agreeing[0]
        )


def dots(int build, const int8_t[:, ::1] rows, const int64_t[::1] picked, const int16_t[::1] query,
         float[::1] products):
    with nogil:
        je_ranking_for(build).dots(
            &rows[0, 0], rows.shape[1], &picked[0], picked.shape[0], &query[0], &products[0]
        )


def openings(int build, const uint8_t[::1] text, size_t most, uint8_t[::1] out):
    cdef size_t written
    with nogil:
        written = je_ranking_for(build).openings(&text[0], text.shape[0], most, &out[0])
    return written


def count_ngrams(int build, const uint8_t[::1] text, uint32_t[::1] counts):
    with nogil:
        je_ranking_for(build).count_ngrams(&text[0], text.shape[0], counts.shape[0], &counts[0])


def ngram_cosines(int build, const uint8_t[::1] text, const uint8_t[::1] weights,
                  float[::1] cosines):
    with nogil:
        je_ranking_for(build).ngram_cosines(
            &text[0], text.shape[0], weights.shape[0], &weights[0], cosines.shape[0], &cosines[0]
        )
