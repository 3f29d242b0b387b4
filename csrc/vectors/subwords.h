/* The arithmetic of subwords (docs/subwords.md). It is compiled once, for the baseline instruction
   set, and every sum has a fixed order, so that results do not depend on threads. */
#ifndef JE_SUBWORDS_H
#define JE_SUBWORDS_H

#include "vectors/spellings.h"

/* The regression solves for this many columns at once: a cache line for each word. */
#define JE_COLUMNS 16
/* A word keeps this many relatives, which bounds the memory and the rows read for each word. */
#define JE_MOST_RELATIVES 8

/* A matrix over words: diag(diagonal), plus squares[g] for every pair of words, a word and itself
   included, in each n-gram g that two or more words have. */
typedef struct {
    const je_postings *ngrams;
    const float *squares, *diagonal;
    size_t words;
} je_gram;

/* out = gram . in, for JE_COLUMNS columns. */
void je_gram_multiply(const je_gram *gram, const float *in, float *out);

/* Conjugate gradients on gram . solution = residual, for each of JE_COLUMNS columns. `inverses`
   are those of the matrix's whole diagonal. `solution` starts as zeros; `work` has twice its size. */
void je_gram_solve(const je_gram *gram, const float *inverses, int steps, float *residual,
                   float *solution, float *work);

/* out[targets[k]] += weights[k] * rows[sources[k]], for each k in turn. */
void je_add_rows(float *out, const int64_t *targets, const float *rows, const int64_t *sources,
                 const float *weights, size_t count, size_t dim);

/* The words that differ from `word` only in their endings and are used most like it, best first.
   A weight is the cosine times the squared share of letters in common; a rule is a hash of the two
   endings. The three outputs have JE_MOST_RELATIVES places, and start as zeros. */
void je_find_relatives(const je_spellings *spellings, const je_postings *stems, const float *units,
                       size_t dim, size_t word, uint32_t *relatives, uint32_t *rules,
                       float *weights);

/* An n-gram's vector is squares[g] times the sum of its words' `rows`. For a common n-gram, that
   is row places[g] of `sums`; other places are -1. */
typedef struct {
    const je_postings *ngrams;
    const float *squares, *rows, *sums;
    const int32_t *places;
    size_t dim;
} je_ngram_vectors;

/* Adds the vectors of the word's n-grams to `out`. */
void je_add_ngrams(const je_ngram_vectors *vectors, je_word word, float *out);

/* The indexed word within one edit that has the highest count, or -1. */
int64_t je_correct(const je_spellings *spellings, const je_postings *deletions,
                   const double *counts, je_word word);

/* Writes the longest indexed words inside `word` to `parts`, which has JE_MOST_PARTS places. */
#define JE_MOST_PARTS 8
void je_find_parts(const je_spellings *spellings, const je_postings *deletions, je_word word,
                   int64_t *parts);

#endif
