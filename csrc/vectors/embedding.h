/* The arithmetic of text embedding. Unlike BLAS, each function gives a row the same bits whichever
 * rows come with it. Rows are not padded. */
#ifndef JE_EMBEDDING_H
#define JE_EMBEDDING_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* A distinct word of a document, and how often it occurs there. */
typedef struct {
    uint32_t document, word, count;
} je_term;

typedef struct {
    /* Copies each token whose entry in `ids` is at least `first` to `out` (size + 1 bytes), with an
     * LF after it. Returns the bytes written. */
    size_t (*select_tokens)(const uint8_t *text, size_t size, const uint32_t *ids, size_t tokens,
                            uint32_t first, uint8_t *out);
    /* Drops the repeats from the `words` that were selected, and numbers the rest in `ids` from
     * `first`. Word k then begins at starts[k], and had the id old_ids[k]. Returns how many there
     * are. `slots` has more zeros than there are words, a power of two, and starts[0] is zero. */
    size_t (*number_tokens)(uint8_t *words, uint32_t *ids, size_t tokens, uint32_t first,
                            uint32_t *slots, size_t capacity, int64_t *starts, int64_t *old_ids);
    /* Writes the terms of each document in the order of their first use, and returns how many.
     * `places` has a zero for each word. */
    size_t (*count_terms)(const uint32_t *ids, const int64_t *ends, size_t documents,
                          uint32_t *places, je_term *terms);
    /* Adds (1 + log count) times its word's row to the sum of each term's document. */
    void (*add_terms)(const je_term *terms, size_t count, const float *rows, size_t width,
                      float *sums);
    /* These two fill some zeroed columns of `rows`, which are `stride` apart, to the given lengths.
     * The first writes each vector's direction less `mean`, whitened, and spoils `vectors`. The
     * second writes the hashed n-grams of the characters from each start up to a space. */
    void (*meanings)(float *vectors, size_t count, size_t dim, const float *mean,
                     const float *whitening, const float *lengths, float *rows, size_t stride);
    void (*spellings)(const uint32_t *characters, const int64_t *starts, size_t count, size_t width,
                      const float *lengths, float *rows, size_t stride);
    /* Scales each row to length 1. A row of zeros stays so. */
    void (*normalize)(float *rows, size_t count, size_t width);
} je_embedding_kernels;

JE_DECLARE_KERNELS(je_embedding_kernels, je_embedding)

#endif
