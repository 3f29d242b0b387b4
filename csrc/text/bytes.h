/* What the text kernels share: vectors of bytes, and one UTF-8 character in or out. */
#ifndef JE_TEXT_BYTES_H
#define JE_TEXT_BYTES_H

#include "simd.h"
#include "text/utf8.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#define WIDTH (4 * JE_LANES)
typedef uint8_t vbyte __attribute__((vector_size(WIDTH)));

JE_INLINE vbyte load_bytes(const uint8_t *from) {
    vbyte bytes;
    memcpy(&bytes, from, WIDTH);
    return bytes;
}

/* Bit k of the result is the top bit of byte k. */
JE_INLINE uint64_t top_bits(vbyte bytes) {
#if defined(__AVX512BW__) && WIDTH == 64
    return _mm512_movepi8_mask((__m512i)bytes);
#elif defined(__AVX2__) && WIDTH == 32
    return (uint32_t)_mm256_movemask_epi8((__m256i)bytes);
#else
    uint64_t words[WIDTH / 8], bits = 0;
    memcpy(words, &bytes, WIDTH);
    /* The multiplication gathers the eight top bits of a word into its highest byte. */
    for (int k = 0; k < WIDTH / 8; k++)
        bits |= ((words[k] & 0x8080808080808080u) * 0x0002040810204081u >> 56) << 8 * k;
    return bits;
#endif
}

/* Returns the length of the character at `text`, or 0 if it is ill-formed: cut short,
 * longer than it need be, a surrogate, or past U+10FFFF. */
JE_INLINE size_t decode(const uint8_t *text, size_t left, uint32_t *code) {
    uint32_t lead = *code = text[0];
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || left < 2 || (text[1] & 0xC0) != 0x80) return 0;
    *code = (lead & 0x1F) << 6 | (text[1] & 0x3F);
    if (lead < 0xE0) return 2;
    if (left < 3 || (text[2] & 0xC0) != 0x80) return 0;
    *code = *code << 6 | (text[2] & 0x3F);
    if (lead < 0xF0) return *code >= 0x800 && *code - 0xD800 >= 0x800 ? 3 : 0;
    if (lead > 0xF4 || left < 4 || (text[3] & 0xC0) != 0x80) return 0;
    *code = (*code & 0x7FFF) << 6 | (text[3] & 0x3F);
    return *code >= 0x10000 && *code < JE_CODE_POINTS ? 4 : 0;
}

JE_INLINE uint8_t *encode(uint32_t code, uint8_t *out) {
    if (code < 0x80) {
        *out++ = (uint8_t)code;
        return out;
    }
    if (code < 0x800) {
        *out++ = (uint8_t)(0xC0 | code >> 6);
    } else {
        if (code < 0x10000) {
            *out++ = (uint8_t)(0xE0 | code >> 12);
        } else {
            *out++ = (uint8_t)(0xF0 | code >> 18);
            *out++ = 0x80 | (code >> 12 & 0x3F);
        }
        *out++ = 0x80 | (code >> 6 & 0x3F);
    }
    *out++ = 0x80 | (code & 0x3F);
    return out;
}

#endif
