/* The rows with the highest products with each of many queries (jetools/vectors/nearest.py). */
#ifndef JE_NEAREST_H
#define JE_NEAREST_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* The arrays of queries are padded to a multiple of this many. */
#define JE_PANEL 64

/* A row's score is its product with the query, times its entry of `scales`; a NaN there leaves the
   row out. Rows with the same entry of `owners` are adjacent, and count as one with their best score. */
typedef struct {
    const float *rows, *scales;
    const int64_t *owners;
    size_t size, dim;
} je_candidates;

/* `panels` is [query / JE_PANEL, column, query % JE_PANEL]. A query never gets its `skipped` owner.
   It has `count` places in `found` and `scores`, which start as -1 and minus infinity. `floors` is
   working space that starts as minus infinity, and as infinity for the padding. */
typedef struct {
    const float *panels;
    const int64_t *skipped;
    int64_t *found;
    float *scores, *floors;
    size_t size, count;
} je_queries;

typedef struct {
    /* Leaves each query's best owners in its places, in no order. Of equal scores, it keeps the
       earlier. A score does not depend on the other queries. */
    void (*search)(const je_candidates *, const je_queries *);
} je_nearest_kernels;

JE_DECLARE_KERNELS(je_nearest_kernels, je_nearest)

#endif
