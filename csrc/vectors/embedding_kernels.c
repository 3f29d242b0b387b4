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

/* Gives the row this length. A row of zeros stays so, and gives false. */
JE_INLINE bool rescale(float *row, size_t width, float length) {
    size_t whole = width / JE_LANES * JE_LANES, k = 0;
    float square = row_dot(row, row, whole);
    for (size_t tail = whole; tail < width; tail++) square += row[tail] * row[tail];
    float scale = square > 0 ? length / sqrtf(square) : 0;
    for (; k < whole; k += JE_LANES) v_store(row + k, scale * v_load(row + k));
    for (; k < width; k++) row[k] *= scale;
    return square > 0;
}

JE_INLINE bool is_inside(uint8_t byte) { return (byte != ' ') & (byte != '\t') & (byte != '\n'); }

static size_t select_tokens(const uint8_t *text, size_t size, const uint32_t *ids, size_t tokens,
                            uint32_t first, uint8_t *out) {
    size_t started = 0, written = 0;
    bool was_inside = false;
    for (size_t at = 0; at < size; at++) {
        bool inside = is_inside(text[at]);
        started += inside & !was_inside;
        was_inside = inside;
        if (started - 1 < tokens && ids[started - 1] >= first && inside) {
            while (at < size && is_inside(text[at])) out[written++] = text[at++];
            out[written++] = '\n', was_inside = false;
        }
    }
    return written;
}

static size_t number_tokens(uint8_t *words, uint32_t *ids, size_t tokens, uint32_t first,
                            uint32_t *slots, size_t capacity, int64_t *starts, int64_t *old_ids) {
    uint32_t count = 0;
    const uint8_t *word = words;
    for (size_t token = 0; token < tokens; token++) {
        if (ids[token] < first) continue;
        uint64_t hash = 0;
        int64_t size = 0;
        do hash = (hash + word[size]) * JE_RANDOM_STEP;
        while (word[size++] != '\n');
        /* A slot holds a word's number plus one. */
        size_t slot = je_mix(hash) & (capacity - 1);
        for (uint32_t next; (next = slots[slot]); slot = (slot + 1) & (capacity - 1))
            if (starts[next] - starts[next - 1] == size &&
                !memcmp(words + starts[next - 1], word, (size_t)size))
                break;
        if (!slots[slot]) {
            memmove(words + starts[count], word, (size_t)size);
            starts[count + 1] = starts[count] + size, old_ids[count] = ids[token];
            slots[slot] = ++count;
        }
        ids[token] = first + slots[slot] - 1, word += size;
    }
    return count;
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

static void meanings(float *vectors, size_t count, size_t dim, const float *mean,
                     const float *whitening, const float *lengths, float *rows, size_t stride) {
    for (size_t word = 0; word < count; word++, vectors += dim, rows += stride) {
        if (!rescale(vectors, dim, 1)) continue;
        add_scaled(vectors, mean, -1, dim);
        size_t k = 0;
        for (; k + JE_LANES <= dim; k += JE_LANES) {
            /* Two sums, so that an addition need not wait for the one before it. */
            vfloat even = {0}, odd = {0};
            size_t j = 0;
            for (; j + 1 < dim; j += 2) {
                even += vectors[j] * v_load(whitening + j * dim + k);
                odd += vectors[j + 1] * v_load(whitening + (j + 1) * dim + k);
            }
            if (j < dim) even += vectors[j] * v_load(whitening + j * dim + k);
            v_store(rows + k, even + odd);
        }
        for (size_t j = 0; j < dim && k < dim; j++)
            for (size_t tail = k; tail < dim; tail++)
                rows[tail] += vectors[j] * whitening[j * dim + tail];
        rescale(rows, dim, lengths[word]);
    }
}

/* Each 16 bits of the hash give a sign and a column. With four columns an n-gram, no single
 * collision makes two short words look alike. */
JE_INLINE void add_ngram(uint64_t hash, float weight, size_t width, float *row) {
    for (int k = 0; k < 4; k++, hash >>= 16)
        row[(hash & 0x7fff) * width >> 15] += weight * ((float)(hash >> 14 & 2) - 1);
}

static void spellings(const uint32_t *characters, const int64_t *starts, size_t count, size_t width,
                      const float *lengths, float *rows, size_t stride) {
    for (size_t word = 0; word < count; word++, rows += stride) {
        /* hashes[n] is that of the last n characters, counting a space before the word. */
        uint64_t hashes[LONGEST_NGRAM + 1] = {0, je_mix(' ')};
        const uint32_t *character = characters + starts[word];
        size_t length = 1;
        do {
            length++;
            for (size_t n = length < LONGEST_NGRAM ? length : LONGEST_NGRAM; n; n--) {
                hashes[n] = je_mix(hashes[n - 1] ^ *character);
                if (n >= SHORTEST_NGRAM)
                    add_ngram(hashes[n], n == length ? OPENING_WEIGHT : 1, width, rows);
            }
        } while (*character++ != ' ');
        rescale(rows, width, lengths[word]);
    }
}

static void normalize(float *rows, size_t count, size_t width) {
    for (float *row = rows; count--; row += width) rescale(row, width, 1);
}

const je_embedding_kernels JE_TABLE(je_embedding) = {
    select_tokens, number_tokens, count_terms, add_terms, meanings, spellings, normalize,
};
