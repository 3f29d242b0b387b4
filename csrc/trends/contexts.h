/* The mean vector of the words around a word's uses in a document (docs/trends.md). */
#ifndef JE_TRENDS_CONTEXTS_H
#define JE_TRENDS_CONTEXTS_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

typedef struct {
    /* Sets `mean` to the mean of weights[id] * rows[id] over those of the `ids` that are not
     * negative, or to zeros if there are none. */
    void (*mean)(const float *rows, const float *weights, size_t stride, const int32_t *ids,
                 size_t count, float *mean);
} je_trends_kernels;

JE_DECLARE_KERNELS(je_trends_kernels, je_trends)

#endif
