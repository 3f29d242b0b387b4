/* The scans that every chunk of text gets: checking its UTF-8 and counting its lines. */
#ifndef JE_UTF8_H
#define JE_UTF8_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

#define JE_CODE_POINTS 0x110000u

typedef struct {
    size_t (*count_lines)(const uint8_t *text, size_t size);
    /* The length of the longest prefix that is well-formed UTF-8. */
    size_t (*valid_prefix)(const uint8_t *text, size_t size);
} je_utf8_kernels;

JE_DECLARE_KERNELS(je_utf8_kernels, je_utf8)

#endif
