#include "vectors/embedding.h"

#include <math.h>
#include <stdbool.h>

#include "random.h"
#include "simd.h"

/* Stored document vectors depend on these three and on the hash, so none may change. */
#define SHORTEST_NGRAM 2
#define LONGEST_NGRAM 4
/* The weight of an n-gram that starts a word, since the forms of a word mostly begin alike. */
#define OPENING_WEIGHT 2
/* Far enough ahead for a rare word's row to arrive from memory. It affects only speed. */
#define PREFETCH_TERMS 4

JE_INLINE void add_scaled(float *sum, const float *row, float factor, size_t width) {
    size_t k = 0;
    for (; k + JE_LANES <= width; k += JE_LANES)
        v_store(sum + k, v_load(sum + k) + factor * v_load(row + k));
    for (; k < width; k++) sum[k] += factor * row[k];
}

static size_t select_tokens(const uint8_t *text, size_t size, const uint32_t *ids, size_t tokens,
                            uint32_t wanted, uint8_t *out) {
    size_t started = 0, written = 0;
    bool was_inside = false;
    for (size_t at = 0; at <= size; at++) {
        uint8_t byte = at < size ? text[at] : ' ';
        bool inside = (byte != ' ') & (byte != '\t') & (byte != '\n');
        started += inside & !was_inside;
        if (started - 1 < tokens && ids[started - 1] == wanted && (inside || was_inside))
            out[written++] = inside ? byte : ' ';
        was_inside = inside;
    }
    return written;
}

static size_t count_terms(const uint32_t *ids, const int64_t *ends, size_t documents,
                          uint32_t *places, je_term *terms) {
    uint32_t count = 0;
    int64_t at = 0;
    for (uint32_t document = 0; document < documents; document++)
        /* A place is a term's index plus one, so those up to `first` are of earlier documents. */
        for (uint32_t first = count; at < ends[document]; at++) {
            uint32_t *place = places + ids[at];
            if (*place > first) {
                terms[*place - 1].count++;
            } else {
                terms[count] = (je_term){document, ids[at], 1};
                *place = ++count;
            }
        }
    return count;
}

static void add_terms(const je_term *terms, size_t count, const float *rows, size_t width,
                      float *sums) {
    for (size_t k = 0; k < count; k++) {
        if (k + PREFETCH_TERMS < count)
            row_prefetch_to_read(rows + terms[k + PREFETCH_TERMS].word * width, width);
        float factor = terms[k].count > 1 ? 1 + logf((float)terms[k].count) : 1;
        add_scaled(sums + terms[k].document * width, rows + terms[k].word * width, factor, width);
    }
}

static void multiply(const float *rows, size_t count, const float *matrix, size_t dim, float *out) {
    for (size_t row = 0; row < count; row++)
        for (size_t k = 0; k < dim; k++)
            add_scaled(out + row * dim, matrix + k * dim, rows[row * dim + k], dim);
}

/* Each 16 bits of the hash give a sign and a column. With four columns an n-gram, no single
 * collision makes two short words look alike. */
JE_INLINE void add_ngram(uint64_t hash, float weight, size_t width, float *row) {
    for (int k = 0; k < 4; k++, hash >>= 16)
        row[(hash & 0x7fff) * width >> 15] += weight * ((float)(hash >> 14 & 2) - 1);
}

static void hash_spellings(const uint32_t *characters, size_t size, size_t width, float *rows) {
    /* hashes[n] is that of the last n characters, counting a space before the word. */
    uint64_t hashes[LONGEST_NGRAM + 1] = {0, je_mix(' ')};
    size_t length = 1;
    for (size_t at = 0; at < size; at++) {
        length++;
        for (size_t n = length < LONGEST_NGRAM ? length : LONGEST_NGRAM; n; n--) {
            hashes[n] = je_mix(hashes[n - 1] ^ characters[at]);
            if (n >= SHORTEST_NGRAM) add_ngram(hashes[n], n == length ? OPENING_WEIGHT : 1, width, rows);
        }
        if (characters[at] == ' ') rows += width, length = 1;
    }
}

static void normalize(float *rows, size_t count, size_t width) {
    size_t whole = width / JE_LANES * JE_LANES;
    for (float *row = rows; count--; row += width) {
        float square = row_dot(row, row, whole);
        for (size_t k = whole; k < width; k++) square += row[k] * row[k];
        float scale = square > 0 ? 1 / sqrtf(square) : 0;
        for (size_t k = 0; k < width; k++) row[k] *= scale;
    }
}

const je_embedding_kernels JE_TABLE(je_embedding) = {
    select_tokens, count_terms, add_terms, multiply, hash_spellings, normalize,
};
