/* Chooses the pairs that one context is trained on in one tile: its records, and unobserved pairs.
 * All of a context's records with this block of words are here, so "unobserved" is a local test.
 */
#ifndef JE_WEMAP_PAIRS_H
#define JE_WEMAP_PAIRS_H

#include "wemap/wemap.h"

/* `quota` different unmarked words, or all of them if there are fewer. */
static inline uint32_t je_draw_evenly(uint32_t *marks, uint32_t mark, uint32_t size,
                                      uint32_t marked, uint32_t quota, uint64_t *random,
                                      uint32_t *drawn) {
    uint32_t found = 0;
    if (2 * (marked + quota) <= size) {
        /* At least every other try succeeds. */
        while (found < quota) {
            uint32_t word = drawn[found] = je_random_below(random, size);
            found += marks[word] != mark;
            marks[word] = mark;
        }
        return found;
    }
    /* Selection sampling: one pass, taking each word with the chance needed / left. */
    for (uint32_t word = 0, left = size - marked; left && found < quota; word++) {
        uint32_t unmarked = marks[word] != mark;
        drawn[found] = word;
        found += unmarked & (je_random_below(random, left) < quota - found);
        left -= unmarked;
    }
    return found;
}

/* The unmarked words among `tries` draws. Draws that hit a marked word are not repeated, since
 * the marked words may hold nearly all the probability. */
static inline uint32_t je_draw_by_frequency(const uint32_t *marks, uint32_t mark, uint32_t size,
                                            const je_alias_cell *aliases, uint32_t tries,
                                            uint64_t *random, uint64_t *bits, uint32_t *drawn) {
    uint32_t found = 0;
    je_random_many(random, tries, bits);
    /* Two loops, as a store to a place that is not yet known would hold up the next look-ups. */
    for (uint32_t n = 0; n < tries; n++) {
        uint32_t word = je_alias_of(aliases, size, bits[n]);
        bits[n] = (uint64_t)(marks[word] != mark) << 32 | word;
    }
    for (uint32_t n = 0; n < tries; n++) {
        drawn[found] = (uint32_t)bits[n];
        found += (uint32_t)(bits[n] >> 32);
    }
    return found;
}

/* Lists the pairs of the context at `*cursor` in the workspace, with a count of 0 for unobserved
 * ones, and returns how many there are. `space->marks` must be zeroed at the start of a tile. */
static inline uint32_t je_choose_pairs(const je_tile *tile, float negative,
                                       const je_workspace *space, size_t *cursor,
                                       uint64_t *stream) {
    const je_pair *run = tile->pairs + *cursor;
    uint32_t context = run->context, mark = context + 1, size = tile->words.size, observed = 0;
    uint32_t *marks = space->marks, *words = space->words, *drawn = space->drawn;
    float *counts = space->counts;
    uint64_t *bits = space->bits;
    for (size_t left = tile->count - *cursor; observed < left; observed++) {
        je_pair pair = run[observed];
        if (pair.context != context) break;
        marks[pair.word] = mark;
        words[observed] = pair.word;
        counts[observed] = pair.count;
    }
    *cursor += observed;
    if (negative == 0) return observed;

    /* Rounded up or down at random. The product is exact, so every build gets the same quota. */
    uint64_t random = *stream;
    double wanted = (double)(negative * tile->contexts.states[context].damping) * observed +
                    je_random_below(&random, 1 << 16) * 0x1p-16;
    uint32_t quota = wanted < size ? (uint32_t)wanted : size, total = observed;
    total += tile->aliases
                 ? je_draw_by_frequency(marks, mark, size, tile->aliases, quota, &random, bits, drawn)
                 : je_draw_evenly(marks, mark, size, observed, quota, &random, drawn);
    /* Mix the two kinds, or a long run would pull the context one way and then the other. */
    int mixing = total > JE_WEMAP_BATCH;
    if (mixing) je_random_many(&random, total - observed, bits);
    for (uint32_t n = observed; n < total; n++) {
        uint32_t place = mixing ? (uint32_t)((bits[n - observed] >> 32) * (n + 1) >> 32) : n;
        words[n] = words[place];
        counts[n] = counts[place];
        words[place] = drawn[n - observed];
        counts[place] = 0;
    }
    *stream = random;
    return total;
}

#endif
