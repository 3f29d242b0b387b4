#include "changes.h"

static float dot(const float *a, const float *b, size_t count) {
    float lanes[8] = {0}, total = 0;
    size_t k = 0;
    for (; k + 8 <= count; k += 8)
        for (size_t i = 0; i < 8; i++) lanes[i] += a[k + i] * b[k + i];
    for (; k < count; k++) total += a[k] * b[k];
    for (size_t i = 0; i < 8; i++) total += lanes[i];
    return total;
}

/* N changes at right angles have a sum whose square is the sum of their squares, so the scale
 * is 1. For N equal changes it is 1 / N. */
static float scale(float sum_of_squares, float square_of_sum) {
    return square_of_sum > sum_of_squares && sum_of_squares > 0 ? sum_of_squares / square_of_sum : 1;
}

void je_pack_change(const float *row, const float *agreed, const float *axis, float *change,
                    size_t dim) {
    for (size_t k = 0; k < dim; k++) change[k] = row[k] - agreed[k];
    const float along = dot(change, axis, dim);
    change[dim] = along * along;
    change[dim + 1] = dot(change, change, dim) - along * along;
}

void je_merge_change(float *row, float *agreed, const float *axis, const float *own,
                     const float *sum, size_t dim) {
    const float along = dot(sum, axis, dim);
    const float across_scale = scale(sum[dim + 1], dot(sum, sum, dim) - along * along);
    const float along_extra = (scale(sum[dim], along * along) - across_scale) * along;
    for (size_t k = 0; k < dim; k++) {
        const float change = across_scale * sum[k] + along_extra * axis[k];
        agreed[k] += change;
        row[k] += change - own[k];
    }
}
