/* The arithmetic of building a search index and of ranking with it. */
#ifndef JE_RANKING_H
#define JE_RANKING_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"
#include "vectors/embedding.h"

/* A document that holds some stem, and how often. */
typedef struct {
    uint32_t document, count;
} je_posting;

typedef struct {
    /* For each term, takes the unit vector of its document's sum without it, less `mean`. Adds that
     * to its word's row of `totals`, and its squared length to its word's entry of `squares`. */
    void (*sum_contexts)(const je_term *terms, size_t count, const float *rows, const float *sums,
                         const float *mean, size_t dim, float *totals, double *squares);
    /* Writes each term whose word is `first` + k, for k below `words`, at postings[cursors[k]++]. */
    void (*invert)(const je_term *terms, size_t count, uint32_t first, size_t words,
                   int64_t *cursors, je_posting *postings);
    /* Adds `weight` times count / (count + the document's half) to each document's score. */
    void (*add_postings)(const je_posting *postings, size_t count, float weight, const float *halves,
                         size_t documents, float *scores);
    /* The number of bits in which each row of `width` words agrees with the query's. */
    void (*agreeing_bits)(const uint64_t *rows, size_t count, size_t width, const uint64_t *query,
                          int16_t *agreeing);
    /* The dot products of the query with the picked rows. */
    void (*dots)(const int8_t *rows, size_t width, const int64_t *picked, size_t count,
                 const int16_t *query, float *products);
    /* Writes at most `most` bytes of each line, with one space for a run of blanks, and an LF.
     * Returns the bytes written. */
    size_t (*openings)(const uint8_t *text, size_t size, size_t most, uint8_t *out);
    /* The next two take lines of tokenized text, and hash the distinct character n-grams of each
     * to `buckets`, a power of two. The first counts them, and threads may share its `counts`. The
     * second gives the cosine of each later line with the first, under these weights. */
    void (*count_ngrams)(const uint8_t *text, size_t size, size_t buckets, uint32_t *counts);
    void (*ngram_cosines)(const uint8_t *text, size_t size, size_t buckets, const uint8_t *weights,
                          size_t count, float *cosines);
} je_ranking_kernels;

JE_DECLARE_KERNELS(je_ranking_kernels, je_ranking)

#endif
