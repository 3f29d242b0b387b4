#include "ste/window.h"
/* These build on window.h. */
#include "ste/inference.h"
#include "ste/training.h"

static size_t scratch_bytes(const je_ste_model *model, uint32_t topics, size_t extra) {
    return (size_t)(uintptr_t)lay_out(model, topics, NULL).extra + extra;
}

static void add_rows(float *sums, const int64_t *targets, const float *table, const int64_t *rows,
                     const float *weights, size_t count, size_t stride) {
    enum { AHEAD = 6 };
    for (size_t n = 0; n < count; n++) {
        if (n + AHEAD < count && rows[n + AHEAD] >= 0)
            row_prefetch_to_read(table + (size_t)rows[n + AHEAD] * stride, stride);
        if (rows[n] < 0 || weights[n] == 0) continue;
        float *sum = sums + (size_t)targets[n] * stride;
        const float *row = table + (size_t)rows[n] * stride, weight = weights[n];
        for (size_t k = 0; k < stride; k += JE_LANES)
            v_store(sum + k, v_load(sum + k) + weight * v_load(row + k));
    }
}

const je_ste_kernels JE_TABLE(je_ste) = {
    scratch_bytes, fit_bytes, train, fit, posteriors, add_rows};
