/* Vectors of JE_LANES floats, for the *kernels.c files. */
#ifndef JE_SIMD_H
#define JE_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "inline.h"

/* Rows are padded with zeros to whole cache lines, so no kernel needs a scalar tail. */
#define JE_LINE_FLOATS 16

/* The padded length of a row of the default --dim, and whether kernels have a version for the default
 * settings. Rarely used builds go without, to compile sooner. */
enum { JE_DEFAULT_STRIDE = 112 };
#if defined(__AVX2__) || (defined(__aarch64__) && JE_LANES == 4)
enum { JE_SPECIALIZE = 1 };
#else
enum { JE_SPECIALIZE = 0 };
#endif

typedef float vfloat __attribute__((vector_size(4 * JE_LANES)));
typedef int32_t vint __attribute__((vector_size(4 * JE_LANES)));
typedef uint32_t vbits __attribute__((vector_size(4 * JE_LANES)));
typedef float vfloat_unaligned __attribute__((vector_size(4 * JE_LANES), aligned(4)));

JE_INLINE vfloat v_load(const float *from) { return *(const vfloat_unaligned *)from; }
JE_INLINE void v_store(float *to, vfloat value) { *(vfloat_unaligned *)to = value; }
JE_INLINE vfloat v_splat(float value) { return value - (vfloat){0}; }

JE_INLINE vfloat v_select(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}
/* Both return `a` where it is NaN, so that a diverging run stays visible. */
JE_INLINE vfloat v_min(vfloat a, vfloat b) { return v_select(b < a, b, a); }
JE_INLINE vfloat v_max(vfloat a, vfloat b) { return v_select(b > a, b, a); }
JE_INLINE vfloat v_abs(vfloat a) { return (vfloat)((vint)a & 0x7fffffff); }

#if !defined(__clang__) && __GNUC__ < 12
/* Older GCC has only a shuffle that keeps the number of lanes. */
#define __builtin_shufflevector(a, b, ...) __builtin_shuffle(a, b, (vint){__VA_ARGS__})

JE_INLINE float v_sum(vfloat value) {
    float __attribute__((vector_size(16))) quarters[JE_LANES / 4];
    memcpy(quarters, &value, sizeof value);
    for (int half = JE_LANES / 8; half; half /= 2)
        for (int k = 0; k < half; k++) quarters[k] += quarters[k + half];
    return (quarters[0][0] + quarters[0][2]) + (quarters[0][1] + quarters[0][3]);
}
#else
JE_INLINE float v_sum(vfloat value) {
    typedef float four __attribute__((vector_size(16)));
#if JE_LANES == 4
    four quarter = value;
#else
    typedef float eight __attribute__((vector_size(32)));
#if JE_LANES == 8
    eight half = value;
#else
    eight half = __builtin_shufflevector(value, value, 0, 1, 2, 3, 4, 5, 6, 7) +
                 __builtin_shufflevector(value, value, 8, 9, 10, 11, 12, 13, 14, 15);
#endif
    four quarter = __builtin_shufflevector(half, half, 0, 1, 2, 3) +
                   __builtin_shufflevector(half, half, 4, 5, 6, 7);
#endif
    quarter += __builtin_shufflevector(quarter, quarter, 2, 3, 0, 1);
    return quarter[0] + quarter[1];
}
#endif

/* e^x = 2^n e^r with |r| <= ln(2)/2, and e^r by its Taylor series. Relative error under 4e-6. */
JE_INLINE vfloat v_exp(vfloat x) {
    const float rounder = 12582912.0f; /* 1.5 * 2^23: the sum's low bits are the nearest integer */
    x = v_min(v_max(x, v_splat(-87.0f)), v_splat(87.0f));
    vfloat shifted = x * 1.44269504f + rounder;
    vfloat n = shifted - rounder;
    vfloat r = x - n * 0.693359375f + n * 2.12194440e-4f;
    vfloat series =
        1.0f + r * (1.0f + r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120)))));
    return series * (vfloat)(((vbits)shifted + 127) << 23);
}

/* For finite x > 0: x = 2^n m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)). */
JE_INLINE vfloat v_log(vfloat x) {
    const int32_t root_half = 0x3f3504f3;
    vint offset = (vint)((vbits)x - (uint32_t)root_half); /* any other x must not overflow */
    vfloat n = __builtin_convertvector(offset >> 23, vfloat);
    vfloat m = (vfloat)((offset & 0x007fffff) + root_half);
    vfloat s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    return n * 0.69314718f + s * (2.0f + s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7))));
}

JE_INLINE float row_dot(const float *a, const float *b, size_t stride) {
    vfloat sum = {0};
    for (size_t k = 0; k < stride; k += JE_LANES) sum += v_load(a + k) * v_load(b + k);
    return v_sum(sum);
}

/* For a row that is about to be written: other cores lose their copies of it. */
JE_INLINE void row_prefetch(const float *row, size_t stride) {
    for (size_t k = 0; k < stride; k += JE_LINE_FLOATS) __builtin_prefetch(row + k, 1);
}

JE_INLINE void row_prefetch_to_read(const float *row, size_t stride) {
    for (size_t k = 0; k < stride; k += JE_LINE_FLOATS) __builtin_prefetch(row + k, 0);
}

#endif
