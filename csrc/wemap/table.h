/* Products with the rows of the solver's table, which holds a vector in a byte for each value.
 *
 * Reading the table is what bounds the solver's speed, so it is small. The products are of 16-bit
 * integers, which every instruction set multiplies in pairs. Two values share 16 bits: the odd one
 * is that integer as it stands, and the even one is the integer shifted left by 8. Rounding the odd
 * value allows for the even one's byte below it, so no mask is needed.
 */
#ifndef JE_WEMAP_TABLE_H
#define JE_WEMAP_TABLE_H

#include <math.h>

#include "wemap/lanes.h"

enum { VECTOR_BYTES = 4 * JE_LANES };
typedef uint16_t vshort __attribute__((vector_size(VECTOR_BYTES)));

/* v_multiply_pairs sums the signed products of each two neighbours. v_zip_low and v_zip_high
 * interleave the first four, or the last four, of every eight values of `a` and `b`. */
#if JE_LANES == 16 && defined(__AVX512BW__)
#define X86(name, a, b) _mm512_##name((__m512i)(a), (__m512i)(b))
#elif JE_LANES == 8 && defined(__AVX2__)
#define X86(name, a, b) _mm256_##name((__m256i)(a), (__m256i)(b))
#elif JE_LANES == 4 && defined(__SSE2__)
#define X86(name, a, b) _mm_##name((__m128i)(a), (__m128i)(b))
#endif

#if defined(X86)
#include <immintrin.h>
/* Keeps the compiler from loading a value once for each use. */
#define IN_REGISTER(value) __asm__("" : "+v"(value))
JE_INLINE vbits v_multiply_pairs(vshort a, vshort b) { return (vbits)X86(madd_epi16, a, b); }
JE_INLINE vshort v_zip_low(vshort a, vshort b) { return (vshort)X86(unpacklo_epi16, a, b); }
JE_INLINE vshort v_zip_high(vshort a, vshort b) { return (vshort)X86(unpackhi_epi16, a, b); }
#elif JE_LANES == 4 && defined(__aarch64__)
#include <arm_neon.h>
JE_INLINE vbits v_multiply_pairs(vshort a, vshort b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vbits)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}
JE_INLINE vshort v_zip_low(vshort a, vshort b) {
    return (vshort)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
}
JE_INLINE vshort v_zip_high(vshort a, vshort b) {
    return (vshort)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
}
#else
JE_INLINE vbits v_multiply_pairs(vshort a, vshort b) {
    vint low = ((vint)((vbits)a << 16) >> 16) * ((vint)((vbits)b << 16) >> 16);
    return (vbits)low + (vbits)(((vint)a >> 16) * ((vint)b >> 16));
}
static vshort v_zip(vshort a, vshort b, int from) {
    vshort zipped = a;
    for (int n = 0; n < 2 * JE_LANES; n++) zipped[n] = (n % 2 ? b : a)[n / 8 * 8 + from + n % 8 / 2];
    return zipped;
}
JE_INLINE vshort v_zip_low(vshort a, vshort b) { return v_zip(a, b, 0); }
JE_INLINE vshort v_zip_high(vshort a, vshort b) { return v_zip(a, b, 4); }
#endif

#ifndef IN_REGISTER
#define IN_REGISTER(value)
#endif

JE_INLINE vshort v_load_shorts(const void *from) {
    vshort shorts;
    memcpy(&shorts, from, sizeof shorts);
    return shorts;
}

/* The nearest integer, for values below 2^22: adding 1.5 * 2^23 leaves it in the low bits. */
JE_INLINE int32_t nearest(float value) {
    int32_t bits;
    value += 12582912.0f;
    memcpy(&bits, &value, sizeof bits);
    return (int32_t)((uint32_t)bits - 0x4b400000u);
}

/* Writes `vector` to a row, and its rounded values to `rounded`. Returns the worth of a unit. */
JE_INLINE float encode_row(const float *restrict vector, size_t dim, uint8_t *restrict row,
                           float *restrict rounded) {
    /* Without their signs, floats are ordered as their bits are, and this loop vectorises. */
    uint32_t top = 0;
    for (size_t k = 0; k < dim; k++) {
        uint32_t bits;
        memcpy(&bits, vector + k, sizeof bits);
        top = (bits & 0x7fffffff) > top ? bits & 0x7fffffff : top;
    }
    float largest;
    memcpy(&largest, &top, sizeof largest);
    largest = largest < 1e-20f ? 1e-20f : largest;
    const float per_byte = 126 / largest, unit = largest / (126 * 256);
    for (size_t k = 0; k < dim / 2; k++) {
        int32_t even = nearest(vector[2 * k] * per_byte), low = even & 255;
        int32_t odd = nearest(vector[2 * k + 1] * per_byte - (float)low / 256);
        row[2 * k] = (uint8_t)low, row[2 * k + 1] = (uint8_t)odd;
        rounded[2 * k] = (float)even * 256 * unit;
        rounded[2 * k + 1] = ((float)odd * 256 + (float)low) * unit;
    }
    if (dim % 2) {
        int32_t even = nearest(vector[dim - 1] * per_byte);
        row[dim - 1] = (uint8_t)even;
        rounded[dim - 1] = (float)even * 256 * unit;
    }
    return unit;
}

/* Rounds `values`, which has room for one more than `dim`, to the integers that `row_products`
 * takes, and returns the worth of a unit. Their length is such that no product can overflow. */
JE_INLINE float encode_factor(float *restrict values, size_t dim, size_t stride,
                              int16_t *restrict evens, int16_t *restrict odds) {
    float length = sqrtf(row_dot(values, values, stride));
    float unit = (length < 1e-15f ? 1e-15f : length) * sqrtf((float)dim + 3) / 60000;
    const float per_unit = 1 / unit;
    for (size_t k = 0; k < (dim + 1) / 2; k++) {
        evens[k] = (int16_t)nearest(values[2 * k] * per_unit);
        odds[k] = (int16_t)nearest(values[2 * k + 1] * per_unit);
        values[2 * k] = evens[k] * unit, values[2 * k + 1] = odds[k] * unit;
    }
    return unit;
}

/* Lane n is the product of a factor with the first `vectors` SIMD vectors of rows[n]. */
JE_INLINE vfloat row_products(const uint8_t *const *rows, const int16_t *evens, const int16_t *odds,
                              size_t vectors) {
    vbits sums[JE_LANES];
    UNROLLED for (int n = 0; n < JE_LANES; n++) sums[n] = (vbits){0};
    /* With few vectors this loop is unrolled, and the sums need not start from zeros. */
    for (size_t v = 0; v < vectors; v++) {
        vshort even = v_load_shorts(evens + v * 2 * JE_LANES);
        vshort odd = v_load_shorts(odds + v * 2 * JE_LANES);
        UNROLLED for (int n = 0; n < JE_LANES; n++) {
            vshort both = v_load_shorts(rows[n] + v * VECTOR_BYTES);
            IN_REGISTER(both);
            sums[n] += v_multiply_pairs(both << 8, even) + v_multiply_pairs(both, odd);
        }
    }
    UNROLLED for (int size = JE_LANES / 2; size; size /= 2)
        UNROLLED for (int n = 0; n < size; n++) {
            vfloat a = (vfloat)sums[2 * n], b = (vfloat)sums[2 * n + 1];
            sums[n] = (vbits)v_evens(a, b) + (vbits)v_odds(a, b);
        }
    return __builtin_convertvector((vint)sums[0], vfloat);
}

/* Adds `unit` times the sum of multipliers[n] * rows[n] to `sums`, for `width` SIMD vectors from
 * byte `at` on. `count` is even, and the multipliers' sizes add up to less than 2^16. */
JE_INLINE void add_rows(const uint8_t *const *rows, const int16_t *multipliers, size_t count,
                        float unit, size_t at, int width, float *sums) {
    vbits totals[8] = {{0}};
    for (size_t n = 0; n < count; n += 2) {
        uint32_t two;
        memcpy(&two, multipliers + n, sizeof two);
        vshort factors = (vshort)(two + (vbits){0});
        UNROLLED for (int v = 0; v < width; v++) {
            vshort a = v_load_shorts(rows[n] + at + v * VECTOR_BYTES);
            vshort b = v_load_shorts(rows[n + 1] + at + v * VECTOR_BYTES);
            IN_REGISTER(a);
            IN_REGISTER(b);
            vshort low = v_zip_low(a, b), high = v_zip_high(a, b);
            totals[4 * v] += v_multiply_pairs(low << 8, factors);
            totals[4 * v + 1] += v_multiply_pairs(low, factors);
            totals[4 * v + 2] += v_multiply_pairs(high << 8, factors);
            totals[4 * v + 3] += v_multiply_pairs(high, factors);
        }
    }
    UNROLLED for (int n = 0; n < 4 * width; n++) {
        float *to = sums + at + n * JE_LANES;
        v_store(to, v_load(to) + unit * __builtin_convertvector((vint)totals[n], vfloat));
    }
}

/* Puts the `sums` of `add_rows` in the order of the dimensions. */
JE_INLINE void unzip_sums(const float *restrict sums, size_t vectors, float *restrict values) {
    for (size_t v = 0; v < vectors; v++, sums += VECTOR_BYTES, values += VECTOR_BYTES)
        UNROLLED for (int k = 0; k < VECTOR_BYTES; k += 8)
            UNROLLED for (int n = 0; n < 8; n++)
                values[k + n] = sums[(k / 8 % 2 * 2 + n % 2) * JE_LANES + k / 16 * 4 + n / 2];
}

#endif
