/* For a word i and a context j with count x, weight f and precision p:
 *
 *     r = w_i . c_j + b_i + b'_j - log((x + theta) / (marginal_i marginal_j))
 *     loss = p f r^2 / 2
 *
 * With g = p f r, the gradients are g c_j for w_i, g w_i for c_j, and g for each bias. A row and
 * its bias share one AdaGrad sum, which gains the squared length of their gradient, scaled.
 */
#include "wemap/pairs.h"
#include "wemap/rows.h"

/* Scales a squared gradient before it is added to the AdaGrad sum. It is the mean over 100
 * dimensions, and stays fixed at any --dim, so that one learning rate suits them all. */
#define ADAGRAD_SCALE 0.01f

typedef struct {
    vfloat squared_error, weight;
} vsums;

/* Does the scalar maths of a batch, one pair in each SIMD lane. Returns the sum of its gradients.
 * `unit_squares` is what a gradient of 1 adds to a word's AdaGrad sum. */
JE_INLINE float score_batch(const je_objective *objective, const je_state *context,
                            float unit_squares, const float *counts, uint32_t size, batch *b,
                            vsums *sums) {
    const vfloat zero = v_splat(0);
    vfloat gradients = zero;
    for (uint32_t n = 0; n < size; n += JE_LANES) {
        vint live = v_first_lanes((int32_t)(size - n));
        vfloat fields[4];
        v_load_fields(b->heads + 4 * n, fields);
        struct {
            vfloat bias, squares, marginal, damping;
        } word = {fields[0], fields[1], fields[2], fields[3]};
        vfloat count = v_load(counts + n), weight = v_splat(1);
        if (objective->alpha > 0) {
            vfloat fraction = count * word.damping * (context->damping / objective->x_max);
            weight = v_exp(objective->alpha * v_min(v_log(fraction), zero));
        }
        weight = v_select(count > zero, weight, v_splat(objective->negative_weight));
        weight = v_select(live, weight, zero);
        vfloat target = v_log((count + objective->theta) / (word.marginal * context->marginal));
        vfloat residual = v_sum_each(b->products + n) + (word.bias + context->bias - target);
        residual = v_select(live, residual, zero);
        sums->squared_error += weight * residual * residual;
        sums->weight += weight;

        vfloat gradient = weight * context->precision * residual;
        vfloat squares = gradient * gradient * unit_squares;
        v_store(b->gradients + n, gradient);
        v_store(b->squares + n, squares);
        v_store(b->steps + n, gradient * objective->rate / v_square_root(word.squares + squares));
        gradients += gradient;
    }
    return v_sum(gradients);
}

/* Trains one context on its `pairs` pairs in the workspace, a batch at a time. */
JE_INLINE void train_context(const je_objective *objective, const je_tile *tile,
                             const je_workspace *space, uint32_t context, uint32_t pairs, batch *b,
                             je_loss *total) {
    const size_t stride = tile->stride;
    const float scale = objective->adagrad ? ADAGRAD_SCALE : 0;
    float *row = tile->contexts.rows + context * stride, *row_gradient = space->row;
    je_state *state = tile->contexts.states + context;
    vsums sums = {v_splat(0), v_splat(0)};
    for (uint32_t first = 0; first < pairs; first += JE_WEMAP_BATCH) {
        uint32_t size = pairs - first < JE_WEMAP_BATCH ? pairs - first : JE_WEMAP_BATCH;
        batch_words words = {tile->words, stride, space->words + first, size};
        float unit_squares = (row_dot(row, row, stride) + 1) * scale;
        FOR_EACH_STRIP(stride, multiply_strip, row, words, b)
        const float *counts = space->counts + first;
        float gradient = score_batch(objective, state, unit_squares, counts, size, b, &sums);
        FOR_EACH_STRIP(stride, update_strip, row, words, b, row_gradient)

        state->squares +=
            (row_dot(row_gradient, row_gradient, stride) + gradient * gradient) * scale;
        float rate = objective->rate / sqrtf(state->squares);
        state->bias -= rate * gradient;
        for (size_t k = 0; k < stride; k += JE_LANES)
            v_store(row + k, v_load(row + k) - rate * v_load(row_gradient + k));
    }
    float squared_error = v_sum(sums.squared_error), weight = v_sum(sums.weight);
    state->squared_error += squared_error;
    state->weight += weight;
    total->loss += state->precision * squared_error / 2;
    total->weight += weight;
}

/* Weight decay, as an implicit step: it divides by 1 + rate * decay and cannot overshoot. */
JE_INLINE void shrink_row(je_block block, uint32_t number, float rate, size_t stride) {
    const je_state *state = block.states + number;
    if (state->decay == 0) return;
    float *row = block.rows + number * stride, root = sqrtf(state->squares);
    float kept = root / (root + rate * state->decay);
    for (size_t k = 0; k < stride; k += JE_LANES) v_store(row + k, v_load(row + k) * kept);
}

/* The same implicit step, towards each row's own mean. It follows the tile's gradient steps, so
 * that a prior of infinite precision leaves the row exactly at its mean. */
JE_INLINE void pull_rows(je_block block, float rate, size_t stride) {
    if (!block.means) return;
    for (uint32_t number = 0; number < block.size; number++) {
        if (block.pulls[number] == 0) continue;
        float *row = block.rows + number * stride, root = sqrtf(block.states[number].squares);
        const float *means = block.means + number * stride;
        float kept = root / (root + rate * block.pulls[number]);
        for (size_t k = 0; k < stride; k += JE_LANES) {
            vfloat mean = v_load(means + k);
            v_store(row + k, mean + (v_load(row + k) - mean) * kept);
        }
    }
}

/* Takes copies: the compiler then knows that a store to a row cannot change them. */
JE_INLINE je_loss train_rows(const je_objective objective, const je_tile tile,
                             const je_workspace space) {
    const size_t stride = tile.stride;
    je_loss total = {0, 0};
    uint64_t random = tile.random;
    batch b;
    memset(&b, 0, sizeof b);
    memset(space.marks, 0, tile.words.size * sizeof *space.marks);
    /* If most words will be used, prefetching them in order is cheaper than a cache miss each. */
    int dense = tile.count >= tile.words.size;
    for (uint32_t word = 0; word < tile.words.size; word++) {
        if (dense) row_prefetch(tile.words.rows + word * stride, stride);
        shrink_row(tile.words, word, objective.rate, stride);
    }
    size_t cursor = 0;
    for (uint32_t context = 0; context < tile.contexts.size; context++) {
        shrink_row(tile.contexts, context, objective.rate, stride);
        if (cursor == tile.count || tile.pairs[cursor].context != context) continue;
        uint32_t pairs = je_choose_pairs(&tile, objective.negative, &space, &cursor, &random);
        if (cursor < tile.count)
            row_prefetch(tile.contexts.rows + tile.pairs[cursor].context * stride, stride);
        train_context(&objective, &tile, &space, context, pairs, &b, &total);
    }
    pull_rows(tile.words, objective.rate, stride);
    pull_rows(tile.contexts, objective.rate, stride);
    return total;
}

/* Rows of the default length get a version in which that is a constant. */
static je_loss train_tile(const je_objective *objective, const je_tile *shared_tile,
                          const je_workspace *space) {
    je_tile tile = *shared_tile;
    if (!JE_SPECIALIZE || tile.stride != JE_DEFAULT_STRIDE) return train_rows(*objective, tile, *space);
    tile.stride = JE_DEFAULT_STRIDE;
    return train_rows(*objective, tile, *space);
}

const je_wemap_kernels JE_TABLE(je_wemap) = {train_tile};
