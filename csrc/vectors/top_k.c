#include "vectors/top_k.h"

#include <math.h>

/* So many scores are tested at once, in a loop that the compiler can vectorise. */
enum { GROUP = 32 };

static inline int outranks(float score, float other) {
    return score > other || (isnan(other) && !isnan(score));
}

/* Puts `index` in its place among best[0] to best[last], and drops what best[last] had. */
static inline void insert(const float *scores, size_t index, size_t last, int64_t *best) {
    for (; last && outranks(scores[index], scores[best[last - 1]]); last--) best[last] = best[last - 1];
    best[last] = (int64_t)index;
}

void je_top_k(const float *scores, size_t size, size_t count, int64_t *best) {
    for (size_t n = 0; n < count; n++) insert(scores, n, n, best);
    for (size_t first = count; first < size; first += GROUP) {
        const size_t end = first + GROUP < size ? first + GROUP : size;
        const float lowest = scores[best[count - 1]];
        int below = 0;
        for (size_t n = first; n < end; n++) below += scores[n] <= lowest;
        if (below == GROUP) continue;
        for (size_t n = first; n < end; n++)
            if (outranks(scores[n], scores[best[count - 1]])) insert(scores, n, count - 1, best);
    }
}
