/* A window's two matrix products, blocked for registers.
 *
 * Outputs come four at a time. A quad is four neighbouring lanes of a SIMD vector. A vector of
 * scores holds one quad per input, with that input's score against each of the four outputs.
 */
#include "simd.h"

#define QUADS (JE_LANES / 4)

/* PICK(a, b, ...) shuffles within each quad: 0 to 3 name lanes of a, and 4 to 7 lanes of b. */
#define LANE(quad, i) (4 * (quad) + ((i) < 4 ? (i) : JE_LANES + (i)-4))
#define QUAD(q, i, j, k, l) LANE(q, i), LANE(q, j), LANE(q, k), LANE(q, l)
#define WHOLE(q) QUAD(q, 0, 1, 2, 3)
#if QUADS == 1
#define EACH_QUAD(...) QUAD(0, __VA_ARGS__)
#elif QUADS == 2
#define EACH_QUAD(...) QUAD(0, __VA_ARGS__), QUAD(1, __VA_ARGS__)
#define EVEN_QUADS WHOLE(0), WHOLE(2)
#define ODD_QUADS WHOLE(1), WHOLE(3)
#else
#define EACH_QUAD(...) \
    QUAD(0, __VA_ARGS__), QUAD(1, __VA_ARGS__), QUAD(2, __VA_ARGS__), QUAD(3, __VA_ARGS__)
#define EVEN_QUADS WHOLE(0), WHOLE(2), WHOLE(4), WHOLE(6)
#define ODD_QUADS WHOLE(1), WHOLE(3), WHOLE(5), WHOLE(7)
#endif
#define PICK(a, b, ...) __builtin_shufflevector(a, b, EACH_QUAD(__VA_ARGS__))

/* Every lane gets the sum of its quad. */
JE_INLINE vfloat quad_totals(vfloat a) {
    a += PICK(a, a, 2, 3, 0, 1);
    return a + PICK(a, a, 1, 0, 3, 2);
}

/* Lane o of each quad gets the sum of that quad of sums[o]. */
JE_INLINE vfloat transposed_totals(const vfloat sums[4]) {
    vfloat low = PICK(sums[0], sums[1], 0, 4, 1, 5) + PICK(sums[0], sums[1], 2, 6, 3, 7);
    vfloat high = PICK(sums[2], sums[3], 0, 4, 1, 5) + PICK(sums[2], sums[3], 2, 6, 3, 7);
    return PICK(low, high, 0, 1, 4, 5) + PICK(low, high, 2, 3, 6, 7);
}

/* The dot products of `count` inputs, at most QUADS, with four outputs. Other quads are zero. */
JE_INLINE vfloat block_scores(float *const *inputs, int count, float *const *outputs,
                              size_t stride) {
    vfloat sums[QUADS][4] = {{{0}}}, totals[QUADS];
    size_t k = 0;
#pragma GCC unroll 8
    do {
        for (int i = 0; i < count; i++)
            for (int o = 0; o < 4; o++) sums[i][o] += v_load(inputs[i] + k) * v_load(outputs[o] + k);
    } while ((k += JE_LANES) < stride);
    for (int i = 0; i < QUADS; i++) totals[i] = transposed_totals(sums[i]);
#if QUADS > 1
    for (int left = QUADS / 2; left; left /= 2)
        for (int i = 0; i < left; i++)
            totals[i] = __builtin_shufflevector(totals[2 * i], totals[2 * i + 1], EVEN_QUADS) +
                        __builtin_shufflevector(totals[2 * i], totals[2 * i + 1], ODD_QUADS);
#endif
    return totals[0];
}

/* `inputs` is padded with zero rows to a multiple of QUADS. A window has as many words on each
 * side, so its last block is often just half full. */
JE_INLINE void all_scores(float *const *inputs, uint32_t count, float *const *outputs, size_t stride,
                          float *scores) {
    uint32_t i = 0;
    for (; i + QUADS / 2 < count; i += QUADS)
        v_store(scores + 4 * i, block_scores(inputs + i, QUADS, outputs, stride));
    if (QUADS > 1 && i < count)
        v_store(scores + 4 * i, block_scores(inputs + i, QUADS / 2, outputs, stride));
}

/* block_step on `width` vectors of columns, starting at column k. */
JE_INLINE void step_columns(float *const *inputs, uint32_t count, float *const *outputs,
                            const float *steps, size_t k, int width) {
    vfloat before[3][4], change[3][4] = {{{0}}};
    for (int c = 0; c < width; c++)
        for (int o = 0; o < 4; o++) before[c][o] = v_load(outputs[o] + k + c * JE_LANES);
    for (uint32_t i = 0; i < count; i++) {
        float *row = inputs[i] + k;
        vfloat step[4];
        for (int o = 0; o < 4; o++) step[o] = v_splat(steps[4 * i + o]);
        for (int c = 0; c < width; c++) {
            vfloat input = v_load(row + c * JE_LANES), moved = input;
            for (int o = 0; o < 4; o++) {
                change[c][o] += step[o] * input;
                moved += step[o] * before[c][o];
            }
            v_store(row + c * JE_LANES, moved);
        }
    }
    /* Loaded again, since two outputs may be the same row. */
    for (int o = 0; o < 4; o++) {
        float *row = outputs[o] + k;
        for (int c = 0; c < width; c++)
            v_store(row + c * JE_LANES, v_load(row + c * JE_LANES) + change[c][o]);
    }
}

/* inputs += steps . outputs and outputs += steps' . inputs, for steps[count][4]. */
JE_INLINE void block_step(float *const *inputs, uint32_t count, float *const *outputs,
                          const float *steps, size_t stride) {
    size_t k = 0;
#if JE_LANES == 16 /* 32 registers */
    for (; k + 3 * JE_LANES <= stride && k + 4 * JE_LANES != stride; k += 3 * JE_LANES)
        step_columns(inputs, count, outputs, steps, k, 3);
    for (; k + 2 * JE_LANES <= stride; k += 2 * JE_LANES)
        step_columns(inputs, count, outputs, steps, k, 2);
#endif
    for (; k < stride; k += JE_LANES) step_columns(inputs, count, outputs, steps, k, 1);
}
