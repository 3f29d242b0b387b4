#include "text/ngrams.h"

#include <stdbool.h>

#include "inline.h"

/* Ids are taken so many at a time, so that the cache misses of their counters overlap. */
#define BATCH 256

typedef struct {
    uint8_t *counter;
    uint32_t first, last; /* the places of its two edge words */
} link;

/* The links that end in ids[from .. from + BATCH]. The ids are unpredictable, so the loops keep
 * an item by advancing a cursor, not by a branch. */
JE_INLINE size_t gather(const je_ngram_filter *filter, const uint32_t *ids, size_t from,
                        size_t count, link *found) {
    uint32_t places[BATCH + 2], lasts[BATCH + 1]; /* of the ids that are not inner words */
    uint32_t inner_words = filter->words - filter->edge_words;
    size_t size = 0, total = 0, stop = count - from < BATCH ? count : from + BATCH;
    for (size_t at = from; at-- && from - at < filter->longest && !size;)
        if (ids[at] - filter->edge_words >= inner_words) places[size++] = (uint32_t)at;
    for (size_t at = from; at < stop; at++) {
        places[size] = (uint32_t)at;
        size += ids[at] - filter->edge_words >= inner_words;
    }
    for (uint32_t k = 1; k < size; k++) {
        lasts[total] = k;
        total += (ids[places[k - 1]] != filter->words) & (ids[places[k]] != filter->words) &
                 (places[k] - places[k - 1] < filter->longest);
    }
    for (size_t k = 0; k < total; k++) {
        uint32_t first = places[lasts[k] - 1], last = places[lasts[k]];
        /* Odd constants with evenly mixed bits; the first is 2^64 over the golden ratio. */
        uint64_t hash = ((uint64_t)ids[first] << 32 | ids[first + 1]) * 0x9E3779B97F4A7C15u;
        hash = ((hash ^ hash >> 32) + ids[last]) * 0xD6E8FEB86659FD93u;
        uint8_t *counter = filter->counters + (size_t)((__uint128_t)hash * filter->size >> 64);
        __builtin_prefetch(counter);
        found[k] = (link){counter, first, last};
    }
    return total;
}

void je_ngrams_sketch(const je_ngram_filter *shared, const uint32_t *ids, size_t count) {
    const je_ngram_filter filter = *shared;
    link found[BATCH];
    for (size_t from = 0; from < count; from += BATCH) {
        size_t total = gather(&filter, ids, from, count, found), wanted = 0;
        for (size_t k = 0; k < total; k++) {
            link one = found[wanted] = found[k];
            wanted += (one.last + 1 >= filter.longest) &
                      (__atomic_load_n(one.counter, __ATOMIC_RELAXED) < filter.full);
        }
        for (size_t k = 0; k < wanted; k++) {
            uint8_t seen = __atomic_load_n(found[k].counter, __ATOMIC_RELAXED);
            while (seen < filter.full &&
                   !__atomic_compare_exchange_n(found[k].counter, &seen, (uint8_t)(seen + 1), true,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
        }
    }
}

size_t je_ngrams_list(const je_ngram_filter *shared, const uint32_t *ids, size_t count,
                      uint32_t *out, int64_t *ends) {
    const je_ngram_filter filter = *shared;
    link found[BATCH];
    size_t listed = 0, written = 0;
    uint32_t chain_first = 0, chain_last = 0; /* the frequent links in a row so far */
    for (size_t from = 0; from < count; from += BATCH) {
        size_t total = gather(&filter, ids, from, count, found), frequent = 0;
        for (size_t k = 0; k < total; k++) {
            link one = found[frequent] = found[k];
            frequent += *one.counter == filter.full;
        }
        for (size_t k = 0; k < frequent; k++) {
            if (found[k].first != chain_last) chain_first = found[k].first;
            chain_last = found[k].last;
            if (chain_last + 1 < filter.longest) continue;
            for (uint32_t first = found[k].first; chain_last - first < filter.longest; first--) {
                if (ids[first] >= filter.edge_words) continue;
                for (uint32_t at = first; at <= chain_last; at++) out[written++] = ids[at];
                ends[listed++] = (int64_t)(written * sizeof *out);
                if (first == chain_first) break;
            }
        }
    }
    return listed;
}
