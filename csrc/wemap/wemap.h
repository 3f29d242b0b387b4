/* WeMAP's gradient steps over one tile of records (docs/wemap.md). */
#ifndef JE_WEMAP_H
#define JE_WEMAP_H

#include "alias.h"
#include "dispatch.h"
#include "wemap/tiles.h"

/* The pairs of a context are taken this many at a time, all scored before any row moves. */
#define JE_WEMAP_BATCH 16

/* What is kept beside each row. Keep in step with jetools/wemap/training/parameters.py. */
typedef struct {
    float bias;
    float squares;  /* AdaGrad's sum of squared gradients; it stays 1 under plain SGD */
    float marginal; /* the target divides the count by the word's and the context's marginal */
    float damping;  /* --sample's factor; the pair's weight uses the count times both sides' */
    float decay;    /* the precision of the row's zero-mean prior, per tile */
    /* For contexts only: */
    float precision;     /* 1 / variance */
    float squared_error; /* this epoch's sum of f r^2, for pairs of weight f and residual r */
    float weight;        /* this epoch's sum of f */
} je_state;

typedef struct {
    float theta, x_max, alpha, negative, negative_weight, rate;
    int adagrad;
} je_objective;

/* `means` and `pulls` give each row a second Gaussian prior: its mean, laid out as the rows are, and
 * its precision per tile. Both are NULL if there is none. */
typedef struct {
    float *rows;
    je_state *states;
    uint32_t size;
    const float *means, *pulls;
} je_block;

typedef struct {
    const je_pair *pairs;
    size_t count, stride;
    je_block words, contexts;
    const je_alias_cell *aliases; /* how to draw unobserved words; NULL for evenly */
    uint64_t random;
} je_tile;

/* One thread's scratch memory. `marks` flags the words that the current context has met, `drawn`
 * has its unobserved words, and `words` and `counts` all its pairs. Each has room for twice a
 * block's words plus a batch. `row` holds the context's gradient. */
typedef struct {
    uint32_t *marks, *drawn, *words;
    float *counts, *row;
    uint64_t *bits; /* random numbers: one for each word of a block, and a batch more */
} je_workspace;

/* The sums of f r^2 / (2 variance) and of f. */
typedef struct {
    double loss, weight;
} je_loss;

typedef struct {
    je_loss (*train_tile)(const je_objective *, const je_tile *, const je_workspace *);
} je_wemap_kernels;

JE_DECLARE_KERNELS(je_wemap_kernels, je_wemap)

#endif
