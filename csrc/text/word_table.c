#include "text/word_table.h"

#include <stdlib.h>
#include <string.h>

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

/* The word's slot, or NULL if the word is new and there is no room for it. */
INLINE je_slot *find_or_add(je_word_table *table, const word_key *key, const uint8_t *word,
                            size_t length) {
    je_slot *slot = find(table, key, word, length);
    if (__builtin_expect(slot->high != 0, 1)) return slot;
    if (table->used >= table->most_used) return NULL;
    uint64_t high = key->high;
    if (length > SHORT_BYTES) {
        uint64_t stored_length = length;
        if (8 + length > table->arena_capacity - table->arena_used) return NULL;
        high |= table->arena_used;
        memcpy(table->arena + table->arena_used, &stored_length, 8);
        memcpy(table->arena + table->arena_used + 8, word, length);
        table->arena_used += 8 + length;
    }
    slot->low = key->low, slot->high = high;
    table->used++;
    return slot;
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

size_t je_table_count(je_word_table *shared, const je_text_kernels *kernels, const uint8_t *text,
                      size_t from, size_t size, int64_t *tokens) {
    size_t edges[2 * JE_SPLIT_ROOM], count, stop = size;
    word_key keys[JE_SPLIT_ROOM];
    je_word_table table = *shared; /* a local copy avoids false sharing with other tables */
    while (stop == size && (count = kernels->split(text, from, size, edges))) {
        hash_batch(&table, text, size, edges, count, keys);
        size_t k = 0;
        for (; k < count; k++) {
            size_t start = edges[2 * k];
            je_slot *slot = find_or_add(&table, keys + k, text + start, edges[2 * k + 1] - start);
            if (!slot) {
                stop = start;
                break;
            }
            slot->value++;
        }
        *tokens += (int64_t)k;
        from = edges[2 * count - 1];
    }
    *shared = table;
    return stop;
}

INLINE size_t word_start(const je_words *words, size_t k) {
    return k ? (size_t)words->ends[k - 1] : 0;
}

size_t je_table_add(je_word_table *shared, const je_words *words, size_t from, bool summing) {
    size_t edges[2 * JE_SPLIT_TOKENS], size = word_start(words, words->count);
    word_key keys[JE_SPLIT_TOKENS];
    je_word_table table = *shared;
    for (bool full = false; !full && from < words->count;) {
        size_t left = words->count - from, count = left < JE_SPLIT_TOKENS ? left : JE_SPLIT_TOKENS;
        for (size_t k = 0; k < 2 * count; k++) edges[k] = word_start(words, from + (k + 1) / 2);
        hash_batch(&table, words->bytes, size, edges, count, keys);
        for (size_t k = 0; k < count; k++, from++) {
            size_t length = edges[2 * k + 1] - edges[2 * k];
            if (!length) continue;
            je_slot *slot = find_or_add(&table, keys + k, words->bytes + edges[2 * k], length);
            if ((full = !slot)) break;
            if (summing || !slot->value) slot->value += words->values[from];
        }
    }
    *shared = table;
    return from;
}

void je_table_forget(je_word_table *table, const je_words *words) {
    for (size_t k = 0; k < words->count; k++) {
        const uint8_t *word = words->bytes + word_start(words, k);
        size_t length = (size_t)words->ends[k] - word_start(words, k);
        word_key key = make_key(table->seed, word, length, length);
        find(table, &key, word, length)->value = 0;
    }
}

INLINE size_t next_line_end(const uint8_t *text, size_t from, size_t size) {
    const uint8_t *found = memchr(text + from, '\n', size - from);
    return found ? (size_t)(found - text) : size;
}

size_t je_table_encode(const je_word_table *shared, const je_text_kernels *kernels,
                       const uint8_t *text, size_t size, int64_t unknown, uint32_t *ids,
                       int64_t *ends) {
    size_t edges[2 * JE_SPLIT_ROOM], count, known = 0, line_end = next_line_end(text, 0, size);
    word_key keys[JE_SPLIT_ROOM];
    const je_word_table table = *shared;
    for (size_t from = 0; (count = kernels->split(text, from, size, edges));) {
        hash_batch(&table, text, size, edges, count, keys);
        for (size_t k = 0; k < count; k++) {
            size_t start = edges[2 * k];
            for (; line_end < start; line_end = next_line_end(text, line_end + 1, size))
                *ends++ = (int64_t)known;
            int64_t value = find(&table, keys + k, text + start, edges[2 * k + 1] - start)->value;
            int64_t id = value ? value - 1 : unknown;
            ids[known] = (uint32_t)id;
            known += id >= 0;
        }
        from = edges[2 * count - 1];
    }
    for (; line_end < size; line_end = next_line_end(text, line_end + 1, size))
        *ends++ = (int64_t)known;
    return known;
}

void je_table_rehash(je_word_table *table, je_slot *slots, size_t capacity) {
    for (const je_slot *old = table->slots; old < table->slots + table->capacity; old++) {
        if (!old->high) continue;
        size_t at = first_slot(capacity, slot_hash(table, old));
        while (slots[at].high) at = (at + 1) & (capacity - 1);
        slots[at] = *old;
    }
    table->slots = slots, table->capacity = capacity;
}

void je_table_export(const je_word_table *table, int64_t least, size_t parts, int64_t *word_cursors,
                     int64_t *byte_cursors, je_words *out) {
    for (size_t first = 0; first < table->capacity; first += 64) {
        /* A branch on each slot would be mispredicted half the time, so test 64 without one. */
        uint64_t wanted = 0;
        for (size_t k = 0; k < 64; k++)
            wanted |= (uint64_t)(table->slots[first + k].value >= least) << k;
        for (; wanted; wanted &= wanted - 1) {
            const je_slot *slot = table->slots + first + __builtin_ctzll(wanted);
            /* Middle bits, as the top ones would give each part a narrow range of slots. */
            size_t length, part = slot_hash(table, slot) >> 20 & (parts - 1);
            const uint8_t *word = slot_word(table, slot, &length);
            int64_t index = word_cursors[part]++, start = byte_cursors[part];
            byte_cursors[part] += (int64_t)length;
            if (!out) continue;
            memcpy(out->bytes + start, word, length);
            out->ends[index] = byte_cursors[part];
            out->values[index] = slot->value;
        }
    }
}

typedef struct {
    int64_t value;
    uint64_t prefix; /* the first 8 bytes, which settle most ties without reading the word */
    const uint8_t *word;
    size_t length;
} ranked_word;

/* GloVe compares signed bytes up to a terminating 0; flipping the top bit makes that unsigned. */
INLINE uint8_t tie_byte(const ranked_word *word, size_t k) {
    return (k < word->length ? word->word[k] : 0) ^ 0x80;
}

static int compare_ranks(const void *first, const void *second) {
    const ranked_word *a = first, *b = second;
    if (a->value != b->value) return a->value > b->value ? -1 : 1;
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    for (size_t k = 8; k < a->length || k < b->length; k++)
        if (tie_byte(a, k) != tie_byte(b, k)) return tie_byte(a, k) - tie_byte(b, k);
    return 0;
}

bool je_words_sort(const je_words *words, je_words *out) {
    ranked_word *ranked = malloc((words->count + 1) * sizeof *ranked);
    if (!ranked) return false;
    for (size_t k = 0; k < words->count; k++) {
        size_t start = word_start(words, k), length = (size_t)words->ends[k] - start;
        ranked_word word = {words->values[k], 0, words->bytes + start, length};
        for (size_t b = 0; b < 8; b++) word.prefix = word.prefix << 8 | tie_byte(&word, b);
        ranked[k] = word;
    }
    qsort(ranked, words->count, sizeof *ranked, compare_ranks);
    int64_t end = 0;
    for (size_t k = 0; k < words->count; k++) {
        memcpy(out->bytes + end, ranked[k].word, ranked[k].length);
        out->ends[k] = end += (int64_t)ranked[k].length;
        out->values[k] = ranked[k].value;
    }
    free(ranked);
    return true;
}
