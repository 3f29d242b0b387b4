#include "changes.h"

static float squared_length(const float *values, size_t count) {
    float lanes[8] = {0}, total = 0;
    size_t k = 0;
    for (; k + 8 <= count; k += 8)
        for (size_t i = 0; i < 8; i++) lanes[i] += values[k + i] * values[k + i];
    for (; k < count; k++) total += values[k] * values[k];
    for (size_t i = 0; i < 8; i++) total += lanes[i];
    return total;
}

void je_pack_change(const float *row, const float *agreed, float *change, size_t dim) {
    for (size_t k = 0; k < dim; k++) change[k] = row[k] - agreed[k];
    change[dim] = squared_length(change, dim);
}

/* N changes at right angles have a sum whose square is the sum of their squares, so the scale
 * is 1. For N equal changes it is 1 / N. */
void je_merge_change(float *row, float *agreed, const float *own, const float *sum, size_t dim) {
    const float together = squared_length(sum, dim);
    const float scale = together > sum[dim] ? sum[dim] / together : 1;
    for (size_t k = 0; k < dim; k++) {
        agreed[k] += scale * sum[k];
        row[k] += scale * sum[k] - own[k];
    }
}
