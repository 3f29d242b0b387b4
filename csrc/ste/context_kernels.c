#include <math.h>

#include "simd.h"
#include "ste/contexts.h"

/* SIMD vectors that are summed in registers at once. */
enum { STRIP = 7 };

JE_INLINE void sum_strip(je_context_space space, const int32_t *window, size_t width, size_t at,
                         int vectors, float *sum) {
    vfloat sums[STRIP] = {{0}};
    for (size_t n = 0; n < width; n++) {
        /* No branch, as the missing ids cannot be predicted. */
        const size_t word = window[n] < 0 ? 0 : (size_t)window[n];
        const float weight = space.weights[word] * (float)(window[n] >= 0);
        const float *row = space.rows + word * space.stride + at;
        for (int k = 0; k < vectors; k++) sums[k] += weight * v_load(row + k * JE_LANES);
    }
    for (int k = 0; k < vectors; k++) v_store(sum + at + k * JE_LANES, sums[k]);
}

static void sum_windows(je_context_space space, const int32_t *windows, size_t count, size_t width,
                        float *sums) {
    const size_t stride = space.stride;
    for (size_t use = 0; use < count; use++, windows += width, sums += stride) {
        size_t at = 0;
        for (; at + STRIP * JE_LANES <= stride; at += STRIP * JE_LANES)
            sum_strip(space, windows, width, at, STRIP, sums);
        for (; at < stride; at += JE_LANES) sum_strip(space, windows, width, at, 1, sums);
        const float square = row_dot(sums, sums, stride), scale = square > 0 ? 1 / sqrtf(square) : 0;
        for (at = 0; at < stride; at += JE_LANES) v_store(sums + at, scale * v_load(sums + at));
    }
}

static void multiply_rows(const float *points, const int64_t *uses, const float *means,
                          const int64_t *senses, size_t count, size_t stride, float *products) {
    for (size_t n = 0; n < count; n++)
        products[n] =
            row_dot(points + (size_t)uses[n] * stride, means + (size_t)senses[n] * stride, stride);
}

const je_context_kernels JE_TABLE(je_contexts) = {sum_windows, multiply_rows};
