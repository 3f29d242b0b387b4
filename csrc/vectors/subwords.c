#include "vectors/subwords.h"

#include <string.h>

/* A stem's candidates are its first words, which are the most frequent. Only a short stem such as
   "con" has more, and its words are seldom related. */
enum { MOST_CANDIDATES = 40 };
/* Shorter words turn up inside others by chance, as "art" does in "particle". */
enum { SHORTEST_PART = 4 };

#define EACH_COLUMN for (size_t c = 0; c < JE_COLUMNS; c++)
#define EACH_WORD for (size_t i = 0, at = 0; i < gram->words; i++, at += JE_COLUMNS)

typedef float quad __attribute__((vector_size(16), aligned(4)));
enum { QUADS = JE_COLUMNS / 4 };

void je_gram_multiply(const je_gram *gram, const float *restrict in, float *restrict out) {
    const je_postings *index = gram->ngrams;
    EACH_WORD EACH_COLUMN out[at + c] = gram->diagonal[i] * in[at + c];
    for (size_t g = 0; g < index->count; g++) {
        const uint32_t *first = index->words + index->starts[g];
        const uint32_t *end = index->words + index->starts[g + 1];
        if (end - first < 2) continue;
        quad sum[QUADS] = {{0}};
        for (const uint32_t *word = first; word < end; word++)
            for (size_t q = 0; q < QUADS; q++) sum[q] += ((const quad *)in)[(size_t)*word * QUADS + q];
        for (size_t q = 0; q < QUADS; q++) sum[q] *= gram->squares[g];
        for (const uint32_t *word = first; word < end; word++)
            for (size_t q = 0; q < QUADS; q++) ((quad *)out)[(size_t)*word * QUADS + q] += sum[q];
    }
}

/* A column that has converged, or was all zeros, takes no further step. */
static inline float ratio(double above, double below) {
    return below > 1e-30 ? (float)(above / below) : 0;
}

void je_gram_solve(const je_gram *gram, const float *restrict inverses, int steps,
                   float *restrict residual, float *restrict solution, float *restrict work) {
    float *direction = work, *product = work + gram->words * JE_COLUMNS;
    double before[JE_COLUMNS] = {0};
    memset(direction, 0, gram->words * JE_COLUMNS * sizeof *direction);
    for (int step = 0; step < steps; step++) {
        double size[JE_COLUMNS] = {0}, curvature[JE_COLUMNS] = {0};
        float kept[JE_COLUMNS], length[JE_COLUMNS];
        EACH_WORD EACH_COLUMN size[c] += inverses[i] * residual[at + c] * residual[at + c];
        EACH_COLUMN kept[c] = ratio(size[c], before[c]), before[c] = size[c];
        EACH_WORD EACH_COLUMN
            direction[at + c] = inverses[i] * residual[at + c] + kept[c] * direction[at + c];
        je_gram_multiply(gram, direction, product);
        EACH_WORD EACH_COLUMN curvature[c] += direction[at + c] * product[at + c];
        EACH_COLUMN length[c] = ratio(size[c], curvature[c]);
        EACH_WORD EACH_COLUMN {
            solution[at + c] += length[c] * direction[at + c];
            residual[at + c] -= length[c] * product[at + c];
        }
    }
}

static inline void add_row(float *restrict out, const float *restrict row, float weight,
                           size_t dim) {
    for (size_t k = 0; k < dim; k++) out[k] += weight * row[k];
}

void je_add_rows(float *out, const int64_t *targets, const float *rows, const int64_t *sources,
                 const float *weights, size_t count, size_t dim) {
    for (size_t k = 0; k < count; k++)
        add_row(out + (size_t)targets[k] * dim, rows + (size_t)sources[k] * dim, weights[k], dim);
}

static float dot(const float *a, const float *b, size_t dim) {
    quad sums = {0};
    size_t k = 0;
    for (; k + 4 <= dim; k += 4) sums += *(const quad *)(a + k) * *(const quad *)(b + k);
    float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; k < dim; k++) sum += a[k] * b[k];
    return sum;
}

static uint32_t hash_endings(je_word a, je_word b, size_t stem) {
    const uint32_t separator = '>';
    uint32_t hash = je_hash_letters(JE_HASH_START, a.letters + stem, a.length - stem);
    return je_hash_letters(je_hash_letters(hash, &separator, 1), b.letters + stem, b.length - stem);
}

void je_find_relatives(const je_spellings *spellings, const je_postings *stems, const float *units,
                       size_t dim, size_t word, uint32_t *relatives, uint32_t *rules,
                       float *weights) {
    je_word own = je_word_at(spellings, word);
    for (size_t cut = 0; cut <= JE_LONGEST_ENDING && cut + JE_SHORTEST_STEM <= own.length; cut++) {
        size_t stem = own.length - cut;
        int64_t key = je_find_key(stems, je_hash_letters(JE_HASH_START, own.letters, stem));
        if (key < 0) continue;
        int64_t first = stems->starts[key], end = stems->starts[key + 1];
        for (int64_t entry = first; entry < end && entry < first + MOST_CANDIDATES; entry++) {
            size_t other = stems->words[entry];
            je_word theirs = je_word_at(spellings, other);
            if (other == word || je_common_prefix(own, theirs) != stem) continue;
            float shared = 2.0f * (float)stem / (float)(own.length + theirs.length);
            float weight = shared * shared * dot(units + word * dim, units + other * dim, dim);
            size_t place = JE_MOST_RELATIVES - 1;
            if (!(weight > weights[place])) continue;
            for (; place && weight > weights[place - 1]; place--) {
                relatives[place] = relatives[place - 1];
                rules[place] = rules[place - 1];
                weights[place] = weights[place - 1];
            }
            relatives[place] = (uint32_t)other;
            rules[place] = hash_endings(own, theirs, stem);
            weights[place] = weight;
        }
    }
}

void je_add_ngrams(const je_ngram_vectors *vectors, je_word word, float *out) {
    const je_postings *index = vectors->ngrams;
    uint32_t keys[JE_MOST_KEYS];
    size_t count = je_keys_of(JE_NGRAMS, word, keys), dim = vectors->dim;
    for (size_t k = 0; k < count; k++) {
        int64_t g = je_find_key(index, keys[k]);
        if (g < 0) continue;
        if (vectors->places[g] >= 0) {
            add_row(out, vectors->sums + (size_t)vectors->places[g] * dim, 1, dim);
            continue;
        }
        for (int64_t entry = index->starts[g]; entry < index->starts[g + 1]; entry++)
            add_row(out, vectors->rows + index->words[entry] * dim, vectors->squares[g], dim);
    }
}

/* Two words within one edit are equal once at most one letter is deleted from each. */
int64_t je_correct(const je_spellings *spellings, const je_postings *deletions,
                   const double *counts, je_word word) {
    uint32_t keys[JE_MOST_KEYS];
    size_t count = je_keys_of(JE_DELETIONS, word, keys);
    int64_t best = -1;
    for (size_t k = 0; k < count; k++) {
        int64_t key = je_find_key(deletions, keys[k]);
        if (key < 0) continue;
        for (int64_t entry = deletions->starts[key]; entry < deletions->starts[key + 1]; entry++) {
            uint32_t other = deletions->words[entry];
            if ((best < 0 || counts[other] > counts[best]) &&
                je_within_one_edit(word, je_word_at(spellings, other)))
                best = other;
        }
    }
    return best;
}

/* A word is among its own deletions, so that index also finds whole words. */
static int64_t find_word(const je_spellings *spellings, const je_postings *deletions, je_word word) {
    int64_t key = je_find_key(deletions, je_hash_letters(JE_HASH_START, word.letters, word.length));
    if (key < 0) return -1;
    for (int64_t entry = deletions->starts[key]; entry < deletions->starts[key + 1]; entry++) {
        je_word other = je_word_at(spellings, deletions->words[entry]);
        if (other.length == word.length && je_common_prefix(word, other) == word.length)
            return deletions->words[entry];
    }
    return -1;
}

void je_find_parts(const je_spellings *spellings, const je_postings *deletions, je_word word,
                   int64_t *parts) {
    size_t count = 0;
    for (size_t length = word.length; length >= SHORTEST_PART; length--)
        for (size_t start = 0; start + length <= word.length && count < JE_MOST_PARTS; start++) {
            int64_t found = find_word(spellings, deletions, (je_word){word.letters + start, length});
            if (found >= 0) parts[count++] = found;
        }
}
