/* The highest few of many scores (jetools/vectors/top_k.py). */
#ifndef JE_TOP_K_H
#define JE_TOP_K_H

#include <stddef.h>
#include <stdint.h>

/* Writes the indices of the `count` highest of `size` scores, for 0 < count <= size. */
void je_top_k(const float *scores, size_t size, size_t count, int64_t *best);

#endif
