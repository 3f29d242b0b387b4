/* Rows of float32 to and from decimal text, whatever the locale. */
#ifndef JE_DECIMAL_H
#define JE_DECIMAL_H

#include <stddef.h>
#include <stdint.h>

/* The most bytes that je_format_row writes for one value, its separator included. */
#define JE_DECIMAL_BYTES 18

/* Reads a line that is one word, then exactly `dim` finite numbers, with spaces or tabs between.
   The line must end in LF. Returns the word's length, or 0 for any other line. */
size_t je_parse_row(const uint8_t *line, size_t dim, float *row);

/* Writes finite values, each followed by `separator` and with digits enough to read back the
   same float. Returns the bytes written. */
size_t je_format_row(const float *row, size_t dim, uint8_t separator, uint8_t *text);

#endif
