/* Hashing and look-up in a table of words, for the loops that inline them. */
#ifndef JE_WORD_KEYS_H
#define JE_WORD_KEYS_H

#include <string.h>

#include "text/word_table.h"

#define INLINE static inline __attribute__((always_inline))
#define SHORT_BYTES 15
/* Marks a long word's key, in the byte where a short word keeps its length. */
#define LONG_TAG (0xFFull << 56)

typedef struct {
    uint64_t low, high, hash;
} word_key;

INLINE uint64_t mix(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

INLINE uint64_t load64(const uint8_t *from) {
    uint64_t value;
    memcpy(&value, from, 8);
    return value;
}

/* The constants are odd and have evenly mixed bits; the first is 2^64 over the golden ratio. */
INLINE uint64_t hash_pair(uint64_t seed, uint64_t low, uint64_t high) {
    return mix(low ^ seed, high ^ 0x9E3779B97F4A7C15u) * 0xD6E8FEB86659FD93u;
}

INLINE bool is_long(const je_slot *slot) { return slot->high >= LONG_TAG; }

INLINE uint64_t slot_hash(const je_word_table *table, const je_slot *slot) {
    return hash_pair(table->seed, slot->low, is_long(slot) ? LONG_TAG : slot->high);
}

/* The slot where probing starts, taken from the top bits of the hash. */
INLINE size_t first_slot(size_t capacity, uint64_t hash) {
    return hash >> (__builtin_clzll(capacity) + 1);
}

/* `readable` is the number of bytes that may be read at `word`. */
INLINE word_key make_key(uint64_t seed, const uint8_t *word, size_t length, size_t readable) {
    static const uint8_t masks[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                      255, 255, 255, 255, 255, 255, 255, 255};
    word_key key;
    if (__builtin_expect(length > SHORT_BYTES, 0)) {
        uint64_t state = seed + length;
        for (size_t k = 0; k + 16 < length; k += 16)
            state += hash_pair(state, load64(word + k), load64(word + k + 8));
        key.low = state + hash_pair(state, load64(word + length - 16), load64(word + length - 8));
        key.high = LONG_TAG;
    } else {
        uint8_t padded[16];
        if (__builtin_expect(readable < 16, 0)) {
            memset(padded, 0, 16);
            word = memcpy(padded, word, length);
        }
        key.low = load64(word) & load64(masks + 16 - length);
        key.high = (load64(word + 8) & load64(masks + 24 - length)) | (uint64_t)length << 56;
    }
    key.hash = hash_pair(seed, key.low, key.high);
    return key;
}

INLINE const uint8_t *slot_word(const je_word_table *table, const je_slot *slot, size_t *length) {
    if (!is_long(slot)) {
        *length = slot->high >> 56;
        return (const uint8_t *)slot;
    }
    const uint8_t *stored = table->arena + (slot->high & ~LONG_TAG);
    *length = load64(stored);
    return stored + 8;
}

/* The word's slot, or the free one where it belongs. */
INLINE je_slot *find(const je_word_table *table, const word_key *key, const uint8_t *word,
                     size_t length) {
    for (size_t at = first_slot(table->capacity, key->hash);; at = (at + 1) & (table->capacity - 1)) {
        je_slot *slot = table->slots + at;
        if (__builtin_expect(length <= SHORT_BYTES, 1)) {
            if (!((slot->low ^ key->low) | (slot->high ^ key->high))) return slot;
        } else if (slot->low == key->low && is_long(slot)) {
            size_t stored_length;
            const uint8_t *stored = slot_word(table, slot, &stored_length);
            if (stored_length == length && !memcmp(stored, word, length)) return slot;
        }
        if (!slot->high) return slot;
    }
}

/* Hashing a batch before looking any of it up lets the cache misses overlap. */
INLINE void hash_batch(const je_word_table *table, const uint8_t *text, size_t size,
                       const size_t *edges, size_t count, word_key *keys) {
    const je_word_table local = *table;
    for (size_t k = 0; k < count; k++) {
        size_t start = edges[2 * k];
        keys[k] = make_key(local.seed, text + start, edges[2 * k + 1] - start, size - start);
        const je_slot *slot = local.slots + first_slot(local.capacity, keys[k].hash);
        __builtin_prefetch(slot);
        __builtin_prefetch(slot + 1);
    }
}

#endif
