/* One pass of EM over a document. */

/* The loss takes logarithms that the gradient may not need, so one window in so many reports it. */
enum { LOSS_INTERVAL = 8 };

/* A word's rows are prefetched so many tokens before they are copied. */
enum { PREFETCH_AHEAD = 2 };

/* A negative takes three loads, each waiting on the last: its cell of the alias table, its entry
 * in the index, and its rows. So it is drawn three steps early, and moves up one stage a step. */
enum { NOISE_STAGES = 3 };

/* The negatives of REUSE_WINDOWS windows are drawn REUSE_TIMES times over, each time against other
 * inputs. Their rows are then in this core's cache, and need not come from another core's. */
enum { REUSE_WINDOWS = 32, REUSE_TIMES = 4 };

JE_INLINE je_ste_side output_side(const je_ste_model *model, uint32_t word) {
    return word < model->hot_words ? model->hot_output : model->output;
}

JE_INLINE void advance_negatives(window *w) {
    const je_ste_model *model = w->model;
    if (model->shared_negatives && w->noise_steps % REUSE_WINDOWS == 0) {
        if (w->noise_steps % (REUSE_TIMES * REUSE_WINDOWS) == 0) w->reuse_random = w->noise_random;
        w->noise_random = w->reuse_random;
    }
    w->noise_steps++;
    uint32_t *next = w->negatives, *later = next + model->negatives;
    for (uint32_t n = 0; n < model->negatives; n++) {
        next[n] = later[n];
        later[n] = je_alias_of(model->noise, model->words, w->noise_draws[n]);
        w->noise_draws[n] = je_random(&w->noise_random);
        __builtin_prefetch(model->noise + je_alias_column(model->words, w->noise_draws[n]));
        prefetch_index(model, later[n]);
        prefetch_word(model, output_side(model, next[n]), next[n], w->mixture, 1);
    }
}

JE_INLINE void start_negatives(window *w, uint64_t random) {
    w->noise_random = random;
    memset(w->negatives, 0, 2 * w->model->negatives * sizeof *w->negatives);
    memset(w->noise_draws, 0, w->model->negatives * sizeof *w->noise_draws);
    for (int stage = 0; stage < NOISE_STAGES; stage++) advance_negatives(w);
}

/* Trains the inputs that have been added against `centre`, and clears them. */
JE_INLINE void train_window(window *w, uint32_t centre, float rate, je_ste_loss *loss) {
    const je_ste_model *model = w->model;
    const int in_place = !model->index && !model->pulls && w->mixture.count == 1;
    for (uint32_t o = 0; o <= model->negatives; o++) {
        uint32_t word = o ? w->negatives[o - 1] : centre;
        if (in_place)
            w->output_rows[o] = output_side(model, word).shared + word * model->stride;
        else
            copy_word(model, output_side(model, word), word, w->mixture, 1, &w->output_copies[o]);
    }
    if (loss || w->pairing_count > 1) {
        score(w, 1);
        float log_likelihood = e_step(w, loss != NULL);
        if (loss) loss->sum -= log_likelihood, loss->pairs += w->inputs;
    } else {
        score(w, 0);
    }
    advance_negatives(w);
    for (uint32_t left = rate > 0 ? model->inner_iterations : 0; left; left--) {
        m_step(w, rate);
        if (left > 1) score(w, 0);
    }
    for (uint32_t o = 0; rate > 0 && !in_place && o <= model->negatives; o++) {
        w->output_copies[o].uses = 1;
        write_back(model, w->mixture, rate, &w->output_copies[o]);
        if (model->pulls)
            pull_back(model, output_side(model, w->output_copies[o].word), model->output_prior, w->mixture, rate,
                      &w->output_copies[o]);
    }
    w->inputs = 0;
}

JE_INLINE void train_document(const je_ste_model *model, je_document document, je_mixture mixture,
                              float rate, uint64_t random, je_ste_loss *loss, void *scratch) {
    window w = open_window(model, mixture, scratch);
    uint32_t *kept = w.extra;
    size_t length = 0;
    for (size_t t = 0; t < document.length; t++) {
        kept[length] = document.ids[t];
        length += (size_t)survives(model, document.ids[t], &random);
    }
    if (length < 2) return;

    /* A ring buffer: token t has its copy in slot t % slots while any window can include it. */
    const uint32_t widest = model->window, slots = 2 * widest + 1;
    uint32_t entering = 0;
    start_negatives(&w, je_random(&random));
    for (size_t front = 0; front < length + 2 * widest; front++) {
        if (front + 2 * PREFETCH_AHEAD < length) prefetch_index(model, kept[front + 2 * PREFETCH_AHEAD]);
        if (front + PREFETCH_AHEAD < length)
            prefetch_word(model, model->input, kept[front + PREFETCH_AHEAD], mixture, 1);
        if (front + 1 >= widest && front + 1 - widest < length) {
            const uint32_t next = kept[front + 1 - widest];
            prefetch_word(model, output_side(model, next), next, mixture, 1);
        }
        if (front < length)
            copy_word(model, model->input, kept[front], mixture, 1, &w.input_copies[entering]);
        if (front >= widest && front - widest < length) {
            const size_t centre = front - widest;
            const uint32_t radius = draw_radius(model, &random);
            const uint32_t before = centre < radius ? (uint32_t)centre : radius;
            const uint32_t after =
                length - 1 - centre < radius ? (uint32_t)(length - 1 - centre) : radius;
            je_ste_loss *report = rate == 0 || centre % LOSS_INTERVAL == 0 ? loss : NULL;
            uint32_t slot = entering + slots - widest - before;
            for (uint32_t left = before + after; left; left--, slot++) {
                slot += left == after; /* over the centre */
                slot -= slot >= slots ? slots : 0;
                add_input(&w, &w.input_copies[slot]);
                if (left == 1 || !model->shared_negatives)
                    train_window(&w, kept[centre], rate, report);
            }
        }
        entering = entering + 1 < slots ? entering + 1 : 0;
        if (rate > 0 && front >= 2 * widest) {
            const word_copy *leaving = &w.input_copies[entering];
            write_back(model, mixture, rate, leaving);
            if (model->pulls) pull_back(model, model->input, model->input_prior, mixture, rate, leaving);
        }
    }
    if (rate > 0 && mixture.count > 1) update_shares(&w);
}

/* The defaults of jetools/ste/settings.py get versions of train_document in which they are
 * constants, which is a tenth quicker. */
enum { DEFAULT_NEGATIVES = 3 };

JE_INLINE void train_with_defaults(je_ste_model model, je_document document, je_mixture mixture,
                              float rate, uint64_t random, je_ste_loss *loss, void *scratch) {
    model.negatives = DEFAULT_NEGATIVES;
    model.shared_negatives = model.inner_iterations = 1;
    model.same_topic = 1;
    if (model.index || model.pulls || mixture.count > 1) {
        train_document(&model, document, mixture, rate, random, loss, scratch);
        return;
    }
    model.index = NULL;
    model.pulls = NULL;
    mixture.count = 1;
    train_document(&model, document, mixture, rate, random, loss, scratch);
}

static void train(const je_ste_model *model, je_document document, je_mixture mixture, float rate,
                  uint64_t random, je_ste_loss *loss, void *scratch) {
    je_ste_model copy = *model;
    if (!JE_SPECIALIZE || copy.negatives != DEFAULT_NEGATIVES || !copy.shared_negatives ||
        copy.inner_iterations != 1 || copy.same_topic != 1) {
        train_document(&copy, document, mixture, rate, random, loss, scratch);
    } else if (copy.stride == JE_DEFAULT_STRIDE) {
        copy.stride = JE_DEFAULT_STRIDE;
        train_with_defaults(copy, document, mixture, rate, random, loss, scratch);
    } else {
        train_with_defaults(copy, document, mixture, rate, random, loss, scratch);
    }
}
