#include "counting/crc.h"

#if defined(__x86_64__)
#include <wmmintrin.h>

#define LANES (JE_CRC_FOLDED_BYTES / 16)

__attribute__((target("pclmul"))) size_t je_crc_fold(const uint8_t *bytes, size_t size,
                                                     uint32_t state, uint8_t *folded) {
    size_t blocks = size / JE_CRC_FOLDED_BYTES;
    if (!blocks || !__builtin_cpu_supports("pclmul")) return 0;
    /* x^480 and x^544 modulo the polynomial, bit-reflected: they move a lane on by 512 bits. */
    const __m128i shift = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
    __m128i lanes[LANES];
    for (int i = 0; i < LANES; i++) lanes[i] = _mm_loadu_si128((const void *)(bytes + 16 * i));
    lanes[0] ^= _mm_cvtsi32_si128((int)state);
    for (size_t block = 1; block < blocks; block++) {
        bytes += JE_CRC_FOLDED_BYTES;
        for (int i = 0; i < LANES; i++)
            lanes[i] = _mm_clmulepi64_si128(lanes[i], shift, 0x00) ^
                       _mm_clmulepi64_si128(lanes[i], shift, 0x11) ^
                       _mm_loadu_si128((const void *)(bytes + 16 * i));
    }
    for (int i = 0; i < LANES; i++) _mm_storeu_si128((void *)(folded + 16 * i), lanes[i]);
    return blocks * JE_CRC_FOLDED_BYTES;
}
#else
size_t je_crc_fold(const uint8_t *bytes, size_t size, uint32_t state, uint8_t *folded) {
    (void)bytes, (void)size, (void)state, (void)folded;
    return 0;
}
#endif
