#include "maps/tsne.h"
#include "simd.h"

/* A point that is the neighbour of very many is pulled hard, and would be flung off the map. */
#define FASTEST 3.0f

/* Sets each point's force to the sum of q^2 (own place - other place), where q = 1 / (1 + d^2).
 * Returns the sum of q over ordered pairs. A pair is visited once, unless it lies in one vector. */
static double repel(je_tsne_state s) {
    const float *x = s.places, *y = x + s.stride;
    float *force_x = s.forces, *force_y = force_x + s.stride;
    memset(s.forces, 0, 2 * s.stride * sizeof(float));
    double total = 0;
    for (size_t i = 0; i < s.size; i++) {
        size_t own = i - i % JE_LANES;
        vfloat own_x = v_splat(x[i]), own_y = v_splat(y[i]);
        vfloat dx = own_x - v_load(x + own), dy = own_y - v_load(y + own);
        vfloat q = 1.0f / (1.0f + dx * dx + dy * dy);
        vfloat sum = 0.5f * q, sum_x = q * q * dx, sum_y = q * q * dy;
        for (size_t j = 0; j < own; j += JE_LANES) {
            dx = own_x - v_load(x + j), dy = own_y - v_load(y + j);
            q = 1.0f / (1.0f + dx * dx + dy * dy);
            sum += q, sum_x += q * q * dx, sum_y += q * q * dy;
            v_store(force_x + j, v_load(force_x + j) - q * q * dx);
            v_store(force_y + j, v_load(force_y + j) - q * q * dy);
        }
        force_x[i] += v_sum(sum_x), force_y[i] += v_sum(sum_y);
        total += 2.0 * v_sum(sum) - 1.0; /* The 1 is the point's q with itself. */
    }
    return total;
}

/* Adds the pull between each point and its neighbours to the forces on both. */
static void attract(je_tsne_state s, float weight) {
    const float *x = s.places, *y = x + s.stride;
    float *force_x = s.forces, *force_y = force_x + s.stride;
    for (size_t i = 0; i < s.size; i++) {
        float sum_x = 0, sum_y = 0;
        for (size_t k = 0; k < s.degree; k++) {
            int64_t j = s.neighbors[i * s.degree + k];
            float dx = x[i] - x[j], dy = y[i] - y[j], pull = weight / (1.0f + dx * dx + dy * dy);
            sum_x += pull * dx, sum_y += pull * dy;
            force_x[j] += pull * dx, force_y[j] += pull * dy;
        }
        force_x[i] -= sum_x, force_y[i] -= sum_y;
    }
}

static void descend(je_tsne_state s, int steps, float exaggeration, float rate, float momentum) {
    while (steps--) {
        double total = repel(s);
        attract(s, (float)(exaggeration * total / (double)(2 * s.size * s.degree)));
        for (size_t axis = 0; axis < 2; axis++)
            for (size_t i = axis * s.stride; i < axis * s.stride + s.size; i++) {
                /* A coordinate's gain grows while its force keeps the direction (Jacobs 1988). */
                float gain = s.forces[i] * s.speeds[i] > 0 ? s.gains[i] + 0.2f : s.gains[i] * 0.8f;
                s.gains[i] = gain > 0.01f ? gain : 0.01f;
                float push = rate / (float)total * s.gains[i] * s.forces[i];
                float speed = momentum * s.speeds[i] + push;
                s.speeds[i] = speed > FASTEST ? FASTEST : speed < -FASTEST ? -FASTEST : speed;
                s.places[i] += s.speeds[i];
            }
    }
}

const je_tsne_kernels JE_TABLE(je_tsne) = {descend};
