/* The search for the best answer to "a is to b as c is to ?". */
#ifndef JE_ANALOGY_H
#define JE_ANALOGY_H

#include <stddef.h>
#include <stdint.h>

/* `a`, `b` and `c` hold the three words' cosines with `count` candidates. A candidate that is not
   one of the three `excluded` replaces answers[0] if its 3CosAdd is above best[0], and answers[1]
   if its 3CosMul is above best[1]. */
void je_improve_analogy(const float *a, const float *b, const float *c, const int64_t *candidates,
                        size_t count, const int64_t *excluded, float *best, int64_t *answers);

#endif
