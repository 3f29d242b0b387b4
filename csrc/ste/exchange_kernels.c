#include "ste/exchange.h"

#include "simd.h"

/* Keeps 1 - exp(-h) clear of rounding; the scale is then within a hundredth of 1 anyway. */
#define LEAST_STIFFNESS 0.01f
/* A rank's row differs from the agreed one by rounding even if it was not trained. */
#define LEAST_SQUARE 1e-11f

static void pack(je_run run, float *restrict changes, float *restrict copies) {
    const size_t width = run.dim + 2;
    for (size_t i = 0; i < run.count; i++, changes += width, copies += width) {
        const size_t start = (size_t)run.numbers[i] * run.stride;
        const float *row = run.rows + start, *agreed = run.agreed + start;
        vfloat squares = {0};
        for (size_t k = 0; k < run.stride; k += JE_LANES) {
            vfloat change = v_load(row + k) - v_load(agreed + k);
            squares += change * change;
        }
        for (size_t k = 0; k < run.dim; k++) changes[k] = row[k] - agreed[k];
        changes[run.dim] = v_sum(squares);
        changes[run.dim + 1] = changes[run.dim] > LEAST_SQUARE;
        memcpy(copies, changes, width * sizeof *changes);
    }
}

/* The lengths of `sum` along the directions. Four sums at a time, so that they overlap. */
JE_INLINE vfloat project(const float *sum, const float *by_column, size_t stride) {
    vfloat along[4] = {{0}};
    for (size_t k = 0; k < stride; k += 4)
        for (size_t n = 0; n < 4; n++)
            along[n] += sum[k + n] * v_load(by_column + (k + n) * JE_DIRECTIONS);
    return (along[0] + along[1]) + (along[2] + along[3]);
}

/* Scales `sum` in place. `ranks` is how many ranks shared the training. */
JE_INLINE void scale(float *sum, size_t stride, je_curvature curvature, float training, float ranks,
                     float largest) {
    float scales[JE_DIRECTIONS], extras[JE_DIRECTIONS];
    for (int at = 0; at < JE_DIRECTIONS; at += JE_LANES) {
        vfloat h = v_max(training * v_load(curvature.stiffness + at), v_splat(LEAST_STIFFNESS));
        vfloat ratio = (1.0f - v_exp(-h)) / (ranks * (1.0f - v_exp(-h / ranks)));
        v_store(scales + at, v_min(ratio, v_splat(largest)));
    }
    const float rest = scales[JE_DIRECTIONS - 1];
    for (int at = 0; at < JE_DIRECTIONS; at += JE_LANES)
        v_store(extras + at,
                (v_load(scales + at) - rest) * project(sum, curvature.by_column + at, stride));
    for (size_t k = 0; k < stride; k += JE_LANES) {
        vfloat change = rest * v_load(sum + k);
        for (int d = 0; d < JE_DIRECTIONS - 1; d++)
            change += extras[d] * v_load(curvature.by_direction + d * stride + k);
        v_store(sum + k, change);
    }
}

static void merge(je_run run, je_curvature curvature, const float *training, const float *own,
                  const float *sums, float *restrict change) {
    const size_t width = run.dim + 2;
    memset(change, 0, run.stride * sizeof *change);
    for (size_t i = 0; i < run.count; i++, own += width, sums += width) {
        const float squares = sums[run.dim], ranks = sums[run.dim + 1];
        if (squares == 0) continue;
        memcpy(change, sums, run.dim * sizeof *change);
        if (ranks > 1) {
            /* Changes at right angles get 1 from this, and n equal changes get 1 / n. */
            float largest = curvature.cautious ? squares / row_dot(change, change, run.stride) : 1;
            scale(change, run.stride, curvature, training[i], ranks, largest < 1 ? largest : 1);
        }
        const size_t start = (size_t)run.numbers[i] * run.stride;
        float *restrict row = run.rows + start, *restrict agreed = run.agreed + start;
        for (size_t k = 0; k < run.dim; k++) {
            agreed[k] += change[k];
            row[k] += change[k] - own[k];
        }
    }
}

const je_exchange_kernels JE_TABLE(je_exchange) = {pack, merge};
