/* One context's row against a batch of words' rows. The context's row stays in registers, a strip
 * of it at a time, so each word's row is read twice and written once.
 */
#ifndef JE_WEMAP_ROWS_H
#define JE_WEMAP_ROWS_H

#include <math.h>

#include "wemap/lanes.h"
#include "wemap/wemap.h"

/* SIMD vectors in a strip. The strip and its gradient must fit in the registers: 32 with AVX-512,
 * and 16 otherwise. */
#define STRIP (JE_LANES == 16 ? 10 : 6)

#define STRIP_CASE(width, function, ...) \
    if (width < STRIP && left == width) function(at, width, __VA_ARGS__); else
/* Calls function(offset, width, ...) for each strip of a row, with a constant width. */
#define FOR_EACH_STRIP(stride, ...)                                                       \
    for (size_t at = 0; at < (stride); at += STRIP * JE_LANES) {                          \
        size_t left = ((stride) - at) / JE_LANES;                                         \
        STRIP_CASE(1, __VA_ARGS__) STRIP_CASE(2, __VA_ARGS__) STRIP_CASE(3, __VA_ARGS__)  \
        STRIP_CASE(4, __VA_ARGS__) STRIP_CASE(5, __VA_ARGS__) STRIP_CASE(6, __VA_ARGS__)  \
        STRIP_CASE(7, __VA_ARGS__) STRIP_CASE(8, __VA_ARGS__) STRIP_CASE(9, __VA_ARGS__)  \
        WHOLE_STRIP(__VA_ARGS__);                                                         \
    }
#define WHOLE_STRIP(function, ...) function(at, STRIP, __VA_ARGS__)

typedef struct {
    vfloat products[JE_WEMAP_BATCH];  /* w . c, not yet summed across lanes */
    float heads[JE_WEMAP_BATCH * 4];  /* the first four numbers of each word's state */
    float gradients[JE_WEMAP_BATCH];  /* of the loss by the score */
    float steps[JE_WEMAP_BATCH];      /* the same, times the word's learning rate */
    float squares[JE_WEMAP_BATCH];    /* what the word's AdaGrad sum gains */
} batch;

typedef struct {
    je_block block;
    size_t stride;
    const uint32_t *numbers;
    uint32_t size;
} batch_words;

JE_INLINE void multiply_strip(size_t at, int width, const float *context, batch_words words,
                              batch *b) {
    vfloat c[STRIP];
    UNROLLED for (int k = 0; k < width; k++) c[k] = v_load(context + at + k * JE_LANES);
    for (uint32_t n = 0; n < words.size; n++) {
        size_t word = words.numbers[n];
        const float *row = words.block.rows + word * words.stride + at;
        vfloat sum = c[0] * v_load(row);
        UNROLLED for (int k = 1; k < width; k++) sum += c[k] * v_load(row + k * JE_LANES);
        if (at == 0) memcpy(b->heads + 4 * n, words.block.states + word, 4 * sizeof(float));
        b->products[n] = at ? b->products[n] + sum : sum;
    }
}

/* Moves the words, and leaves the context's gradient in `row_gradient`. */
JE_INLINE void update_strip(size_t at, int width, const float *context, batch_words words,
                            const batch *b, float *row_gradient) {
    vfloat c[STRIP], sum[STRIP];
    UNROLLED for (int k = 0; k < width; k++) {
        c[k] = v_load(context + at + k * JE_LANES);
        sum[k] = v_splat(0);
    }
    for (uint32_t n = 0; n < words.size; n++) {
        size_t word = words.numbers[n];
        float *row = words.block.rows + word * words.stride + at;
        float gradient = b->gradients[n], step = b->steps[n];
        UNROLLED for (int k = 0; k < width; k++) {
            vfloat w = v_load(row + k * JE_LANES);
            sum[k] += gradient * w;
            v_store(row + k * JE_LANES, w - step * c[k]);
        }
        if (at == 0) {
            words.block.states[word].bias -= step;
            words.block.states[word].squares += b->squares[n];
        }
    }
    UNROLLED for (int k = 0; k < width; k++) v_store(row_gradient + at + k * JE_LANES, sum[k]);
}

JE_INLINE vfloat v_square_root(vfloat x) {
    vfloat root = x;
    for (int n = 0; n < JE_LANES; n++) root[n] = sqrtf(x[n]);
    return root;
}

#endif
