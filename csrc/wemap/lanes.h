/* Moves values between SIMD lanes, so that a kernel can give each pair of words a lane. */
#ifndef JE_WEMAP_LANES_H
#define JE_WEMAP_LANES_H

#include "simd.h"

#define UNROLLED _Pragma("GCC unroll 16")

#if JE_LANES == 4
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6
#elif JE_LANES == 8
#define EVERY_OTHER(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14
#else
#define EVERY_OTHER(n)                                                                     \
    n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14, n + 16, n + 18, n + 20, n + 22, \
        n + 24, n + 26, n + 28, n + 30
#endif
JE_INLINE vfloat v_evens(vfloat a, vfloat b) {
    return __builtin_shufflevector(a, b, EVERY_OTHER(0));
}
JE_INLINE vfloat v_odds(vfloat a, vfloat b) {
    return __builtin_shufflevector(a, b, EVERY_OTHER(1));
}

/* Lane n is the sum of vectors[n]: far fewer steps than summing each vector alone. */
JE_INLINE vfloat v_sum_each(const vfloat *vectors) {
    vfloat level[JE_LANES / 2];
    UNROLLED for (int size = JE_LANES / 2; size; size /= 2) {
        const vfloat *from = size == JE_LANES / 2 ? vectors : level;
        UNROLLED for (int n = 0; n < size; n++)
            level[n] = v_evens(from[2 * n], from[2 * n + 1]) + v_odds(from[2 * n], from[2 * n + 1]);
    }
    return level[0];
}

/* Turns JE_LANES structures of four floats into a vector for each of the four fields. */
JE_INLINE void v_load_fields(const float *from, vfloat fields[4]) {
    vfloat a = v_load(from), b = v_load(from + JE_LANES);
    vfloat c = v_load(from + 2 * JE_LANES), d = v_load(from + 3 * JE_LANES);
    vfloat even[] = {v_evens(a, b), v_evens(c, d)}, odd[] = {v_odds(a, b), v_odds(c, d)};
    fields[0] = v_evens(even[0], even[1]), fields[1] = v_evens(odd[0], odd[1]);
    fields[2] = v_odds(even[0], even[1]), fields[3] = v_odds(odd[0], odd[1]);
}

/* All ones in the first `count` lanes. */
JE_INLINE vint v_first_lanes(int32_t count) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vint lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes < count;
}

#endif
