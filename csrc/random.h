/* SplitMix64. A state is one word, so every piece of work can derive a stream of its own. */
#ifndef JE_RANDOM_H
#define JE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#include "inline.h"

JE_INLINE uint64_t je_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

#define JE_RANDOM_STEP 0x9e3779b97f4a7c15u

JE_INLINE uint64_t je_random(uint64_t *state) { return je_mix(*state += JE_RANDOM_STEP); }

/* The next `count` numbers, in a loop that the compiler can vectorise. `bits` needs room for `count`
 * rounded up to a multiple of 8. */
JE_INLINE void je_random_many(uint64_t *state, uint32_t count, uint64_t *bits) {
    uint64_t first = *state;
    for (size_t n = 0; n < count; n += 8, first += 8 * JE_RANDOM_STEP)
        for (size_t k = 0; k < 8; k++) bits[n + k] = je_mix(first + (k + 1) * JE_RANDOM_STEP);
    *state += count * JE_RANDOM_STEP;
}

/* The starting state of stream number `stream` under `seed`. */
JE_INLINE uint64_t je_random_stream(uint64_t seed, uint64_t stream) {
    return je_mix(je_random(&seed) ^ stream);
}

JE_INLINE uint32_t je_random_below(uint64_t *state, uint32_t bound) {
    return (uint32_t)(((je_random(state) >> 32) * bound) >> 32);
}

#endif
