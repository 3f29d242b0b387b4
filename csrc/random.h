/* SplitMix64. A state is one word, so every piece of work can derive a stream of its own. */
#ifndef JE_RANDOM_H
#define JE_RANDOM_H

#include <stdint.h>

#include "inline.h"

JE_INLINE uint64_t je_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

JE_INLINE uint64_t je_random(uint64_t *state) { return je_mix(*state += 0x9e3779b97f4a7c15u); }

/* The starting state of stream number `stream` under `seed`. */
JE_INLINE uint64_t je_random_stream(uint64_t seed, uint64_t stream) {
    return je_mix(je_random(&seed) ^ stream);
}

JE_INLINE uint32_t je_random_below(uint64_t *state, uint32_t bound) {
    return (uint32_t)(((je_random(state) >> 32) * bound) >> 32);
}

#endif
