#include "vectors/analogy.h"

#include <stdbool.h>

/* Levy and Goldberg shift cosines to (1 + x) / 2 and add 0.001 to the divisor. Twice their score
   ranks alike and needs no halving: (1 + b)(1 + c) / (1.002 + a). */
#define DIVISOR_SHIFT 1.002f
/* Candidates tested at once for a better answer. It affects only speed. */
#define BLOCK 128

/* A better answer is rare, so most blocks need only this loop, which the compiler vectorises. */
static bool any_better(const float *a, const float *b, const float *c, float add, float multiply) {
    int found = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        found |= -(b[i] + c[i] - a[i] > add);
        found |= -((1 + b[i]) * (1 + c[i]) > multiply * (DIVISOR_SHIFT + a[i]));
    }
    return found;
}

void je_improve_analogy(const float *a, const float *b, const float *c, const int64_t *candidates,
                        size_t count, const int64_t *excluded, float *best, int64_t *answers) {
    for (size_t start = 0; start < count; start += BLOCK) {
        bool whole = start + BLOCK <= count;
        if (whole && !any_better(a + start, b + start, c + start, best[0], best[1])) continue;
        for (size_t i = start; i < (whole ? start + BLOCK : count); i++) {
            float scores[2] = {b[i] + c[i] - a[i], (1 + b[i]) * (1 + c[i]) / (DIVISOR_SHIFT + a[i])};
            for (int rule = 0; rule < 2; rule++) {
                int64_t word = candidates[i];
                if (scores[rule] > best[rule] && word != excluded[0] && word != excluded[1] &&
                    word != excluded[2]) {
                    best[rule] = scores[rule];
                    answers[rule] = word;
                }
            }
        }
    }
}
