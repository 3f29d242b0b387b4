/* Working copies of a word's vectors in the live topics.
 *
 * A word is taken once, moved by all the windows that it is in, and returned once. That keeps the
 * cost of tying out of the inner loops, and other cores out of their cache lines.
 */
#include "random.h"
#include "simd.h"
#include "ste/ste.h"

typedef struct {
    float *shared;
    float **offsets;    /* per live topic; NULL where the word has none */
    float *rows;        /* per live topic */
    float *rows_before; /* the same, as they were taken */
    uint32_t uses;
} held_word;

JE_INLINE void prefetch_row(const float *row, size_t stride, int to_write) {
    if (to_write)
        row_prefetch(row, stride);
    else
        row_prefetch_to_read(row, stride);
}

JE_INLINE void prefetch_word(const je_ste_model *model, je_ste_side side, uint32_t word,
                             je_mixture mixture, int to_return) {
    prefetch_row(side.shared + word * model->stride, model->stride, to_return);
    for (uint32_t z = 0; model->index && z < mixture.count; z++) {
        int64_t row = je_offset_row(model, word, mixture.topics[z]);
        if (row >= 0) prefetch_row(side.offsets + (size_t)row * model->stride, model->stride, to_return);
    }
}

JE_INLINE void take_word(const je_ste_model *model, je_ste_side side, uint32_t word,
                         je_mixture mixture, int to_return, held_word *held) {
    const size_t stride = model->stride;
    const float *shared = held->shared = side.shared + word * stride;
    held->uses = 0;
    for (uint32_t z = 0; z < mixture.count; z++) {
        int64_t row = je_offset_row(model, word, mixture.topics[z]);
        const float *offset = held->offsets[z] = row < 0 ? NULL : side.offsets + (size_t)row * stride;
        float *copy = held->rows + z * stride, *before = held->rows_before + z * stride;
        for (size_t k = 0; k < stride; k += JE_LANES) {
            vfloat value = v_load(shared + k);
            if (offset) value += v_load(offset + k);
            v_store(copy + k, value);
            if (to_return) v_store(before + k, value);
        }
    }
}

/* Shares out how far each copy has moved, and shrinks the offsets once for each use. */
JE_INLINE void return_word(const je_ste_model *model, je_mixture mixture, float rate,
                           const held_word *held) {
    const size_t stride = model->stride;
    const float to_shared = model->shared_step, to_offset = 1 - to_shared;
    float *shared = held->shared;
    for (uint32_t z = 0; z < mixture.count; z++) {
        const float *copy = held->rows + z * stride, *before = held->rows_before + z * stride;
        float *offset = held->offsets[z];
        if (!offset) {
            for (size_t k = 0; k < stride; k += JE_LANES)
                v_store(shared + k, v_load(shared + k) + (v_load(copy + k) - v_load(before + k)));
            continue;
        }
        float decay = to_offset * rate * model->shrinkage * mixture.shares[z] * (float)held->uses;
        float left = decay < 1 ? 1 - decay : 0;
        for (size_t k = 0; k < stride; k += JE_LANES) {
            vfloat moved = v_load(copy + k) - v_load(before + k);
            v_store(shared + k, v_load(shared + k) + to_shared * moved);
            v_store(offset + k, left * v_load(offset + k) + to_offset * moved);
        }
    }
}

JE_INLINE void prefetch_index(const je_ste_model *model, uint32_t word) {
    if (model->index) __builtin_prefetch(model->index + (size_t)word * model->groups_per_word);
}

JE_INLINE int survives(const je_ste_model *model, uint32_t word, uint64_t *random) {
    return (float)(je_random(random) >> 40) * 0x1p-24f < model->keep[word];
}

JE_INLINE uint32_t draw_reach(const je_ste_model *model, uint64_t *random) {
    return model->dynamic_window ? 1 + je_random_below(random, model->window) : model->window;
}
