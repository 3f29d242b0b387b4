/* Fold-in with no random draws. Each pair of tokens counts as often as training would have drawn it,
 * and the negatives by their expectation. So a token's rows are read once, and not for each window.
 */

/* Tokens are paired within runs of at most so many, whose rows stay in the first-level cache. */
enum { RUN_TOKENS = 32, RUN_CELLS = RUN_TOKENS * RUN_TOKENS };

/* In a document longer than a run, a token is left out if its chance to survive subsampling is under
 * this part of the mean. */
#define LEAST_KEEP 0.5f

/* `places` are where the tokens would be in the subsampled text, on average. */
typedef struct {
    uint32_t count, ids[RUN_TOKENS];
    float keep[RUN_TOKENS], places[RUN_TOKENS];
} token_run;

/* Pairs come in blocks of QUADS inputs by four outputs, a SIMD vector for each. */
typedef struct {
    float *weights;     /* [block] */
    float *likelihoods; /* [block][topic], each pair on a scale of its own */
    float *noise;       /* [topic][token of the run] */
    float *rows;        /* the run's inputs, then its outputs, then four negatives */
    float *scales;      /* [block], each pair's weight over its mixed likelihood */
    size_t blocks;
    void *end;
} pair_table;

JE_INLINE pair_table lay_out_pairs(const je_ste_model *model, uint32_t topics, uint32_t tokens,
                                   void *scratch) {
    uintptr_t cursor = (uintptr_t)scratch;
    const size_t bytes = round_up(tokens, RUN_TOKENS) / RUN_TOKENS * RUN_CELLS * sizeof(float);
    pair_table table = {.blocks = 0};
    table.rows = allocate(&cursor, (2 * RUN_TOKENS + 4) * model->stride * sizeof(float));
    table.noise = allocate(&cursor, (size_t)topics * RUN_TOKENS * sizeof(float));
    table.scales = allocate(&cursor, bytes);
    table.weights = allocate(&cursor, bytes);
    table.likelihoods = allocate(&cursor, topics * bytes);
    table.end = (void *)cursor;
    return table;
}

static size_t fit_pairs_bytes(const je_ste_model *model, uint32_t topics, uint32_t tokens) {
    return (size_t)(uintptr_t)lay_out_pairs(model, topics, tokens, NULL).end;
}

/* The word's vector in the topic: its shared row, or else a sum that is made in `spare`. */
JE_INLINE float *topic_row(const je_ste_model *model, je_ste_side side, uint32_t word, uint32_t topic,
                           float *spare) {
    float *shared = side.shared + word * model->stride;
    const int64_t row = je_offset_row(model, word, topic);
    if (row < 0) return shared;
    const float *offset = side.offsets + (size_t)row * model->stride;
    for (size_t k = 0; k < model->stride; k += JE_LANES)
        v_store(spare + k, v_load(shared + k) + v_load(offset + k));
    return spare;
}

JE_INLINE uint64_t *noise_cell(const je_ste_noise *noise, uint64_t key) {
    return noise->cache + (key & (((uint64_t)1 << noise->cache_bits) - 1));
}

/* Threads share the cache. A cell holds its key and its value together, so it is never half written,
 * and the value is the same whoever works it out. */
static float noise_term(const je_ste_model *model, const je_ste_noise *noise, uint32_t word,
                        uint32_t topic, float *input, float *spare) {
    const uint64_t key = (uint64_t)word * noise->topics + topic, tag = (key >> noise->cache_bits) + 1;
    uint64_t *cell = noise_cell(noise, key);
    const uint64_t known = __atomic_load_n(cell, __ATOMIC_RELAXED);
    uint32_t bits = (uint32_t)known;
    float term;
    if (known >> 32 == tag) return memcpy(&term, &bits, sizeof term), term;

    const uint32_t *words = noise->words + word % noise->groups * noise->each;
    vfloat logs = {0};
    for (uint32_t n = 0; n < noise->each; n += 4) {
        float *outputs[4];
        for (uint32_t o = 0; o < 4; o++)
            outputs[o] = topic_row(model, model->output, words[n + o], topic, spare + o * model->stride);
        logs -= v_log(1.0f + v_exp(block_scores(&input, 1, outputs, model->stride)));
    }
    term = (logs[0] + logs[1] + logs[2] + logs[3]) * model->negative_weight *
           (float)model->negatives / (float)noise->each;
    memcpy(&bits, &term, sizeof bits);
    __atomic_store_n(cell, tag << 32 | bits, __ATOMIC_RELAXED);
    return term;
}

/* How often training would pair each of QUADS inputs with each of four outputs. */
JE_INLINE vfloat expected_counts(const je_ste_model *model, const token_run *run, uint32_t input,
                              uint32_t output) {
    vfloat distances, kept, chances;
    for (uint32_t lane = 0; lane < JE_LANES; lane++) {
        const uint32_t i = input + lane / 4, o = output + lane % 4;
        distances[lane] = run->places[i] - run->places[o];
        kept[lane] = run->keep[i] + run->keep[o];
        chances[lane] = i == o ? 0 : run->keep[i] * run->keep[o];
    }
    vfloat room = v_max((float)model->window - (v_abs(distances) - kept / 2), v_splat(0));
    return chances * (model->dynamic_window ? room / (float)model->window : v_min(room, v_splat(1)));
}

JE_INLINE void score_run(const je_ste_model *model, const je_ste_noise *noise, token_run *run,
                         je_mixture mixture, pair_table *table) {
    const size_t stride = model->stride, topics = mixture.count;
    const uint32_t padded = round_up(run->count, 4);
    for (uint32_t t = run->count; t < padded; t++) run->keep[t] = run->places[t] = 0;
    uint8_t first_input[RUN_CELLS / JE_LANES], first_output[RUN_CELLS / JE_LANES];
    size_t blocks = 0;
    for (uint32_t i = 0; i < run->count; i += QUADS)
        for (uint32_t o = 0; o < run->count; o += 4) {
            const vfloat weights = expected_counts(model, run, i, o);
            v_store(table->weights + (table->blocks + blocks) * JE_LANES, weights);
            first_input[blocks] = (uint8_t)i, first_output[blocks] = (uint8_t)o;
            blocks += v_sum(weights) > 0;
        }

    float *likelihoods = table->likelihoods + table->blocks * topics * JE_LANES;
    float *inputs[RUN_TOKENS], *outputs[RUN_TOKENS], top[RUN_TOKENS];
    for (uint32_t t = 0; t < RUN_TOKENS; t++) top[t] = -INFINITY;
    memset(table->noise, 0, topics * RUN_TOKENS * sizeof(float));
    for (size_t z = 0; z < topics; z++) {
        const uint32_t topic = mixture.topics[z];
        for (uint32_t t = 0; t < run->count; t++) {
            inputs[t] = topic_row(model, model->input, run->ids[t], topic, table->rows + t * stride);
            outputs[t] = topic_row(model, model->output, run->ids[t], topic,
                                   table->rows + (RUN_TOKENS + t) * stride);
            const float term = table->noise[z * RUN_TOKENS + t] = noise_term(
                model, noise, run->ids[t], topic, inputs[t], table->rows + 2 * RUN_TOKENS * stride);
            top[t] = term > top[t] ? term : top[t];
        }
        for (uint32_t t = run->count; t < padded; t++) inputs[t] = outputs[t] = inputs[0];
        for (size_t b = 0; b < blocks; b++)
            v_store(likelihoods + (b * topics + z) * JE_LANES,
                    block_scores(inputs + first_input[b], QUADS, outputs + first_output[b], stride));
    }
    for (size_t z = 0; z < topics; z++) {
        /* The floors keep products of likelihoods clear of subnormal numbers, which are slow. */
        float *factors = table->noise + z * RUN_TOKENS;
        for (uint32_t t = 0; t < run->count; t += JE_LANES) {
            vfloat behind = v_min(v_load(factors + t) - v_load(top + t), v_splat(0));
            v_store(factors + t, v_exp(v_max(behind, v_splat(-20.0f))));
        }
        for (size_t b = 0; b < blocks; b++) {
            float *cell = likelihoods + (b * topics + z) * JE_LANES;
            vfloat factor;
            for (int lane = 0; lane < JE_LANES; lane++) factor[lane] = factors[first_input[b] + lane / 4];
            v_store(cell, factor / (1.0f + v_exp(v_min(-v_load(cell), v_splat(20.0f)))));
        }
    }
    table->blocks += blocks;
}

/* Cuts the tokens that count into equal runs, and scores as many as `tokens` allows, evenly spread. */
JE_INLINE void score_document(const je_ste_model *model, const je_ste_noise *noise, je_document document,
                              je_mixture mixture, uint32_t tokens, pair_table *table) {
    double kept = 0;
    for (size_t t = 0; t < document.length; t++) kept += model->keep[document.ids[t]];
    float least = LEAST_KEEP * (float)(kept / (double)document.length);
    uint64_t count = 0;
    for (size_t t = 0; t < document.length; t++) count += model->keep[document.ids[t]] >= least;
    if (count < 2 || document.length <= RUN_TOKENS) least = 0, count = document.length;

    const uint64_t runs = (count + RUN_TOKENS - 1) / RUN_TOKENS;
    const uint64_t most = round_up(tokens, RUN_TOKENS) / RUN_TOKENS, scored = runs < most ? runs : most;
    size_t t = 0;
    for (uint64_t number = 0, passed = 0; number < scored; number++) {
        const uint64_t chosen = (2 * number + 1) * runs / (2 * scored);
        const uint64_t first = chosen * count / runs, end = (chosen + 1) * count / runs;
        for (; passed < first; t++) passed += model->keep[document.ids[t]] >= least;
        token_run run;
        run.count = 0;
        for (float place = 0; passed < end; t++) {
            const float keep = model->keep[document.ids[t]];
            if (keep >= least) {
                prefetch_word(model, model->input, document.ids[t], mixture, 0);
                prefetch_word(model, model->output, document.ids[t], mixture, 0);
                __builtin_prefetch(noise_cell(noise, (uint64_t)document.ids[t] * noise->topics));
                run.ids[run.count] = document.ids[t], run.keep[run.count] = keep;
                run.places[run.count++] = place + keep / 2;
                passed++;
            }
            place += keep;
        }
        score_run(model, noise, &run, mixture, table);
    }
}

JE_INLINE void fit_expected(const je_ste_model *model, const je_ste_noise *noise, je_document document,
                            je_mixture mixture, uint32_t tokens, uint32_t iterations, void *scratch) {
    const size_t topics = mixture.count, step = topics * JE_LANES;
    pair_table table = lay_out_pairs(model, mixture.count, tokens, scratch);
    score_document(model, noise, document, mixture, tokens, &table);
    float *shares = mixture.shares;
    while (table.blocks && iterations--) {
        for (size_t b = 0; b < table.blocks; b++) {
            const float *block = table.likelihoods + b * step;
            vfloat total = v_splat(1e-30f);
            for (size_t z = 0; z < topics; z++) total += shares[z] * v_load(block + z * JE_LANES);
            v_store(table.scales + b * JE_LANES, v_load(table.weights + b * JE_LANES) / total);
        }
        float total = 0;
        for (size_t z = 0; z < topics; z++) {
            const float *cells = table.likelihoods + z * JE_LANES;
            vfloat sum = {0};
            for (size_t b = 0; b < table.blocks; b++)
                sum += v_load(table.scales + b * JE_LANES) * v_load(cells + b * step);
            total += shares[z] *= v_sum(sum);
        }
        const float scale = 1 / total;
        for (size_t z = 0; z < topics; z++) shares[z] = shares[z] * scale + 1e-12f;
    }
}

static void fit_pairs(const je_ste_model *model, const je_ste_noise *noise, je_document document,
                      je_mixture mixture, uint32_t tokens, uint32_t iterations, void *scratch) {
    if (document.length < 2 || mixture.count < 2 || !iterations) return;
    je_ste_model copy = *model;
    if (JE_SPECIALIZE && copy.stride == JE_DEFAULT_STRIDE) {
        copy.stride = JE_DEFAULT_STRIDE;
        fit_expected(&copy, noise, document, mixture, tokens, iterations, scratch);
    } else {
        fit_expected(&copy, noise, document, mixture, tokens, iterations, scratch);
    }
}
