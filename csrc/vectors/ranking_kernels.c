#include "vectors/ranking.h"

#include <math.h>
#include <stdbool.h>

#include "random.h"
#include "simd.h"

/* Stored indexes depend on these two and on the hash, so none may change. */
#define SHORTEST_NGRAM 3
#define LONGEST_NGRAM 5
/* A line is a document's opening, which has far fewer n-grams than this. The rest are ignored. */
#define MOST_NGRAMS 1024
#define SLOTS (2 * MOST_NGRAMS)
/* Far enough ahead for a row to arrive from memory. It affects only speed. */
#define PREFETCH_ROWS 8

static void sum_contexts(const je_term *terms, size_t count, const float *rows, const float *sums,
                         const float *mean, size_t dim, float *totals, double *squares) {
    size_t whole = dim / JE_LANES * JE_LANES;
    for (const je_term *term = terms; count--; term++) {
        const float *row = rows + term->word * dim, *sum = sums + term->document * dim;
        float *total = totals + term->word * dim, factor = 1 + logf((float)term->count);
        vfloat lanes = {0};
        for (size_t k = 0; k < whole; k += JE_LANES) {
            vfloat rest = v_load(sum + k) - factor * v_load(row + k);
            lanes += rest * rest;
        }
        float square = v_sum(lanes);
        for (size_t k = whole; k < dim; k++)
            square += (sum[k] - factor * row[k]) * (sum[k] - factor * row[k]);
        /* Of a document with no other word, only rounding errors are left. */
        float scale = square > 1e-8f ? 1 / sqrtf(square) : 0;
        lanes = (vfloat){0};
        for (size_t k = 0; k < whole; k += JE_LANES) {
            vfloat context = scale * (v_load(sum + k) - factor * v_load(row + k)) - v_load(mean + k);
            v_store(total + k, v_load(total + k) + context);
            lanes += context * context;
        }
        square = v_sum(lanes);
        for (size_t k = whole; k < dim; k++) {
            float context = scale * (sum[k] - factor * row[k]) - mean[k];
            total[k] += context, square += context * context;
        }
        squares[term->word] += square;
    }
}

static void invert(const je_term *terms, size_t count, uint32_t first, size_t words,
                   int64_t *cursors, je_posting *postings) {
    for (const je_term *term = terms; count--; term++)
        if (term->word >= first && term->word - first < words)
            postings[cursors[term->word - first]++] = (je_posting){term->document, term->count};
}

static void add_postings(const je_posting *postings, size_t count, float weight, const float *halves,
                         size_t documents, float *scores) {
    for (const je_posting *posting = postings; count--; posting++) {
        float times = (float)posting->count;
        /* The test keeps a damaged file from writing elsewhere. */
        if (posting->document < documents)
            scores[posting->document] += weight * times / (times + halves[posting->document]);
    }
}

static void agreeing_bits(const uint64_t *rows, size_t count, size_t width, const uint64_t *query,
                          int16_t *agreeing) {
    for (size_t row = 0; row < count; row++, rows += width) {
        int bits = 0;
        for (size_t k = 0; k < width; k++) bits += __builtin_popcountll(~(rows[k] ^ query[k]));
        agreeing[row] = (int16_t)bits;
    }
}

static void dots(const int8_t *rows, size_t width, const int64_t *picked, size_t count,
                 const int16_t *query, float *products) {
    for (size_t n = 0; n < count; n++) {
        if (n + PREFETCH_ROWS < count)
            for (size_t k = 0; k < width; k += 64)
                __builtin_prefetch(rows + (size_t)picked[n + PREFETCH_ROWS] * width + k);
        const int8_t *row = rows + (size_t)picked[n] * width;
        int32_t sum = 0;
        for (size_t k = 0; k < width; k++) sum += (int16_t)row[k] * query[k];
        products[n] = (float)sum;
    }
}

static size_t openings(const uint8_t *text, size_t size, size_t most, uint8_t *out) {
    size_t written = 0;
    for (const uint8_t *end = text + size, *stop; text < end; text = stop + 1) {
        if (!(stop = memchr(text, '\n', (size_t)(end - text)))) break;
        size_t first = written;
        for (; text < stop && written - first < most; text++)
            if (*text > ' ') out[written++] = *text;
            else if (written > first && out[written - 1] != ' ') out[written++] = ' ';
        /* A character that was cut goes altogether. */
        for (; written > first && (*text & 0xc0) == 0x80; text--) written--;
        written -= written > first && out[written - 1] == ' ';
        out[written++] = '\n';
    }
    return written;
}

/* A set of hashes, none of which is zero, with a list of the slots that are in use. */
typedef struct {
    uint32_t slots[SLOTS];
    uint16_t used[MOST_NGRAMS];
    size_t count;
} ngram_set;

JE_INLINE size_t slot_of(const ngram_set *set, uint32_t hash) {
    size_t slot = hash % SLOTS;
    while (set->slots[slot] && set->slots[slot] != hash) slot = (slot + 1) % SLOTS;
    return slot;
}

/* Makes `set` the n-grams of the line at `text`, and returns the next line. A word has a space at
 * each end. Punctuation, which the tokenizer has made tabs, is skipped: KX-T30 is kxt30. */
static const uint8_t *line_ngrams(const uint8_t *text, const uint8_t *end, ngram_set *set) {
    while (set->count) set->slots[set->used[--set->count]] = 0;
    /* hashes[n] is that of the last n characters. */
    uint64_t hashes[LONGEST_NGRAM + 1] = {0, ' ' * JE_RANDOM_STEP};
    size_t length = 1;
    for (bool ended = false; !ended;) {
        uint32_t character = text < end ? *text++ : '\n';
        while (character > 0x7f && text < end && (*text & 0xc0) == 0x80)
            character = character << 8 | *text++;
        if ((ended = character == '\n')) character = ' ';
        if (character == '\t' || (character == ' ' && length == 1)) continue;
        length++;
        for (size_t n = length < LONGEST_NGRAM ? length : LONGEST_NGRAM; n; n--) {
            hashes[n] = (hashes[n - 1] ^ hashes[n - 1] >> 29 ^ character) * JE_RANDOM_STEP;
            if (n < SHORTEST_NGRAM || set->count == MOST_NGRAMS) continue;
            uint32_t hash = (uint32_t)(hashes[n] >> 33) | 1u << 31;
            size_t slot = slot_of(set, hash);
            if (!set->slots[slot]) set->slots[slot] = hash, set->used[set->count++] = (uint16_t)slot;
        }
        if (character == ' ') length = 1;
    }
    return text;
}

static void count_ngrams(const uint8_t *text, size_t size, size_t buckets, uint32_t *counts) {
    ngram_set set = {0};
    for (const uint8_t *end = text + size; text < end;) {
        text = line_ngrams(text, end, &set);
        for (size_t k = 0; k < set.count; k++)
            __atomic_fetch_add(counts + (set.slots[set.used[k]] & (buckets - 1)), 1, __ATOMIC_RELAXED);
    }
}

/* The dot product of two sets whose n-grams have these weights. `square` gets the first's own. */
JE_INLINE float shared_weight(const ngram_set *set, const ngram_set *other, size_t buckets,
                              const uint8_t *weights, float *square) {
    uint32_t shared = 0, own = 0;
    for (size_t k = 0; k < set->count; k++) {
        uint32_t hash = set->slots[set->used[k]], weight = weights[hash & (buckets - 1)];
        own += weight * weight;
        shared += other->slots[slot_of(other, hash)] ? weight * weight : 0;
    }
    *square = (float)own;
    return (float)shared;
}

static void ngram_cosines(const uint8_t *text, size_t size, size_t buckets, const uint8_t *weights,
                          size_t count, float *cosines) {
    ngram_set query = {0}, line = {0};
    const uint8_t *end = text + size;
    float query_square, square;
    text = line_ngrams(text, end, &query);
    shared_weight(&query, &query, buckets, weights, &query_square);
    for (size_t n = 0; n < count; n++) {
        text = line_ngrams(text, end, &line);
        float shared = shared_weight(&line, &query, buckets, weights, &square);
        cosines[n] = shared > 0 ? shared / sqrtf(square * query_square) : 0;
    }
}

const je_ranking_kernels JE_TABLE(je_ranking) = {
    sum_contexts, invert, add_postings, agreeing_bits, dots, openings, count_ngrams, ngram_cosines,
};
