/* The uses of words, as sums of the rows around them (jetools/senses/contexts.py). */
#ifndef JE_CONTEXTS_H
#define JE_CONTEXTS_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* A padded row and a weight for each word. */
typedef struct {
    const float *rows, *weights;
    size_t stride;
} je_context_space;

typedef struct {
    /* For each of `count` windows of `width` ids, of which -1 is none, the unit sum of its rows. */
    void (*sum_windows)(je_context_space, const int32_t *windows, size_t count, size_t width,
                        float *sums);
    /* products[n] = points[uses[n]] . means[senses[n]], on padded rows */
    void (*multiply_rows)(const float *points, const int64_t *uses, const float *means,
                          const int64_t *senses, size_t count, size_t stride, float *products);
} je_context_kernels;

JE_DECLARE_KERNELS(je_context_kernels, je_contexts)

#endif
