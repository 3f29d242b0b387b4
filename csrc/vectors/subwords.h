/* Moving vectors towards their relatives, and guessing them from spelling (docs/subwords.md).
   Every sum has a fixed order, so results do not depend on threads. */
#ifndef JE_SUBWORDS_H
#define JE_SUBWORDS_H

#include "dispatch.h"
#include "vectors/spellings.h"

/* A word keeps this many relatives, which bounds the memory and the rows read for each word. */
#define JE_MOST_RELATIVES 8

/* A word's direction is its row of `vectors` times its entry of `inverses`, less `mean`. A word that
   was never trained has the inverse 0, and no direction. */
typedef struct {
    const float *vectors, *inverses, *mean;
    size_t dim;
} je_directions;

/* Each word has JE_MOST_RELATIVES places in `relatives`, `rules` and `weights`, best first. */
typedef struct {
    const float *units;
    size_t dim;
    uint32_t *relatives, *rules;
    float *weights;
} je_inflections;

/* An n-gram's vector is squares[g] times the sum of its words' `duals`, which are in half precision,
   each divided by its entry of `norms`. For a common n-gram that is row places[g] of `sums`, and
   other places are -1. */
typedef struct {
    je_postings index;
    const float *squares, *norms, *sums;
    const uint16_t *duals;
    const int32_t *places;
    size_t dim;
} je_ngram_vectors;

/* `deletions` indexes the `known` words that have no digit. A guess is `mean` plus `spread` times its
   direction, scaled to `length`. */
typedef struct {
    je_ngram_vectors ngrams;
    je_directions directions;
    je_spellings known;
    je_postings deletions;
    const double *counts;
    const float *mean;
    float spread, length;
} je_guesser;

typedef struct {
    /* The unit vector of the word's direction less `noise` times its `duals`. */
    void (*posterior)(const je_directions *, size_t word, const uint16_t *duals, float noise,
                      float *unit);
    /* Finds the words that differ from `word` only in their endings and are used most like it. A
       weight is the cosine times the squared share of letters in common, and a rule is a hash of the
       two endings. The word's places start as zeros. */
    void (*find_relatives)(const je_inflections *, const je_spellings *, const je_postings *stems,
                           size_t word);
    /* The weighted mean difference of the `count` pairs at these places, shrunk by `pseudo_count`. */
    void (*mean_offset)(const je_inflections *, const int64_t *pairs, size_t count,
                        float pseudo_count, float *offset);
    /* Adds to `out` what the word borrows: its relatives' units, and `scale` times the `offsets` of
       their rules, with weights that sum to less than `strength`. */
    void (*borrow)(const je_inflections *, size_t word, const float *offsets, float strength,
                   float scale, float *out);
    /* Replaces `towards` by the word's vector, turned so that its direction is that of `towards`. */
    void (*turn)(const je_directions *, size_t word, float *towards);
    /* Adds the vector of n-gram number `ngram` to `out`, from its words. */
    void (*add_ngram)(const je_ngram_vectors *, int64_t ngram, float *out);
    /* Writes the guess to `out`, which starts as zeros and stays so if there is none. */
    void (*guess)(const je_guesser *, je_word word, float *out);
} je_subword_kernels;

JE_DECLARE_KERNELS(je_subword_kernels, je_subwords)

#endif
