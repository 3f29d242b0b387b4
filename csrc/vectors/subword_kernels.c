#include <math.h>

#include "simd.h"
#include "vectors/subwords.h"

/* A stem's candidates are its first words, which are the most frequent. Only a short stem such as
   "con" has more, and its words are seldom related. */
enum { MOST_CANDIDATES = 40 };
/* A guess uses the longest known words inside it, up to this many. Words under SHORTEST_PART letters
   turn up inside others by chance, as "art" does in "particle". */
enum { MOST_PARTS = 8, SHORTEST_PART = 4 };
/* The weight of a known word one edit away, beside 1 for the n-grams. It rises from nothing at
   SHORT_WORD letters to this at LONG_WORD, as short words are often one edit apart by chance. */
static const float CORRECTION_WEIGHT = 0.8f;
enum { SHORT_WORD = 2, LONG_WORD = 6 };

/* Rows here are not padded, as they are the model's own. */
JE_INLINE float dot(const float *a, const float *b, size_t dim) {
    const size_t whole = dim / JE_LANES * JE_LANES;
    float sum = row_dot(a, b, whole);
    for (size_t k = whole; k < dim; k++) sum += a[k] * b[k];
    return sum;
}

JE_INLINE void add_row(float *restrict out, const float *restrict row, float weight, size_t dim) {
    for (size_t k = 0; k < dim; k++) out[k] += weight * row[k];
}

/* A finite half-precision number is its bits in a float's places, times 2^112 for the other bias. */
JE_INLINE void add_halves(float *restrict out, const uint16_t *restrict row, float weight,
                          size_t dim) {
    for (size_t k = 0; k < dim; k++) {
        const uint32_t bits = (row[k] & 0x8000u) << 16 | (row[k] & 0x7fffu) << 13;
        float value;
        memcpy(&value, &bits, sizeof value);
        out[k] += weight * (value * 0x1p112f);
    }
}

JE_INLINE void fetch(const void *start, size_t bytes) {
    for (size_t at = 0; at < bytes + 63; at += 64) __builtin_prefetch((const char *)start + at);
}

/* Gives the row this length and returns 1, unless it is all zeros. */
static int rescale(float *row, float length, size_t dim) {
    const float square = dot(row, row, dim), scale = square > 0 ? length / sqrtf(square) : 0;
    for (size_t k = 0; k < dim; k++) row[k] *= scale;
    return square > 0;
}

static float direction_length(const je_directions *d, size_t word) {
    if (d->inverses[word] == 0) return 0;
    const float along = d->inverses[word] * dot(d->vectors + word * d->dim, d->mean, d->dim);
    return sqrtf(fmaxf(1 - 2 * along + dot(d->mean, d->mean, d->dim), 0));
}

static void add_direction(const je_directions *d, size_t word, float weight, float *out) {
    if (d->inverses[word] == 0) return;
    add_row(out, d->vectors + word * d->dim, weight * d->inverses[word], d->dim);
    add_row(out, d->mean, -weight, d->dim);
}

static void add_unit_direction(const je_directions *d, size_t word, float weight, float *out) {
    const float length = direction_length(d, word);
    if (length > 0) add_direction(d, word, weight / length, out);
}

static void posterior(const je_directions *d, size_t word, const uint16_t *duals, float noise,
                      float *unit) {
    memset(unit, 0, d->dim * sizeof *unit);
    add_direction(d, word, 1, unit);
    add_halves(unit, duals, -noise, d->dim);
    rescale(unit, 1, d->dim);
}

static uint32_t hash_endings(je_word a, je_word b, size_t stem) {
    const uint32_t separator = '>';
    uint32_t hash = je_hash_letters(JE_HASH_START, a.letters + stem, a.length - stem);
    return je_hash_letters(je_hash_letters(hash, &separator, 1), b.letters + stem, b.length - stem);
}

static void find_relatives(const je_inflections *found, const je_spellings *spellings,
                           const je_postings *stems, size_t word) {
    const size_t dim = found->dim, first = word * JE_MOST_RELATIVES;
    const je_word own = je_word_at(spellings, word);
    uint32_t others[(JE_LONGEST_ENDING + 1) * MOST_CANDIDATES], *relatives = found->relatives + first;
    float *weights = found->weights + first;
    size_t count = 0;
    for (size_t cut = 0; cut <= JE_LONGEST_ENDING && cut + JE_SHORTEST_STEM <= own.length; cut++) {
        const size_t stem = own.length - cut;
        const int64_t key = je_find_key(stems, je_hash_letters(JE_HASH_START, own.letters, stem));
        if (key < 0) continue;
        const int64_t start = stems->starts[key], end = stems->starts[key + 1];
        for (int64_t entry = start; entry < end && entry < start + MOST_CANDIDATES; entry++) {
            const uint32_t other = stems->words[entry];
            if (other != word && je_common_prefix(own, je_word_at(spellings, other)) == stem)
                others[count++] = other;
        }
    }
    for (size_t n = 0; n < count; n++) {
        const je_word theirs = je_word_at(spellings, others[n]);
        const float share =
            2.0f * (float)je_common_prefix(own, theirs) / (float)(own.length + theirs.length);
        const float weight =
            share * share * dot(found->units + word * dim, found->units + others[n] * dim, dim);
        size_t place = JE_MOST_RELATIVES - 1;
        if (!(weight > weights[place])) continue;
        for (; place && weight > weights[place - 1]; place--)
            relatives[place] = relatives[place - 1], weights[place] = weights[place - 1];
        relatives[place] = others[n], weights[place] = weight;
    }
    for (size_t place = 0; place < JE_MOST_RELATIVES && weights[place] > 0; place++) {
        const je_word theirs = je_word_at(spellings, relatives[place]);
        found->rules[first + place] = hash_endings(own, theirs, je_common_prefix(own, theirs));
    }
}

static void mean_offset(const je_inflections *found, const int64_t *pairs, size_t count,
                        float pseudo_count, float *offset) {
    const size_t dim = found->dim;
    float total = pseudo_count;
    for (size_t n = 0; n < count; n++) total += found->weights[pairs[n]];
    for (size_t n = 0; n < count; n++) {
        const float weight = found->weights[pairs[n]] / total;
        add_row(offset, found->units + (size_t)pairs[n] / JE_MOST_RELATIVES * dim, weight, dim);
        add_row(offset, found->units + found->relatives[pairs[n]] * dim, -weight, dim);
    }
}

static void borrow(const je_inflections *found, size_t word, const float *offsets, float strength,
                   float scale, float *out) {
    const size_t dim = found->dim, first = word * JE_MOST_RELATIVES, end = first + JE_MOST_RELATIVES;
    float total = 1;
    for (size_t pair = first; pair < end; pair++) total += found->weights[pair];
    for (size_t pair = first; pair < end; pair++) {
        const float weight = strength * found->weights[pair] / total;
        if (weight == 0) continue;
        add_row(out, found->units + found->relatives[pair] * dim, weight, dim);
        add_row(out, offsets + found->rules[pair] * dim, scale * weight, dim);
    }
}

static void turn(const je_directions *d, size_t word, float *towards) {
    rescale(towards, direction_length(d, word), d->dim);
    add_row(towards, d->mean, 1, d->dim);
    rescale(towards, d->inverses[word] > 0 ? 1 / d->inverses[word] : 0, d->dim);
}

static void add_ngram(const je_ngram_vectors *v, int64_t ngram, float *out) {
    const int64_t end = v->index.starts[ngram + 1];
    for (int64_t entry = v->index.starts[ngram]; entry < end; entry++) {
        const size_t word = v->index.words[entry];
        if (entry + 4 < end) fetch(v->duals + v->index.words[entry + 4] * v->dim, 2 * v->dim);
        add_halves(out, v->duals + word * v->dim, v->squares[ngram] / v->norms[word], v->dim);
    }
}

/* Finds the word's keys in the index, and returns how many there are. Each loop asks for the memory
   that the next one reads, so that the waits of all the keys overlap. */
static size_t find_keys(const je_postings *index, je_key_kind kind, je_word word, int64_t *found) {
    uint32_t keys[JE_MOST_KEYS];
    const size_t count = je_keys_of(kind, word, keys);
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) __builtin_prefetch(index->directory + (keys[k] >> index->shift));
    for (size_t k = 0; k < count; k++) {
        __builtin_prefetch(index->keys + index->directory[keys[k] >> index->shift]);
        __builtin_prefetch(index->starts + index->directory[keys[k] >> index->shift]);
    }
    for (size_t k = 0; k < count; k++) {
        found[kept] = je_find_key(index, keys[k]);
        if (found[kept] >= 0) __builtin_prefetch(index->words + index->starts[found[kept++]]);
    }
    return kept;
}

static void add_ngrams(const je_ngram_vectors *v, je_word word, float *out) {
    int64_t found[JE_MOST_KEYS];
    const size_t count = find_keys(&v->index, JE_NGRAMS, word, found), dim = v->dim;
    for (size_t k = 0; k < count; k++)
        __builtin_prefetch(v->places + found[k]), __builtin_prefetch(v->squares + found[k]);
    for (size_t k = 0; k < count; k++) {
        const int64_t *bounds = v->index.starts + found[k];
        if (v->places[found[k]] >= 0) fetch(v->sums + (size_t)v->places[found[k]] * dim, 4 * dim);
        else
            for (int64_t entry = bounds[0]; entry < bounds[1] && entry < bounds[0] + 4; entry++)
                fetch(v->duals + v->index.words[entry] * dim, 2 * dim);
    }
    for (size_t k = 0; k < count; k++) {
        if (v->places[found[k]] >= 0) add_row(out, v->sums + (size_t)v->places[found[k]] * dim, 1, dim);
        else add_ngram(v, found[k], out);
    }
}

/* The most frequent known word within one edit, or -1. Two such words are equal once at most one
   letter is deleted from each. */
static int64_t correct(const je_guesser *g, je_word word) {
    if (word.length <= SHORT_WORD) return -1;
    for (size_t n = 0; n < word.length; n++)
        if (word.letters[n] >= '0' && word.letters[n] <= '9') return -1;
    int64_t found[JE_MOST_KEYS], best = -1;
    const size_t count = find_keys(&g->deletions, JE_DELETIONS, word, found);
    for (size_t k = 0; k < count; k++)
        for (int64_t entry = g->deletions.starts[found[k]]; entry < g->deletions.starts[found[k] + 1];
             entry++) {
            const uint32_t other = g->deletions.words[entry];
            if ((best < 0 || g->counts[other] > g->counts[best]) &&
                je_within_one_edit(word, je_word_at(&g->known, other)))
                best = other;
        }
    return best;
}

/* A word is among its own deletions, so that index also finds whole words by their `hash`. */
static int64_t find_word(const je_guesser *g, je_word word, uint32_t hash) {
    const int64_t key = je_find_key(&g->deletions, hash);
    if (key < 0) return -1;
    for (int64_t entry = g->deletions.starts[key]; entry < g->deletions.starts[key + 1]; entry++) {
        const je_word other = je_word_at(&g->known, g->deletions.words[entry]);
        if (other.length == word.length && je_common_prefix(word, other) == word.length)
            return g->deletions.words[entry];
    }
    return -1;
}

/* A known word inside an unseen one weighs the cube of its share of the letters. So "happiness" says
   much about "unhappiness", and "pine" next to nothing. */
static void add_parts(const je_guesser *g, je_word word, float *out) {
    uint32_t hashes[JE_MOST_LETTERS][JE_MOST_LETTERS + 1];
    for (size_t start = 0; start + SHORTEST_PART <= word.length; start++) {
        uint32_t *own = hashes[start];
        own[SHORTEST_PART - 1] = je_hash_letters(JE_HASH_START, word.letters + start, SHORTEST_PART - 1);
        for (size_t length = SHORTEST_PART; start + length <= word.length; length++) {
            own[length] = je_hash_letters(own[length - 1], word.letters + start + length - 1, 1);
            __builtin_prefetch(g->deletions.directory + (own[length] >> g->deletions.shift));
        }
    }
    for (size_t start = 0; start + SHORTEST_PART <= word.length; start++)
        for (size_t length = SHORTEST_PART; start + length <= word.length; length++)
            __builtin_prefetch(g->deletions.keys +
                               g->deletions.directory[hashes[start][length] >> g->deletions.shift]);
    size_t count = 0;
    for (size_t length = word.length; length >= SHORTEST_PART; length--)
        for (size_t start = 0; start + length <= word.length && count < MOST_PARTS; start++) {
            const je_word part = {word.letters + start, length};
            const int64_t found = find_word(g, part, hashes[start][length]);
            if (found < 0) continue;
            const float share = (float)length / (float)word.length;
            add_unit_direction(&g->directions, (size_t)found, share * share * share, out);
            count++;
        }
}

static void guess(const je_guesser *g, je_word word, float *out) {
    const size_t dim = g->directions.dim;
    add_ngrams(&g->ngrams, word, out);
    rescale(out, 1, dim);
    const int64_t near = correct(g, word);
    if (near >= 0) {
        const float trust = fminf((float)(word.length - SHORT_WORD) / (LONG_WORD - SHORT_WORD), 1);
        add_unit_direction(&g->directions, (size_t)near, CORRECTION_WEIGHT * trust, out);
    }
    add_parts(g, word, out);
    if (!rescale(out, g->spread, dim)) return;
    add_row(out, g->mean, 1, dim);
    rescale(out, g->length, dim);
}

const je_subword_kernels JE_TABLE(je_subwords) = {
    posterior, find_relatives, mean_offset, borrow, turn, add_ngram, guess};
