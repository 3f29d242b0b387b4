/* What one core can do at best: `limits fma`, `limits read`, `limits copy` or
 * `limits rows COUNT STRIDE` prints a rate per second of CPU time, the best of several trials. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "random.h"
#include "simd.h"

enum { TRIALS = 5, CHAINS = 12, AHEAD = 8, PICKS = 1 << 20, HUGE_PAGE = 2 << 20 };
/* The size of the streamed array: 512 MiB, far more than a cache holds. */
static const size_t STREAM_FLOATS = (size_t)128 << 20;

static volatile float sink = 0.5f;
static float *table;
static uint32_t picks[PICKS + AHEAD];
static size_t stride;

/* Runs enough independent multiply-add chains to hide their latency. Returns the operations. */
static double multiply_add(void) {
    const long steps = 20000000;
    vfloat sums[CHAINS], factor = v_splat(sink), term = v_splat(sink);
    for (int c = 0; c < CHAINS; c++) sums[c] = v_splat((float)c);
    for (long step = 0; step < steps; step++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * factor + term;
    }
    for (int c = 1; c < CHAINS; c++) sums[0] += sums[c];
    sink = 0.5f + 0 * v_sum(sums[0]);
    return 2.0 * JE_LANES * CHAINS * (double)steps;
}

/* Reads the array once. Returns the bytes read. */
static double read_stream(void) {
    vint bits = {0};
    for (size_t k = 0; k < STREAM_FLOATS; k += JE_LANES) bits |= (vint)v_load(table + k);
    sink = v_sum((vfloat)bits);
    return 4.0 * (double)STREAM_FLOATS;
}

/* Copies one half of the array over the other. Returns the bytes copied. */
static double copy_stream(void) {
    memcpy(table, table + STREAM_FLOATS / 2, 2 * STREAM_FLOATS);
    return 2.0 * (double)STREAM_FLOATS;
}

/* Rows picked at random, each read and written back: the least that a training step does. */
static double update_rows(void) {
    const vfloat step = v_splat(sink);
    const size_t floats = stride;
    for (size_t n = 0; n < PICKS; n++) {
        float *row = table + picks[n] * floats;
        row_prefetch(table + picks[n + AHEAD] * floats, floats);
        for (size_t k = 0; k < floats; k += JE_LANES) v_store(row + k, v_load(row + k) + step);
    }
    return PICKS;
}

static void allocate(size_t floats) {
    size_t bytes = (4 * floats / HUGE_PAGE + 1) * HUGE_PAGE;
    if (!(table = aligned_alloc(HUGE_PAGE, bytes))) exit(1);
#ifdef MADV_HUGEPAGE
    madvise(table, bytes, MADV_HUGEPAGE);
#endif
    for (size_t k = 0; k < floats; k++) table[k] = 1;
}

int main(int argc, char **argv) {
    double (*work)(void) = multiply_add;
    if (argc == 4 && !strcmp(argv[1], "rows")) {
        uint32_t rows = (uint32_t)atol(argv[2]);
        uint64_t random = 0;
        stride = (size_t)atol(argv[3]);
        for (size_t n = 0; n < PICKS + AHEAD; n++) picks[n] = je_random_below(&random, rows);
        allocate(rows * stride);
        work = update_rows;
    } else if (argc == 2 && strcmp(argv[1], "fma")) {
        allocate(STREAM_FLOATS);
        work = strcmp(argv[1], "read") ? copy_stream : read_stream;
    }
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        clock_t started = clock();
        double done = work(), rate = done * CLOCKS_PER_SEC / (double)(clock() - started + 1);
        if (rate > best) best = rate;
    }
    printf("%g\n", best);
    return 0;
}
