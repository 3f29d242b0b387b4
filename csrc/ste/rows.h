/* Working copies of a word's vectors in the live topics.
 *
 * A word's shared row and offsets are added into a copy once, all the windows that it is in update
 * the copy, and the change is written back once. So the inner loops see plain rows, in cache lines
 * that no other core touches.
 */
#include "random.h"
#include "simd.h"
#include "ste/ste.h"

typedef struct {
    float *shared;
    float **offsets;    /* per live topic; NULL where the word has none */
    float *rows;        /* per live topic */
    float *rows_before; /* the same, as they were copied */
    uint32_t uses;      /* windows that have updated the copy */
    uint32_t word;
} word_copy;

JE_INLINE void prefetch_row(const float *row, size_t stride, int to_write) {
    if (to_write)
        row_prefetch(row, stride);
    else
        row_prefetch_to_read(row, stride);
}

JE_INLINE void prefetch_word(const je_ste_model *model, je_ste_side side, uint32_t word,
                             je_mixture mixture, int to_write) {
    prefetch_row(side.shared + word * model->stride, model->stride, to_write);
    for (uint32_t z = 0; model->index && z < mixture.count; z++) {
        int64_t row = je_offset_row(model, word, mixture.topics[z]);
        if (row >= 0) prefetch_row(side.offsets + (size_t)row * model->stride, model->stride, to_write);
    }
}

JE_INLINE void copy_word(const je_ste_model *model, je_ste_side side, uint32_t word,
                         je_mixture mixture, int to_write, word_copy *copy) {
    const size_t stride = model->stride;
    const float *shared = copy->shared = side.shared + word * stride;
    copy->uses = 0;
    copy->word = word;
    for (uint32_t z = 0; z < mixture.count; z++) {
        int64_t row = je_offset_row(model, word, mixture.topics[z]);
        const float *offset = copy->offsets[z] = row < 0 ? NULL : side.offsets + (size_t)row * stride;
        float *current = copy->rows + z * stride, *before = copy->rows_before + z * stride;
        for (size_t k = 0; k < stride; k += JE_LANES) {
            vfloat value = v_load(shared + k);
            if (offset) value += v_load(offset + k);
            v_store(current + k, value);
            if (to_write) v_store(before + k, value);
        }
    }
}

/* The part of a copy's change that is kept. In a text that repeats one word, all of a window's
 * changes fall on the same rows, and at a high rate their sum would overshoot ever further. */
JE_INLINE float kept_part(const je_ste_model *model, const float *current, const float *before) {
    if (!model->longest_move) return 1;
    vfloat squares = {0};
    for (size_t k = 0; k < model->stride; k += JE_LANES) {
        vfloat moved = v_load(current + k) - v_load(before + k);
        squares += moved * moved;
    }
    const float length = __builtin_sqrtf(v_sum(squares));
    return length > model->longest_move ? model->longest_move / length : 1;
}

/* Divides each topic's change between the shared row and the offset, and applies --shrinkage to
 * the offset once for each use. */
JE_INLINE void write_back(const je_ste_model *model, je_mixture mixture, float rate,
                           const word_copy *copy) {
    const size_t stride = model->stride;
    const float to_shared = model->shared_step, to_offset = 1 - to_shared;
    float *shared = copy->shared;
    for (uint32_t z = 0; z < mixture.count; z++) {
        const float *current = copy->rows + z * stride, *before = copy->rows_before + z * stride;
        float *offset = copy->offsets[z];
        if (!offset) {
            for (size_t k = 0; k < stride; k += JE_LANES)
                v_store(shared + k, v_load(shared + k) + (v_load(current + k) - v_load(before + k)));
            continue;
        }
        float decay = to_offset * rate * model->shrinkage * mixture.shares[z] * (float)copy->uses;
        float left = decay < 1 ? 1 - decay : 0;
        const float kept = kept_part(model, current, before);
        for (size_t k = 0; k < stride; k += JE_LANES) {
            vfloat moved = kept * (v_load(current + k) - v_load(before + k));
            v_store(shared + k, v_load(shared + k) + to_shared * moved);
            v_store(offset + k, left * v_load(offset + k) + to_offset * moved);
        }
    }
}

/* An implicit step, which no strength can make overshoot the mean. */
JE_INLINE void pull_row(float *row, const float *mean, float strength, size_t stride) {
    const float left = 1 / (1 + strength);
    for (size_t k = 0; k < stride; k += JE_LANES)
        v_store(row + k, v_load(mean + k) + left * (v_load(row + k) - v_load(mean + k)));
}

/* After write_back, draws the word's rows towards the prior's means, once for each use. */
JE_INLINE void pull_back(const je_ste_model *model, je_ste_side side, je_ste_prior prior,
                         je_mixture mixture, float rate, const word_copy *copy) {
    const size_t stride = model->stride, place = copy->word * stride;
    const float strength = rate * prior.stiffness * model->pulls[copy->word] * (float)copy->uses;
    if (!(strength > 0)) return;
    pull_row(copy->shared, prior.means.shared + place, strength, stride);
    for (uint32_t z = 0; z < mixture.count; z++)
        if (copy->offsets[z])
            pull_row(copy->offsets[z], prior.means.offsets + (copy->offsets[z] - side.offsets),
                     strength * mixture.shares[z], stride);
}

JE_INLINE void prefetch_index(const je_ste_model *model, uint32_t word) {
    if (model->index) __builtin_prefetch(model->index + (size_t)word * model->groups_per_word);
}

/* Whether subsampling keeps this occurrence of the word. */
JE_INLINE int survives(const je_ste_model *model, uint32_t word, uint64_t *random) {
    return (float)(je_random(random) >> 40) * 0x1p-24f < model->keep[word];
}

/* How many words on each side of the centre a window has. */
JE_INLINE uint32_t draw_radius(const je_ste_model *model, uint64_t *random) {
    return model->dynamic_window ? 1 + je_random_below(random, model->window) : model->window;
}
