/* How ranks combine their changes to one row (jetools/ste/exchange.py). `axis` has length 1 or 0. */
#ifndef JE_CHANGES_H
#define JE_CHANGES_H

#include <stddef.h>

/* Writes row - agreed, and then its squared length along `axis` and across it. */
void je_pack_change(const float *row, const float *agreed, const float *axis, float *change,
                    size_t dim);

/* Replaces this rank's `own` change with that of all ranks, from the `sum` of their packed ones. */
void je_merge_change(float *row, float *agreed, const float *axis, const float *own,
                     const float *sum, size_t dim);

#endif
