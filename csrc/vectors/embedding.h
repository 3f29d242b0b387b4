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
    /* Copies each token whose entry in `ids` is `wanted` to `out` (size + 1 bytes), with a space
     * after it. Returns the bytes written. */
    size_t (*select_tokens)(const uint8_t *text, size_t size, const uint32_t *ids, size_t tokens,
                            uint32_t wanted, uint8_t *out);
    /* Writes the terms of each document in the order of their first use, and returns how many.
     * `places` has a zero for each word. */
    size_t (*count_terms)(const uint32_t *ids, const int64_t *ends, size_t documents,
                          uint32_t *places, je_term *terms);
    /* Adds (1 + log count) times its word's row to the sum of each term's document. */
    void (*add_terms)(const je_term *terms, size_t count, const float *rows, size_t width,
                      float *sums);
    /* Adds `rows` times the square `matrix` to `out`. */
    void (*multiply)(const float *rows, size_t count, const float *matrix, size_t dim, float *out);
    /* Adds the hashed character n-grams of each word to its row. Each word ends with a space. */
    void (*hash_spellings)(const uint32_t *characters, size_t size, size_t width, float *rows);
    /* Scales each row to length 1. A row of zeros stays so. */
    void (*normalize)(float *rows, size_t count, size_t width);
} je_embedding_kernels;

JE_DECLARE_KERNELS(je_embedding_kernels, je_embedding)

#endif
