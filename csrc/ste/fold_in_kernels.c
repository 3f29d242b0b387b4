/* EM for the mixture of one passage. The passage's distinct words lie in the lanes of a vector. */
#include "ste/fold_in.h"

#include <math.h>

#include "simd.h"

/* The row after a passage's topics is the corpus at large, under which every word has lift 1. */
enum { ROWS = JE_FOLD_TOPICS + 1, PADDED_ROWS = JE_FOLD_TOPICS + JE_LINE_FLOATS };
/* A word's index among the passage's distinct words is found in a hash table of so many cells. */
enum { CELL_BITS = 11, CELLS = 1 << CELL_BITS };
/* No topic has a smaller log-prior, so that no share becomes a slow, subnormal float. */
#define LEAST_LOG -30.0f

typedef struct {
    /* A row of `width` floats for each of the topics: p(w|z) / p(w) of each distinct word. */
    float lifts[ROWS * JE_FOLD_WORDS];
    float uses[JE_FOLD_WORDS], weights[JE_FOLD_WORDS], ratios[JE_FOLD_WORDS];
    float inverse_counts[JE_FOLD_WORDS], tf_idf[JE_FOLD_WORDS];
    float shares[PADDED_ROWS], prior[PADDED_ROWS];
    uint32_t ids[JE_FOLD_WORDS];
    uint16_t cells[CELLS], topics[ROWS];
    uint32_t words, width, topic_count;
    /* For each of the model's topics, its cosine with the passage, and after those its row. */
    float cosines[];
} passage;

static size_t scratch_bytes(const je_fold_table *table) {
    return sizeof(passage) + table->topic_count * (sizeof(float) + sizeof(uint8_t));
}

/* Counts the distinct words, and pads them to whole vectors with words that have no uses. */
JE_INLINE void count_words(const je_fold_table *table, passage *p, const uint32_t *ids,
                           size_t length) {
    uint32_t bits = 4, words = 0;
    while ((size_t)1 << bits < 4 * length) bits++;
    memset(p->cells, 0, sizeof *p->cells << bits);
    for (size_t t = 0; t < length; t++) {
        uint32_t cell = ids[t] * 0x9e3779b1u >> (32 - bits);
        while (p->cells[cell] && p->ids[p->cells[cell] - 1] != ids[t])
            cell = (cell + 1) & ((1u << bits) - 1);
        if (!p->cells[cell]) {
            __builtin_prefetch(table->starts + ids[t]);
            __builtin_prefetch(table->words + ids[t]);
            p->ids[words] = ids[t];
            p->uses[words] = 0;
            p->cells[cell] = (uint16_t)++words;
        }
        p->uses[p->cells[cell] - 1]++;
    }
    p->words = words;
    p->width = (words + JE_LANES - 1) / JE_LANES * JE_LANES;
    for (uint32_t i = words; i < p->width; i++) {
        p->uses[i] = p->inverse_counts[i] = 1;
        p->weights[i] = p->tf_idf[i] = 0;
    }
}

/* Sets the words' weights. A word's count times its `tf_idf` then adds to a topic's cosine. */
JE_INLINE void weigh_words(const je_fold_table *table, passage *p) {
    for (uint32_t i = 0; i < p->words; i++) {
        const je_fold_word word = table->words[p->ids[i]];
        __builtin_prefetch(table->topics + table->starts[p->ids[i]]);
        __builtin_prefetch(table->counts + table->starts[p->ids[i]]);
        p->weights[i] = p->uses[i] * word.weight;
        p->inverse_counts[i] = word.inverse_count;
        p->tf_idf[i] = word.idf;
    }
    vfloat squares = {0};
    for (uint32_t i = 0; i < p->width; i += JE_LANES) {
        const vfloat idf = v_load(p->tf_idf + i), value = (1.0f + v_log(v_load(p->uses + i))) * idf;
        squares += value * value;
        v_store(p->tf_idf + i, value * idf);
    }
    const float scale = 1 / sqrtf(v_sum(squares) + 1e-24f);
    for (uint32_t i = 0; i < p->width; i += JE_LANES)
        v_store(p->tf_idf + i, scale * v_load(p->tf_idf + i));
    for (uint32_t i = p->words; i < p->width; i++) p->uses[i] = 0;
}

/* Of more topics than there are rows, this keeps those nearest to the passage. It returns the row
 * of each of the model's topics, and the spare row for the others. */
static const uint8_t *choose_topics(const je_fold_table *table, passage *p) {
    float *cosines = p->cosines, best[JE_FOLD_TOPICS];
    memset(cosines, 0, table->topic_count * sizeof *cosines);
    for (uint32_t i = 0; i < p->words; i++)
        for (int64_t n = table->starts[p->ids[i]]; n < table->starts[p->ids[i] + 1]; n++)
            cosines[table->topics[n]] += p->tf_idf[i] * table->counts[n];
    for (uint32_t z = 0; z < table->topic_count; z++) {
        const float cosine = cosines[z] * table->profile_scales[z];
        if (z >= JE_FOLD_TOPICS && !(cosine > best[JE_FOLD_TOPICS - 1])) continue;
        uint32_t row = z < JE_FOLD_TOPICS ? z : JE_FOLD_TOPICS - 1;
        for (; row && cosine > best[row - 1]; row--) {
            best[row] = best[row - 1];
            p->topics[row] = p->topics[row - 1];
        }
        best[row] = cosine;
        p->topics[row] = (uint16_t)z;
    }
    uint8_t *rows = (uint8_t *)(cosines + table->topic_count);
    memset(rows, JE_FOLD_TOPICS, table->topic_count);
    for (uint8_t row = 0; row < JE_FOLD_TOPICS; row++) rows[p->topics[row]] = row;
    return rows;
}

/* Fills the rows of lifts, and the prior: a softmax of each topic's TF-IDF cosine and tempered
 * log-likelihood. EM starts halfway between that and even shares, as it cannot raise a zero. */
JE_INLINE void look_up(const je_fold_table *table, passage *p) {
    const uint8_t *rows = table->topic_count > JE_FOLD_TOPICS ? choose_topics(table, p) : NULL;
    const size_t width = p->width, count = rows ? JE_FOLD_TOPICS : table->topic_count;
    p->topic_count = (uint32_t)count;
    memset(p->lifts, 0, count * width * sizeof(float));
    for (uint32_t i = 0; i < p->words; i++) {
        const int64_t end = table->starts[p->ids[i] + 1];
        for (int64_t n = table->starts[p->ids[i]]; n < end; n++)
            p->lifts[(rows ? rows[table->topics[n]] : table->topics[n]) * width + i] = table->counts[n];
    }
    memset(p->prior, 0, sizeof p->prior);
    float top = -INFINITY;
    for (size_t row = 0; row < count; row++) {
        if (!rows) p->topics[row] = (uint16_t)row;
        const float inverse_share = 1 / table->corpus_shares[p->topics[row]];
        float *lifts = p->lifts + row * width;
        vfloat product = {0}, likelihood = {0};
        for (size_t i = 0; i < width; i += JE_LANES) {
            const vfloat counts = v_load(lifts + i);
            product += counts * v_load(p->tf_idf + i);
            const vfloat lift =
                (counts * inverse_share + table->smoothing) * v_load(p->inverse_counts + i);
            likelihood += v_load(p->weights + i) * v_log(lift);
            v_store(lifts + i, lift);
        }
        const float sharpness = table->sharpness * table->profile_scales[p->topics[row]];
        p->prior[row] = v_sum(sharpness * product + table->tempering * likelihood);
        top = p->prior[row] > top ? p->prior[row] : top;
    }
    float total = 0;
    for (size_t row = 0; row < count; row += JE_LANES)
        v_store(p->prior + row, v_exp(v_max(v_load(p->prior + row) - top, v_splat(LEAST_LOG))));
    for (size_t row = 0; row < count; row++) total += p->prior[row];
    for (size_t row = 0; row < count; row++) {
        p->prior[row] *= 1 / total;
        p->shares[row] = 0.5f * p->prior[row] + 0.5f / (float)count;
    }
}

/* The lift of a vector of words under the present mixture of the first `count` rows. */
JE_INLINE vfloat mixed_lifts(const passage *p, size_t count, size_t first) {
    vfloat even = v_splat(1e-30f), odd = {0};
    const float *lifts = p->lifts + first;
    size_t row = 0;
    for (; row + 1 < count; row += 2) {
        even += p->shares[row] * v_load(lifts + row * p->width);
        odd += p->shares[row + 1] * v_load(lifts + (row + 1) * p->width);
    }
    if (row < count) even += p->shares[row] * v_load(lifts + row * p->width);
    return even + odd;
}

/* One step of EM over the first `count` rows, in which the prior counts as so many words. */
JE_INLINE void step(passage *p, size_t count, float prior_words) {
    const size_t width = p->width;
    for (size_t i = 0; i < width; i += JE_LANES)
        v_store(p->ratios + i, v_load(p->weights + i) / mixed_lifts(p, count, i));
    float total = 0;
    for (size_t row = 0; row < count; row++) {
        vfloat sum = {0};
        for (size_t i = 0; i < width; i += JE_LANES)
            sum += v_load(p->ratios + i) * v_load(p->lifts + row * width + i);
        total += p->shares[row] = p->shares[row] * v_sum(sum) + prior_words * p->prior[row];
    }
    const float scale = 1 / total;
    for (size_t row = 0; row < count; row += JE_LANES)
        v_store(p->shares + row, scale * v_load(p->shares + row));
}

/* Keeps the topics that are more likely than not to be in the passage, and fits them again beside
 * the corpus at large, which takes what they do not explain. A topic's evidence is the likelihood
 * that is lost if the corpus takes its place, and its prior is its share of the corpus. */
static void keep_explained(const je_fold_table *table, passage *p) {
    const size_t width = p->width;
    for (size_t i = 0; i < width; i += JE_LANES)
        v_store(p->ratios + i, mixed_lifts(p, p->topic_count, i));
    float unexplained = 0;
    size_t kept = 0;
    for (size_t row = 0; row < p->topic_count; row++) {
        const float share = p->shares[row], *lifts = p->lifts + row * width;
        vfloat evidence = {0};
        for (size_t i = 0; i < width; i += JE_LANES) {
            const vfloat with = v_load(p->ratios + i);
            const vfloat others = v_max(with - share * v_load(lifts + i), v_splat(1e-30f));
            evidence += v_load(p->uses + i) * v_log(with / (others + share));
        }
        if (!(v_sum(evidence) > logf(0.5f / table->corpus_shares[p->topics[row]]))) {
            unexplained += share;
            continue;
        }
        memmove(p->lifts + kept * width, lifts, width * sizeof(float));
        p->topics[kept] = p->topics[row];
        p->shares[kept++] = share;
    }
    p->topic_count = (uint32_t)kept;
    if (!kept) return;
    for (size_t i = 0; i < width; i++) p->lifts[kept * width + i] = 1;
    p->shares[kept] = unexplained;
    for (uint32_t n = 0; n < table->iterations; n++) step(p, kept + 1, 0);
}

static void fold(const je_fold_table *table, const uint32_t *ids, size_t length, int explained_only,
                 float *shares, void *scratch) {
    passage *p = scratch;
    const size_t passages = (length + table->passage_words - 1) / table->passage_words;
    for (size_t n = 0; n < passages; n++) {
        const size_t first = n * length / passages, size = (n + 1) * length / passages - first;
        memset(p->shares, 0, sizeof p->shares);
        count_words(table, p, ids + first, size);
        weigh_words(table, p);
        look_up(table, p);
        for (uint32_t k = 0; k < table->iterations; k++) step(p, p->topic_count, table->prior_words);
        if (explained_only) keep_explained(table, p);
        for (size_t row = 0; row < p->topic_count; row++)
            shares[p->topics[row]] += p->shares[row] * (float)size / (float)length;
    }
}

const je_fold_kernels JE_TABLE(je_fold) = {scratch_bytes, fold};
