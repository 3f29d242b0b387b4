#include "text/utf8.h"

#include "text/bytes.h"

static size_t count_lines(const uint8_t *text, size_t size) {
    size_t lines = 0, at = 0;
    for (; at + WIDTH <= size; at += WIDTH) {
        uint64_t bits = top_bits((vbyte)(load_bytes(text + at) == '\n'));
        if (bits) lines += __builtin_popcountll(bits);
    }
    for (; at < size; at++) lines += text[at] == '\n';
    return lines;
}

/* Skips ASCII a vector at a time, and decodes other characters one by one. */
static size_t valid_prefix(const uint8_t *text, size_t size) {
    size_t at = 0;
    while (at < size) {
        if (text[at] < 0x80 && at + WIDTH <= size) {
            uint64_t high = top_bits(load_bytes(text + at));
            if (!high) {
                at += WIDTH;
                continue;
            }
            at += __builtin_ctzll(high);
        }
        uint32_t code;
        size_t length = decode(text + at, size - at, &code);
        if (!length) break;
        at += length;
    }
    return at;
}

const je_utf8_kernels JE_TABLE(je_utf8) = {count_lines, valid_prefix};
