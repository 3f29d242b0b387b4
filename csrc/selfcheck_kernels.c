#include "selfcheck.h"

#include "simd.h"

static float probe(const float *values, size_t count, float *exps, float *logs) {
    for (size_t k = 0; k < count; k += JE_LANES) {
        v_store(exps + k, v_exp(v_load(values + k)));
        v_store(logs + k, v_log(v_abs(v_load(values + k))));
    }
    return row_dot(values, values, count);
}

const je_selfcheck_kernels JE_TABLE(je_selfcheck) = {probe};
