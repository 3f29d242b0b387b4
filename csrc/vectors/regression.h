/* Conjugate gradients for the regression on n-grams (jetools/vectors/subwords/regression.py).
 *
 * The matrix is diag(diagonal), plus weights[g] for every pair of words in each group g, a word and
 * itself included. A step is `measure` on all pieces and then `advance` on all pieces, which is the
 * form of Chronopoulos and Gear (1989). Pieces write to different rows, so they may run together. */
#ifndef JE_REGRESSION_H
#define JE_REGRESSION_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* The solver takes this many columns at once, which is a cache line for each word. */
#define JE_COLUMNS 16
/* Rows are fetched this many members ahead, so `members` has that many spare zeros at its end. */
#define JE_AHEAD 32

/* List k is members[starts[k]] to members[starts[k + 1]]. Piece p has the lists from pieces[p] to
   pieces[p + 1]. */
typedef struct {
    const int64_t *starts, *pieces;
    const uint32_t *members;
} je_lists;

/* `whole` is the matrix's whole diagonal, which serves as the preconditioner. The solver's state is
   JE_COLUMNS floats for each word, or in `sums` for each group. `residual` and `product`, which is
   the matrix times `direction`, are kept divided by `whole`. */
typedef struct {
    je_lists words_of, groups_of;
    const float *weights, *diagonal, *whole;
    float *residual, *direction, *product, *solution, *sums;
} je_system;

typedef struct {
    /* Fills the piece's `sums`. For each column of z = `residual`, it writes the piece's part of
       z . whole z to `size`, and of z . matrix z to `curvature`. */
    void (*measure)(const je_system *, size_t piece, float *size, float *curvature);
    /* Turns the direction towards the residual, keeping `kept` of the old one, and moves the
       solution `length` along it. Both have a value for each column. */
    void (*advance)(const je_system *, size_t piece, const float *kept, const float *length);
} je_regression_kernels;

JE_DECLARE_KERNELS(je_regression_kernels, je_regression)

#endif
