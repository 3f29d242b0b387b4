/* Combines the changes that several ranks made to the same rows (docs/cluster.md).
 *
 * Stiffness is the loss's curvature times the amount of training.
 * Along a direction of stiffness h, training moves a row 1 - exp(-h) of the way to its goal. If n
 * ranks share that training, each goes 1 - exp(-h / n) of the way. So the sum of their changes is
 * scaled by the ratio of the two: 1 where h is small, and 1 / n where it is large.
 */
#ifndef JE_EXCHANGE_H
#define JE_EXCHANGE_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* The stiffest 15 directions are scaled one by one, and the last entry stands for all the others.
 * A multiple of every build's lanes. */
#define JE_DIRECTIONS 16

/* Some rows of one table. */
typedef struct {
    float *rows, *agreed;   /* this rank's table, and the one that all ranks agree on */
    const int64_t *numbers; /* which `count` rows of them; each has `stride` floats */
    size_t count, stride, dim;
} je_run;

typedef struct {
    const float *by_direction; /* [JE_DIRECTIONS][stride], unit vectors or zeros; the last is zero */
    const float *by_column;    /* its transpose */
    const float *stiffness;    /* of each direction, per unit of training */
    int cautious;              /* the directions may be wrong for these rows, so also cap the scale */
} je_curvature;

/* A change is `dim` floats, then its length squared, then 1 if that is not 0. */
typedef struct {
    /* Writes each row's change twice: `copies` is then summed over the ranks in place. */
    void (*pack)(je_run, float *changes, float *copies);
    /* `training` is how much each row has had, on all ranks together. `scratch` holds a row. */
    void (*merge)(je_run, je_curvature, const float *training, const float *own, const float *sums,
                  float *scratch);
} je_exchange_kernels;

JE_DECLARE_KERNELS(je_exchange_kernels, je_exchange)

#endif
