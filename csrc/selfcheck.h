/* Runs the primitives of simd.h on given numbers, so that builds can be compared. */
#ifndef JE_SELFCHECK_H
#define JE_SELFCHECK_H

#include <stddef.h>

#include "dispatch.h"

typedef struct {
    /* Writes e^x and log |x| for `count` values, a multiple of 16, and returns x . x. */
    float (*probe)(const float *values, size_t count, float *exps, float *logs);
} je_selfcheck_kernels;

JE_DECLARE_KERNELS(je_selfcheck_kernels, je_selfcheck)

#endif
