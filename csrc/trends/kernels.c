#include "simd.h"
#include "trends/contexts.h"

static void mean_row(const float *rows, const float *weights, size_t stride, const int32_t *ids,
                     size_t count, float *mean) {
    size_t words = 0;
    for (size_t n = 0; n < count; n++)
        if (ids[n] >= 0) {
            row_prefetch_to_read(rows + (size_t)ids[n] * stride, stride);
            words++;
        }
    memset(mean, 0, stride * sizeof *mean);
    for (size_t n = 0; n < count; n++) {
        if (ids[n] < 0) continue;
        const float *row = rows + (size_t)ids[n] * stride, weight = weights[ids[n]] / (float)words;
        for (size_t k = 0; k < stride; k += JE_LANES)
            v_store(mean + k, v_load(mean + k) + weight * v_load(row + k));
    }
}

const je_trends_kernels JE_TABLE(je_trends) = {mean_row};
