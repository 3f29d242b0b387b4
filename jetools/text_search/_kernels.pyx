# distutils: sources = csrc/vectors/embedding_kernels.c
"""The kernels of csrc/vectors/embedding.h, without the GIL. A term is a row of three uint32."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef extern from "vectors/embedding.h" nogil:
    ctypedef struct je_term:
        pass
    ctypedef struct je_embedding_kernels:
        size_t (*select_tokens)(const uint8_t *, size_t, const uint32_t *, size_t, uint32_t,
                                uint8_t *) noexcept nogil
        size_t (*count_terms)(const uint32_t *, const int64_t *, size_t, uint32_t *,
                              je_term *) noexcept nogil
        void (*add_terms)(const je_term *, size_t, const float *, size_t, float *) noexcept nogil
        void (*multiply)(const float *, size_t, const float *, size_t, float *) noexcept nogil
        void (*hash_spellings)(const uint32_t *, size_t, size_t, float *) noexcept nogil
        void (*normalize)(float *, size_t, size_t) noexcept nogil
    const je_embedding_kernels *je_embedding_for(int build)


def select_tokens(int build, const uint8_t[::1] text, const uint32_t[::1] ids, uint32_t wanted,
                  uint8_t[::1] out):
    cdef size_t written
    with nogil:
        written = je_embedding_for(build).select_tokens(
            &text[0], text.shape[0], &ids[0], ids.shape[0], wanted, &out[0]
        )
    return written


def count_terms(int build, const uint32_t[::1] ids, const int64_t[::1] ends, uint32_t[::1] places,
                uint32_t[:, ::1] terms):
    cdef size_t count
    with nogil:
        count = je_embedding_for(build).count_terms(
            &ids[0], &ends[0], ends.shape[0], &places[0], <je_term *>&terms[0, 0]
        )
    return count


def add_terms(int build, const uint32_t[:, ::1] terms, const float[:, ::1] rows,
              float[:, ::1] sums):
    with nogil:
        je_embedding_for(build).add_terms(
            <const je_term *>&terms[0, 0], terms.shape[0], &rows[0, 0], sums.shape[1], &sums[0, 0]
        )


def multiply(int build, const float[:, ::1] rows, const float[:, ::1] matrix, float[:, ::1] out):
    with nogil:
        je_embedding_for(build).multiply(
            &rows[0, 0], rows.shape[0], &matrix[0, 0], matrix.shape[0], &out[0, 0]
        )


def hash_spellings(int build, const uint32_t[::1] characters, float[:, ::1] rows):
    with nogil:
        je_embedding_for(build).hash_spellings(
            &characters[0], characters.shape[0], rows.shape[1], &rows[0, 0]
        )


def normalize(int build, float[:, ::1] rows):
    with nogil:
        je_embedding_for(build).normalize(&rows[0, 0], rows.shape[0], rows.shape[1])
