/* STE: skip-gram with an input and an output vector for each word and topic (docs/ste.md). */
#ifndef JE_STE_H
#define JE_STE_H

#include <stddef.h>
#include <stdint.h>

#include "alias.h"
#include "dispatch.h"

/* Which of 64 topics have an offset for one word, and the row of the first of them. */
typedef struct {
    uint64_t topics, first_row;
} je_offset_group;

/* The vector of a word in a topic is its shared row plus its offset there, if it has one. */
typedef struct {
    float *shared, *offsets;
} je_ste_side;

/* A Gaussian prior on one side. `stiffness` is the curvature that one use of a word adds. */
typedef struct {
    je_ste_side means;
    float stiffness;
} je_ste_prior;

typedef struct {
    je_ste_side input, output;
    je_ste_side hot_output; /* this thread's own output rows of the first `hot_words` words */
    uint32_t hot_words;
    je_ste_prior input_prior, output_prior;
    const float *pulls;           /* each word's earlier uses for a new one; NULL with no prior */
    const je_offset_group *index; /* NULL while there are no offsets */
    const float *keep;            /* each word's chance of surviving subsampling */
    const je_alias_cell *noise;
    size_t stride;
    uint32_t words, groups_per_word;
    uint32_t window, negatives, inner_iterations;
    int dynamic_window, shared_negatives;
    float negative_weight; /* of each negative's term in Eq. 9 */
    float same_topic;      /* the chance that a context word has the word's topic */
    float shared_step; /* the part of a step that the shared row takes; the offset takes the rest */
    float shrinkage;
    float longest_move;    /* of a copy whose word has an offset; 0 for no limit */
    float evidence_weight; /* of the context in Eq. 14 */
} je_ste_model;

typedef struct {
    const uint32_t *ids;
    size_t length;
} je_document;

/* A document's live topics, those that pruning has left it, and their p(z|d). */
typedef struct {
    uint32_t count;
    uint16_t *topics;
    float *shares;
} je_mixture;

/* The sum of -log p over a sample of the pairs, and the size of that sample. */
typedef struct {
    double sum, pairs;
} je_ste_loss;

typedef struct {
    /* The scratch space that any call needs for `topics` live topics, and `extra` bytes for
     * `train` (4 a token) or `fit` (see fit_bytes). It must be aligned to 64 bytes. */
    size_t (*scratch_bytes)(const je_ste_model *, uint32_t topics, size_t extra);
    size_t (*fit_bytes)(const je_ste_model *, uint32_t topics, uint32_t windows);
    /* One pass of EM, which ends with Eq. 8. At rate 0 nothing changes, and every pair is scored. */
    void (*train)(const je_ste_model *, je_document, je_mixture, float rate, uint64_t random,
                  je_ste_loss *, void *scratch);
    /* Repeats Eq. 8 on a sample of windows, with the vectors fixed. */
    void (*fit)(const je_ste_model *, je_document, je_mixture, uint32_t windows,
                uint32_t iterations, uint64_t random, void *scratch);
    /* Eq. 14 for the tokens from `first` to before `last`: a row of live topics for each. */
    void (*posteriors)(const je_ste_model *, je_document, je_mixture, size_t first, size_t last,
                       uint64_t seed, float *rows, void *scratch);
    /* sums[targets[n]] += weights[n] * table[rows[n]], unless that row is negative */
    void (*add_rows)(float *sums, const int64_t *targets, const float *table, const int64_t *rows,
                     const float *weights, size_t count, size_t stride);
} je_ste_kernels;

JE_DECLARE_KERNELS(je_ste_kernels, je_ste)

/* The row of the offset of `word` in `topic`, or -1. */
JE_INLINE int64_t je_offset_row(const je_ste_model *model, uint32_t word, uint32_t topic) {
    if (!model->index) return -1;
    je_offset_group group = model->index[(size_t)word * model->groups_per_word + topic / 64];
    uint64_t bit = (uint64_t)1 << topic % 64;
    if (!(group.topics & bit)) return -1;
    return (int64_t)group.first_row + __builtin_popcountll(group.topics & (bit - 1));
}

#endif
