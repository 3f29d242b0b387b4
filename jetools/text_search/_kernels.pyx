# distutils: sources = csrc/vectors/embedding_kernels.c
"""The kernels of csrc/vectors/embedding.h, without the GIL. A term is a row of three uint32."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef extern from "vectors/embedding.h" nogil:
    ctypedef struct je_term:
        pass
    ctypedef struct je_embedding_kernels:
        size_t (*select_tokens)(const uint8_t *, size_t, const uint32_t *, size_t, uint32_t,
                                uint8_t *) noexcept nogil
        size_t (*number_tokens)(uint8_t *, uint32_t *, size_t, uint32_t, uint32_t *, size_t,
                                int64_t *, int64_t *) noexcept nogil
        size_t (*count_terms)(const uint32_t *, const int64_t *, size_t, uint32_t *,
                              je_term *) noexcept nogil
        void (*add_terms)(const je_term *, size_t, const float *, size_t, float *) noexcept nogil
        void (*meanings)(float *, size_t, size_t, const float *, const float *, const float *,
                         float *, size_t) noexcept nogil
        void (*spellings)(const uint32_t *, const int64_t *, size_t, size_t, const float *, float *,
                          size_t) noexcept nogil
        void (*normalize)(float *, size_t, size_t) noexcept nogil
    const je_embedding_kernels *je_embedding_for(int build)


def select_tokens(int build, const uint8_t[::1] text, const uint32_t[::1] ids, uint32_t first,
                  uint8_t[::1] out):
    cdef size_t written
    with nogil:
        written = je_embedding_for(build).select_tokens(
            &text[0], text.shape[0], &ids[0], ids.shape[0], first, &out[0]
        )
    return written


def number_tokens(int build, uint8_t[::1] words, uint32_t[::1] ids, uint32_t first,
                  uint32_t[::1] slots, int64_t[::1] starts, int64_t[::1] old_ids):
    cdef size_t count
    with nogil:
        count = je_embedding_for(build).number_tokens(
            &words[0], &ids[0], ids.shape[0], first, &slots[0], slots.shape[0], &starts[0],
            &old_ids[0]
        )
    return count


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


def meanings(int build, float[:, ::1] vectors, const float[::1] mean,
             const float[:, ::1] whitening, const float[::1] lengths, float[:, ::1] rows,
             size_t column):
    """Fills as many columns of `rows`, from `column` on, as the vectors have."""
    with nogil:
        je_embedding_for(build).meanings(
            &vectors[0, 0], rows.shape[0], mean.shape[0], &mean[0], &whitening[0, 0], &lengths[0],
            &rows[0, column], rows.shape[1]
        )


def spellings(int build, const uint32_t[::1] characters, const int64_t[::1] starts,
              const float[::1] lengths, float[:, ::1] rows, size_t column):
    """Fills the columns of `rows` from `column` on."""
    with nogil:
        je_embedding_for(build).spellings(
            &characters[0], &starts[0], rows.shape[0], rows.shape[1] - column, &lengths[0],
            &rows[0, column], rows.shape[1]
        )


def normalize(int build, float[:, ::1] rows):
    with nogil:
        je_embedding_for(build).normalize(&rows[0, 0], rows.shape[0], rows.shape[1])
