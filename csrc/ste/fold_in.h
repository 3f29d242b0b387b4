/* The topics of a document, from the counts of each word in each topic (docs/topics.md). */
#ifndef JE_FOLD_IN_H
#define JE_FOLD_IN_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* A passage has at most so many words, and its mixture is fitted over at most so many topics. */
enum { JE_FOLD_WORDS = 512, JE_FOLD_TOPICS = 32 };

typedef struct {
    float inverse_count; /* 1 over the word's count plus the smoothing */
    float weight;        /* what one use counts for in the fit */
    float idf;
} je_fold_word;

/* Word w has counts[n] uses in topics[n], for n from starts[w] to before starts[w + 1]. */
typedef struct {
    const int64_t *starts;
    const uint16_t *topics;
    const float *counts;
    const je_fold_word *words;
    const float *corpus_shares;  /* positive, for each topic */
    const float *profile_scales; /* 1 over the length of each topic's TF-IDF vector */
    uint32_t topic_count, passage_words, iterations;
    float smoothing, sharpness, tempering, prior_words;
} je_fold_table;

typedef struct {
    /* The size of the scratch space, which must be aligned to 64 bytes. */
    size_t (*scratch_bytes)(const je_fold_table *);
    /* Adds a document's share of each topic to `shares`. They sum to 1, unless `explained_only`
     * leaves out the text that no topic explains. An empty document adds nothing. */
    void (*fold)(const je_fold_table *, const uint32_t *ids, size_t length, int explained_only,
                 float *shares, void *scratch);
} je_fold_kernels;

JE_DECLARE_KERNELS(je_fold_kernels, je_fold)

#endif
