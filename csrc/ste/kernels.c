#include "ste/window.h"
/* These two build on window.h. */
#include "ste/inference.h"
#include "ste/training.h"

static size_t scratch_bytes(const je_ste_model *model, uint32_t topics, size_t extra) {
    return (size_t)(uintptr_t)lay_out(model, topics, NULL).extra + extra;
}

static void add_row(float *sum, const float *row, float weight, size_t stride) {
    for (size_t k = 0; k < stride; k += JE_LANES)
        v_store(sum + k, v_load(sum + k) + weight * v_load(row + k));
}

const je_ste_kernels JE_TABLE(je_ste) = {scratch_bytes, fit_bytes, train, fit, posteriors, add_row};
