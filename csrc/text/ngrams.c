#include "text/ngrams.h"

#include <stdbool.h>

#include "inline.h"

/* Ids are taken so many at a time, so that the cache misses of their counters overlap. */
#define BATCH 128

typedef struct {
    uint8_t *counter;
    uint32_t last, length; /* its last id's place in the batch, and its number of ids */
} ngram;

/* The n-grams that end in ids[0 .. count]. It has no branch on the ids, which are unpredictable. */
JE_INLINE size_t gather(const je_ngram_filter *filter, const uint32_t *ids, size_t count,
                        ngram *found) {
    const uint32_t edge_words = filter->edge_words, words = filter->words;
    uint32_t lasts[BATCH];
    uint64_t hashes[BATCH];
    size_t open = 0, total = 0;
    for (uint32_t k = 0; k < count; k++) {
        lasts[open] = k, hashes[open] = ids[k] * 0xD6E8FEB86659FD93u;
        open += (ids[k] < edge_words) & ((ids - 1)[k] != words);
    }
    for (uint32_t length = 2; length <= filter->longest; length++) {
        const uint32_t *firsts = ids - (length - 1);
        size_t still_open = 0;
        for (size_t k = 0; k < open; k++) {
            uint32_t last = lasts[k], first = firsts[last];
            /* An odd constant with evenly mixed bits: 2^64 over the golden ratio. */
            uint64_t hash = (hashes[k] ^ hashes[k] >> 32 ^ first) * 0x9E3779B97F4A7C15u;
            size_t place = (size_t)((__uint128_t)hash * filter->size >> 64);
            found[total] = (ngram){filter->counters + place, last, length};
            total += first < edge_words;
            lasts[still_open] = last, hashes[still_open] = hash;
            still_open += first != words;
        }
        open = still_open;
    }
    for (size_t k = 0; k < total; k++) __builtin_prefetch(found[k].counter);
    return total;
}

void je_ngrams_sketch(const je_ngram_filter *shared, const uint32_t *ids, size_t count) {
    const je_ngram_filter filter = *shared;
    ngram found[BATCH * JE_MAX_NGRAM];
    for (size_t at = filter.longest - 1; at < count; at += BATCH) {
        size_t total = gather(&filter, ids + at, count - at < BATCH ? count - at : BATCH, found);
        for (size_t k = 0; k < total; k++) {
            uint8_t seen = __atomic_load_n(found[k].counter, __ATOMIC_RELAXED);
            while (seen < filter.full &&
                   !__atomic_compare_exchange_n(found[k].counter, &seen, seen + 1, true,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
        }
    }
}

size_t je_ngrams_list(const je_ngram_filter *shared, const uint32_t *ids, size_t count,
                      uint32_t *out, int64_t *ends) {
    const je_ngram_filter filter = *shared;
    ngram found[BATCH * JE_MAX_NGRAM];
    size_t listed = 0, written = 0;
    for (size_t at = filter.longest - 1; at < count; at += BATCH) {
        size_t total = gather(&filter, ids + at, count - at < BATCH ? count - at : BATCH, found);
        size_t kept = 0;
        for (size_t k = 0; k < total; k++) {
            ngram one = found[kept] = found[k];
            kept += *one.counter == filter.full;
        }
        for (size_t k = 0; k < kept; k++) {
            const uint32_t *first = ids + at + found[k].last + 1 - found[k].length;
            for (size_t word = 0; word < found[k].length; word++) out[written++] = first[word];
            ends[listed++] = (int64_t)(written * sizeof *out);
        }
    }
    return listed;
}
