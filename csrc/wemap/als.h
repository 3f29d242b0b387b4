/* Solves WeMAP with tied sides one row at a time, as in implicit ALS (docs/wemap.md).
 *
 * A row reads the other words from a table that stays unchanged meanwhile, so any number of threads
 * can work on different rows and get the same bits.
 */
#ifndef JE_ALS_H
#define JE_ALS_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

enum {
    /* Rows are solved this many at a time, which share each read of the Gram matrix. */
    JE_ALS_GROUP = 8,
    /* The kernel reads up to this many records past a row's end, to prefetch and to fill a vector. */
    JE_ALS_READ_AHEAD = 64
};

/* What is kept of a word beside its vector. Keep in step with jetools/wemap/training/als/words.py. */
typedef struct {
    float bias;
    float shift;     /* added to the bias, so that an unobserved pair has the target 0 */
    float damping;   /* --sample's factor; like `chance`, it has only 16 bits that are not 0 */
    float chance;    /* an unobserved pair weighs `unobserved` times its two words' chances */
    float precision; /* the root of 1 / variance; a pair's weight is multiplied by both words' */
    float decay;     /* the precision of the zero-mean prior */
    float pull;      /* the precision of the informed prior */
} je_word;

/* A row of the table has a byte for each of the vector's values, and ends with this. */
typedef struct {
    float scale, bias, precision;
    uint32_t damping_and_chance;
} je_table_tail;

/* The step of each row minimises its part of the loss with the words below `known`.
 *
 * With x = (vector, 1, bias) from the table, `gram` is the sum of chance * precision * x x' over
 * those words, in rows of `stride` floats. `centre` and `spread` are the mean and the variance of
 * each dimension under the same weights. `means` belongs to the informed prior, and may be NULL.
 *
 * Words whose numbers are equal modulo `blocks`, a power of 2, step at the same time if `overlap`
 * is 1, and not if it is 0. A step is `relaxation` times the best, and at most `longest_step`.
 */
typedef struct {
    size_t dim, stride, table_bytes;
    const uint8_t *table;
    const float *vectors, *means, *gram, *centre, *spread;
    const je_word *words;
    uint32_t known, blocks;
    int count_bits;
    float theta, floor, x_max, alpha, unobserved, decay_share, overlap, relaxation, longest_step;
} je_als_problem;

/* A solved row is its vector, followed by this. The sums are of f r^2 and of f, before the step. */
typedef struct {
    float bias, squared_error, weight;
} je_als_result;

/* One thread's scratch memory, which starts as zeros. `dense` has 4 * JE_ALS_GROUP + 2 rows of
 * `table_bytes` floats, `integers` has 2 * JE_ALS_GROUP rows of `table_bytes` values, and `pairs`
 * has two floats for each record of the longest row and for JE_ALS_READ_AHEAD more. */
typedef struct {
    float *dense, *pairs;
    int16_t *integers;
    float units[JE_ALS_GROUP], norms[JE_ALS_GROUP];
    double slopes[JE_ALS_GROUP], curvatures[JE_ALS_GROUP];
    je_als_result results[JE_ALS_GROUP];
} je_als_workspace;

/* For a group of `count` words, `step` apart from `first` on: call `begin_group`, then
 * `find_direction` for each member with its records, and then `end_group`. */
typedef struct {
    void (*begin_group)(const je_als_problem *, je_als_workspace *, size_t first, size_t step,
                        size_t count);
    void (*find_direction)(const je_als_problem *, je_als_workspace *, size_t member, size_t word,
                           const uint32_t *records, size_t length);
    void (*end_group)(const je_als_problem *, je_als_workspace *, size_t first, size_t step,
                      size_t count, float *solved);
    /* Writes a word's row of the table, and in `factor` its x times the root of its weight in
     * `gram`. That x has the table's rounding, so the two kinds of pair see the same vector. */
    void (*publish)(const float *vector, const je_word *, size_t dim, size_t table_bytes,
                    uint8_t *row, float *factor);
} je_als_kernels;

JE_DECLARE_KERNELS(je_als_kernels, je_als)

#endif
