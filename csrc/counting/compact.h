/* A record in 32 bits: the context's number, and below it the count as a short float.
 *
 * The float has six bits of exponent, and a fraction in whatever bits the vocabulary leaves. The
 * word is not stored, as records are kept by row. Sorting them as integers sorts them by context.
 */
#ifndef JE_COMPACT_H
#define JE_COMPACT_H

#include <stdint.h>
#include <string.h>

enum {
    JE_COUNT_EXPONENT_BITS = 6,
    /* The bits of 2^-24 as a float32. Counts are kept between that and 2^39. */
    JE_SMALLEST_COUNT = (127 - 24) << 23
};

/* How many of a float32's low bits a count of `count_bits` bits drops. */
static inline int je_dropped_bits(int count_bits) {
    return 23 + JE_COUNT_EXPONENT_BITS - count_bits;
}

static inline uint32_t je_compact_record(uint32_t context, float count, int count_bits) {
    int32_t bits, dropped = je_dropped_bits(count_bits), largest = 63 << 23;
    memcpy(&bits, &count, sizeof bits);
    bits -= JE_SMALLEST_COUNT;
    bits = bits < 0 ? 0 : bits > largest ? largest : bits;
    return context << count_bits | (uint32_t)(bits + (1 << dropped >> 1)) >> dropped;
}

#endif
