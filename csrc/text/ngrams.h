/* Finds the frequent n-grams of word ids in two passes, without storing the rare ones.
 *
 * A link is two edge words with nothing but inner words between them, and every link of a frequent
 * n-gram is frequent. The first pass counts links by their hash alone, in one byte each. Collisions
 * only raise a count, so the second pass, which lists the n-grams whose links all have a full
 * counter, misses no frequent one. */
#ifndef JE_NGRAMS_H
#define JE_NGRAMS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* Ids below `edge_words` may stand anywhere in an n-gram, the others below `words` only inside
     * it, and `words` itself ends it. */
    uint32_t edge_words, words;
    size_t longest;    /* n-gram, in ids */
    uint8_t *counters; /* shared by all threads */
    size_t size;
    uint8_t full; /* the count at which a counter stops */
} je_ngram_filter;

/* Both take the n-grams that end at ids[longest - 1] or later; the ids before are context. */
void je_ngrams_sketch(const je_ngram_filter *filter, const uint32_t *ids, size_t count);

/* Writes the ids of each n-gram to `out`, and its end in bytes to `ends`. Returns how many. */
size_t je_ngrams_list(const je_ngram_filter *filter, const uint32_t *ids, size_t count,
                      uint32_t *out, int64_t *ends);

#endif
