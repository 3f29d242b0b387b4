/* Gradient descent for t-SNE in the plane (van der Maaten and Hinton 2008).
 *
 * A point is drawn equally to each of its nearest neighbours, and every pair of points repels, with
 * no approximation. tests/report/test_layout.py has the NumPy twin.
 */
#ifndef JE_TSNE_H
#define JE_TSNE_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* `places`, `speeds`, `gains` and the scratch `forces` each have a row of x and then a row of y.
 * A row has `stride` floats, a whole number of cache lines. The places after the first `size` must
 * be so far away that they repel nothing. `neighbors` has `degree` entries for each point. */
typedef struct {
    float *places, *speeds, *gains, *forces;
    const int64_t *neighbors;
    size_t size, stride, degree;
} je_tsne_state;

typedef struct {
    void (*descend)(je_tsne_state state, int steps, float exaggeration, float rate, float momentum);
} je_tsne_kernels;

JE_DECLARE_KERNELS(je_tsne_kernels, je_tsne)

#endif
