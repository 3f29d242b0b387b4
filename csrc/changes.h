/* How ranks combine their changes to one row (jetools/ste/exchange.py). */
#ifndef JE_CHANGES_H
#define JE_CHANGES_H

#include <stddef.h>

/* Writes row - agreed, and then its squared length. */
void je_pack_change(const float *row, const float *agreed, float *change, size_t dim);

/* Replaces this rank's `own` change with that of all ranks, from the `sum` of their packed ones. */
void je_merge_change(float *row, float *agreed, const float *own, const float *sum, size_t dim);

#endif
