/* EM on one window. Its words are the inputs; its centre and the negatives are the outputs.
 *
 * A pairing gives the inputs one live topic z and the outputs one, z'. For input i,
 *
 *     log l(i, z, z') = log s(V[c,z'] . U[i,z]) + weight * sum_n log s(-V[n,z'] . U[i,z])   Eq. 9
 *     prior(z, z')    = p(z|d) * (same_topic * [z = z'] + (1 - same_topic) * p(z'|d))
 *
 * and the gradient of log sum(prior * l) is skip-gram's, times the posterior (Eq. 6, 10, 11).
 */
#include <math.h>

#include "ste/products.h"
#include "ste/rows.h"

typedef struct {
    uint32_t input, output; /* indices into the mixture */
    float log_prior;
} topic_pairing;

/* One thread's working state, laid out in its scratch space. Quads are explained in products.h. */
typedef struct {
    const je_ste_model *model;
    je_mixture mixture;
    uint32_t inputs, input_capacity, output_capacity, pairing_count;
    size_t cells; /* floats per pairing and four outputs: 4 * input_capacity */
    word_copy *input_copies, *output_copies;
    float **input_rows, **output_rows; /* [topic][capacity] */
    float *zero_row;                   /* pads the inputs and outputs to whole blocks */
    topic_pairing *pairings;
    float *signs, *weights; /* of each output's term in Eq. 9; a vector for every four outputs */
    float *slopes;          /* [pairing][four outputs][cells]: d log l / d score */
    float *pair_weights;    /* [pairing][cells], equal within a quad: log l, then the posterior */
    float *posterior_sums;  /* a vector per pairing, for Eq. 8 */
    uint32_t *negatives;    /* those of the next step, then those of the one after */
    uint64_t *noise_draws;  /* for the step after those */
    uint64_t noise_random, reuse_random; /* the generator now, and where it is rewound to */
    uint32_t noise_steps;
    void *extra; /* the rest of the scratch space, for the caller */
} window;

JE_INLINE uint32_t round_up(uint32_t count, uint32_t unit) { return (count + unit - 1) / unit * unit; }

JE_INLINE uint32_t count_pairings(const je_ste_model *model, uint32_t topics) {
    return model->same_topic < 1 ? topics * topics : topics;
}

/* Bump allocation, in whole cache lines. */
JE_INLINE void *allocate(uintptr_t *cursor, size_t bytes) {
    void *start = (void *)*cursor;
    *cursor += (bytes + 63) & ~(size_t)63;
    return start;
}

JE_INLINE word_copy *allocate_copies(uintptr_t *cursor, uint32_t count, uint32_t topics, size_t stride,
                                 int has_memory) {
    word_copy *words = allocate(cursor, count * sizeof *words);
    float **offsets = allocate(cursor, (size_t)count * topics * sizeof *offsets);
    float *rows = allocate(cursor, count * (topics * stride) * sizeof *rows);
    float *before = allocate(cursor, count * (topics * stride) * sizeof *rows);
    for (size_t i = 0; has_memory && i < count; i++)
        words[i] = (word_copy){NULL, offsets + i * topics, rows + i * topics * stride,
                               before + i * topics * stride, 0, 0};
    return words;
}

/* Divides the scratch space. Given NULL, `extra` tells how much it would take. */
JE_INLINE window lay_out(const je_ste_model *model, uint32_t topics, void *scratch) {
    uintptr_t cursor = (uintptr_t)scratch;
    window w = {.model = model,
                .input_capacity = round_up(2 * model->window, QUADS),
                .output_capacity = round_up(1 + model->negatives, 4),
                .pairing_count = count_pairings(model, topics)};
    w.cells = 4 * (size_t)w.input_capacity;
    w.input_copies = allocate_copies(&cursor, 2 * model->window + 1, topics, model->stride, !!scratch);
    w.output_copies = allocate_copies(&cursor, 1 + model->negatives, topics, model->stride, !!scratch);
    w.input_rows = allocate(&cursor, (size_t)topics * w.input_capacity * sizeof(float *));
    w.output_rows = allocate(&cursor, (size_t)topics * w.output_capacity * sizeof(float *));
    w.zero_row = allocate(&cursor, model->stride * sizeof(float));
    w.pairings = allocate(&cursor, w.pairing_count * sizeof(topic_pairing));
    w.signs = allocate(&cursor, w.output_capacity * sizeof(vfloat) / 4);
    w.weights = allocate(&cursor, w.output_capacity * sizeof(vfloat) / 4);
    w.slopes = allocate(&cursor, w.pairing_count * w.cells * w.output_capacity);
    w.pair_weights = allocate(&cursor, w.pairing_count * w.cells * sizeof(float));
    w.posterior_sums = allocate(&cursor, w.pairing_count * sizeof(vfloat));
    w.negatives = allocate(&cursor, 2 * model->negatives * sizeof(uint32_t));
    w.noise_draws = allocate(&cursor, model->negatives * sizeof(uint64_t));
    w.extra = (void *)cursor;
    return w;
}

JE_INLINE float pairing_prior(const window *w, topic_pairing pairing) {
    const float *shares = w->mixture.shares, same = w->model->same_topic;
    return shares[pairing.input] *
           ((pairing.input == pairing.output ? same : 0) + (1 - same) * shares[pairing.output]);
}

JE_INLINE window open_window(const je_ste_model *model, je_mixture mixture, void *scratch) {
    window w = lay_out(model, mixture.count, scratch);
    w.mixture = mixture;
    memset(w.zero_row, 0, model->stride * sizeof(float));
    memset(w.posterior_sums, 0, w.pairing_count * sizeof(vfloat));
    for (uint32_t p = 0; p < w.pairing_count; p++) {
        topic_pairing *pairing = &w.pairings[p];
        pairing->output = p % mixture.count;
        pairing->input = w.pairing_count > mixture.count ? p / mixture.count : p;
        pairing->log_prior = logf(pairing_prior(&w, *pairing) + 1e-30f);
    }
    for (uint32_t o = 0; o < w.output_capacity; o++) {
        for (uint32_t lane = o / 4 * JE_LANES + o % 4, i = 0; i < QUADS; i++, lane += 4) {
            w.signs[lane] = o ? -1 : 1;
            w.weights[lane] = !o ? 1 : o <= model->negatives ? model->negative_weight : 0;
        }
        for (uint32_t z = 0; z < mixture.count; z++)
            w.output_rows[z * w.output_capacity + o] =
                o <= model->negatives ? w.output_copies[o].rows + z * model->stride : w.zero_row;
    }
    return w;
}

JE_INLINE void add_input(window *w, word_copy *word) {
    for (uint32_t z = 0; z < w->mixture.count; z++)
        w->input_rows[z * w->input_capacity + w->inputs] = word->rows + z * w->model->stride;
    w->inputs++;
    word->uses++;
}

/* Copies the centre and fresh negatives, for scoring only. */
JE_INLINE void copy_outputs(window *w, uint32_t centre, uint64_t *random) {
    const je_ste_model *model = w->model;
    for (uint32_t n = 0; n < model->negatives; n++) {
        w->negatives[n] = je_draw_alias(model->noise, model->words, random);
        prefetch_word(model, model->output, w->negatives[n], w->mixture, 0);
    }
    for (uint32_t o = 0; o <= model->negatives; o++)
        copy_word(model, model->output, o ? w->negatives[o - 1] : centre, w->mixture, 0,
                  &w->output_copies[o]);
}

/* Fills `slopes` and, if asked, `pair_weights` with log l. */
JE_INLINE void score(window *w, int with_logs) {
    const uint32_t filled = round_up(w->inputs, QUADS), blocks = w->output_capacity / 4;
    for (uint32_t z = 0; z < w->mixture.count; z++)
        for (uint32_t i = w->inputs; i < filled; i++)
            w->input_rows[z * w->input_capacity + i] = w->zero_row;
    /* Two loops, so that the long chains of the second overlap one another. */
    for (uint32_t p = 0; p < w->pairing_count; p++) {
        float *const *inputs = w->input_rows + w->pairings[p].input * w->input_capacity;
        float *const *outputs = w->output_rows + w->pairings[p].output * w->output_capacity;
        for (uint32_t b = 0; b < blocks; b++)
            all_scores(inputs, w->inputs, outputs + 4 * b, w->model->stride,
                       w->slopes + (p * blocks + b) * w->cells);
    }
    for (uint32_t p = 0; p < w->pairing_count; p++)
        for (uint32_t i = 0; i < filled; i += QUADS) {
            vfloat logs = {0};
            for (uint32_t b = 0; b < blocks; b++) {
                float *cell = w->slopes + (p * blocks + b) * w->cells + 4 * i;
                vfloat sign = v_load(w->signs + b * JE_LANES);
                vfloat weight = v_load(w->weights + b * JE_LANES);
                vfloat odds_against = v_exp(-sign * v_load(cell));
                v_store(cell, sign * weight * (odds_against / (1.0f + odds_against)));
                /* v_log would swallow a NaN, which is how a diverging run shows. */
                if (with_logs) logs -= weight * v_log(1.0f + odds_against) + 0.0f * odds_against;
            }
            if (with_logs) v_store(w->pair_weights + p * w->cells + 4 * i, quad_totals(logs));
        }
}

/* Turns `pair_weights` into posteriors. Returns the sum over the inputs of log sum(prior * l). */
JE_INLINE float e_step(window *w, int with_sum) {
    static const float input_of_lane[16] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};
    vfloat sum = {0};
    for (uint32_t i = 0; i < w->inputs; i += QUADS) {
        vint is_input = v_load(input_of_lane) < v_splat((float)(w->inputs - i));
        float *pair_weights = w->pair_weights + 4 * i;
        vfloat top = v_load(pair_weights) + w->pairings[0].log_prior, total = {0};
        for (uint32_t p = 1; p < w->pairing_count; p++)
            top = v_max(top, v_load(pair_weights + p * w->cells) + w->pairings[p].log_prior);
        for (uint32_t p = 0; p < w->pairing_count; p++) {
            /* The floor keeps products of posteriors clear of subnormal numbers, which are slow. */
            vfloat behind = v_load(pair_weights + p * w->cells) + w->pairings[p].log_prior - top;
            vfloat joint = v_exp(v_max(behind, v_splat(-25.0f)));
            v_store(pair_weights + p * w->cells, joint);
            total += joint;
        }
        vfloat scale = v_select(is_input, 1.0f / total, v_splat(0));
        for (uint32_t p = 0; p < w->pairing_count; p++) {
            vfloat posterior = v_load(pair_weights + p * w->cells) * scale;
            v_store(pair_weights + p * w->cells, posterior);
            v_store(w->posterior_sums + p * JE_LANES,
                    v_load(w->posterior_sums + p * JE_LANES) + posterior);
        }
        if (with_sum) sum += v_select(is_input, top + v_log(total), v_splat(0));
    }
    return with_sum ? v_sum(sum) / 4 : 0;
}

/* The M-step, one pairing after another. */
JE_INLINE void m_step(window *w, float rate) {
    const uint32_t blocks = w->output_capacity / 4;
    for (uint32_t p = 0; p < w->pairing_count; p++)
        for (uint32_t b = 0; b < blocks; b++) {
            float *steps = w->slopes + (p * blocks + b) * w->cells;
            for (uint32_t cell = 0; cell < 4 * w->inputs; cell += JE_LANES) {
                vfloat step = rate * v_load(steps + cell);
                if (w->pairing_count > 1) step *= v_load(w->pair_weights + p * w->cells + cell);
                v_store(steps + cell, step);
            }
            block_step(w->input_rows + w->pairings[p].input * w->input_capacity, w->inputs,
                       w->output_rows + w->pairings[p].output * w->output_capacity + 4 * b, steps,
                       w->model->stride);
        }
}

/* Eq. 8, from a weight per pairing in `posterior_sums`: the mean of the two marginals. */
JE_INLINE void update_shares(const window *w) {
    float total = 0;
    for (uint32_t p = 0; p < w->pairing_count; p++)
        total += v_sum(v_load(w->posterior_sums + p * JE_LANES));
    if (!(total > 0)) return;
    memset(w->mixture.shares, 0, w->mixture.count * sizeof(float));
    for (uint32_t p = 0; p < w->pairing_count; p++) {
        float half = v_sum(v_load(w->posterior_sums + p * JE_LANES)) / (2 * total);
        w->mixture.shares[w->pairings[p].input] += half;
        w->mixture.shares[w->pairings[p].output] += half;
    }
}
