/* Topics of a document and of its tokens, with the vectors fixed. */

/* The most pairs that so many windows hold, rounded up to a multiple of every build's lanes. */
JE_INLINE size_t pair_capacity(const je_ste_model *model, uint32_t windows) {
    return ((size_t)windows * 2 * model->window + 15) / 16 * 16;
}

static size_t fit_bytes(const je_ste_model *model, uint32_t topics, uint32_t windows) {
    return pair_capacity(model, windows) * count_pairings(model, topics) * sizeof(float);
}

/* Adds up to `radius` of the tokens on one side of `centre` that survive subsampling. */
JE_INLINE void add_side(window *w, je_document document, size_t centre, ptrdiff_t direction,
                         uint32_t radius, uint64_t *random) {
    for (size_t t = centre + (size_t)direction; radius && t < document.length; t += (size_t)direction)
        if (survives(w->model, document.ids[t], random)) {
            word_copy *word = &w->input_copies[w->inputs];
            copy_word(w->model, w->model->input, document.ids[t], w->mixture, 0, word);
            add_input(w, word);
            radius--;
        }
}

/* Scores windows as training would draw them, with centres spread evenly over the kept tokens.
 * Writes likelihoods[pairing][pair], each pair on a scale of its own. Returns the pairs' count. */
static size_t sample_likelihoods(window *w, je_document document, uint32_t windows, uint64_t random,
                                 float *likelihoods) {
    const je_ste_model *model = w->model;
    const size_t capacity = pair_capacity(model, windows);
    double kept = 0;
    for (size_t t = 0; t < document.length; t++) kept += model->keep[document.ids[t]];
    for (uint32_t p = 0; p < w->pairing_count; p++) w->pairings[p].log_prior = 0;

    size_t pairs = 0, centre = 0;
    double passed = model->keep[document.ids[0]];
    for (uint32_t drawn = 0; drawn < windows; drawn++) {
        while (passed < (drawn + 0.5) * kept / windows && centre + 1 < document.length)
            passed += model->keep[document.ids[++centre]];
        const uint32_t radius = draw_radius(model, &random);
        w->inputs = 0;
        add_side(w, document, centre, -1, radius, &random);
        add_side(w, document, centre, 1, radius, &random);
        copy_outputs(w, document.ids[centre], &random);
        score(w, 1);
        e_step(w, 0);
        for (uint32_t p = 0; p < w->pairing_count; p++)
            for (uint32_t i = 0; i < w->inputs; i++)
                likelihoods[p * capacity + pairs + i] = w->pair_weights[p * w->cells + 4 * i];
        pairs += w->inputs;
    }
    for (uint32_t p = 0; p < w->pairing_count; p++)
        for (size_t i = pairs; i % JE_LANES; i++) likelihoods[p * capacity + i] = 0;
    return pairs;
}

static void fit(const je_ste_model *model, je_document document, je_mixture mixture,
                uint32_t windows, uint32_t iterations, uint64_t random, void *scratch) {
    if (document.length < 2 || mixture.count < 2 || !iterations) return;
    window w = open_window(model, mixture, scratch);
    float *likelihoods = w.extra, *priors = w.pair_weights;
    const size_t capacity = pair_capacity(model, windows);
    const size_t pairs = sample_likelihoods(&w, document, windows, random, likelihoods);
    while (iterations--) {
        for (uint32_t p = 0; p < w.pairing_count; p++)
            priors[p] = pairing_prior(&w, w.pairings[p]) + 1e-12f;
        memset(w.posterior_sums, 0, w.pairing_count * sizeof(vfloat));
        for (size_t i = 0; i < pairs; i += JE_LANES) {
            vfloat total = v_splat(1e-30f);
            for (uint32_t p = 0; p < w.pairing_count; p++)
                total += priors[p] * v_load(likelihoods + p * capacity + i);
            vfloat scale = 1.0f / total;
            for (uint32_t p = 0; p < w.pairing_count; p++) {
                float *sum = w.posterior_sums + p * JE_LANES;
                v_store(sum,
                        v_load(sum) + priors[p] * v_load(likelihoods + p * capacity + i) * scale);
            }
        }
        update_shares(&w);
    }
}

/* log sum over z' of p(z'|z) l(i, z, z'), from `pair_weights` as `score` left them. */
JE_INLINE float context_log_likelihood(const window *w, uint32_t input, uint32_t z) {
    const uint32_t topics = w->mixture.count;
    const float *logs = w->pair_weights + 4 * input;
    if (w->pairing_count == topics) return logs[z * w->cells];
    const float log_share = logf(w->mixture.shares[z] + 1e-30f);
    float top = -INFINITY, total = 0;
    for (uint32_t p = z * topics; p < (z + 1) * topics; p++)
        top = fmaxf(top, logs[p * w->cells] + w->pairings[p].log_prior);
    for (uint32_t p = z * topics; p < (z + 1) * topics; p++)
        total += expf(logs[p * w->cells] + w->pairings[p].log_prior - top);
    return top + logf(total) - log_share;
}

static void softmax(float *logs, uint32_t count) {
    float top = logs[0], total = 0;
    for (uint32_t z = 1; z < count; z++) top = logs[z] > top ? logs[z] : top;
    for (uint32_t z = 0; z < count; z++) total += logs[z] = expf(logs[z] - top);
    for (uint32_t z = 0; z < count; z++) logs[z] /= total;
}

/* A context word counts as often as training would have paired it with the token. Its negatives
 * depend only on its position, so a document may be cut into ranges anywhere. */
static void posteriors(const je_ste_model *model, je_document document, je_mixture mixture,
                       size_t first, size_t last, uint64_t seed, float *rows, void *scratch) {
    window w = open_window(model, mixture, scratch);
    const size_t widest = model->window, slots = 2 * widest + 1, topics = mixture.count;
    for (size_t cell = 0; cell < (last - first) * topics; cell++)
        rows[cell] = cell < topics ? logf(mixture.shares[cell] + 1e-30f) : rows[cell - topics];

    size_t copied = first;
    for (size_t centre = first > widest ? first - widest : 0;
         topics > 1 && centre < last + widest && centre < document.length; centre++) {
        const size_t from = centre > first + widest ? centre - widest : first;
        const size_t to = centre + widest < last ? centre + widest + 1 : last;
        for (; copied < to; copied++)
            copy_word(model, model->input, document.ids[copied], mixture, 0,
                      &w.input_copies[copied % slots]);
        w.inputs = 0;
        for (size_t t = from; t < to; t++)
            if (t != centre) add_input(&w, &w.input_copies[t % slots]);
        uint64_t random = je_random_stream(seed, centre);
        copy_outputs(&w, document.ids[centre], &random);
        score(&w, 1);
        for (size_t t = from, input = 0; t < to; t++) {
            if (t == centre) continue;
            float weight = model->evidence_weight * model->keep[document.ids[centre]];
            if (model->dynamic_window)
                weight *= (float)(widest + 1 - (t > centre ? t - centre : centre - t)) / (float)widest;
            for (uint32_t z = 0; z < topics; z++)
                rows[(t - first) * topics + z] += weight * context_log_likelihood(&w, (uint32_t)input, z);
            input++;
        }
    }
    for (size_t t = 0; t < last - first; t++) softmax(rows + t * topics, mixture.count);
}
