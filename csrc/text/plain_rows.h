/* Takes the text and a few other values out of plain JSON Lines and table rows.
 *
 * A row is plain if it is well formed and calls for no warning. These functions stop before any
 * other, which the Python readers then judge. So they decide how fast a file is read, never how.
 */
#ifndef JE_PLAIN_ROWS_H
#define JE_PLAIN_ROWS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *start;
    size_t size;
} je_bytes;

enum { JE_MOST_VALUES = 6 };

/* `lines` has LF between its lines, and none after the last. `at` is where line `line` starts, and
 * passes `lines.size` when none is left. `texts` has room for `lines.size` + 1 bytes, and gets a
 * line for each row. `values` has that room for each wanted value, and gets a line for each.
 * `first_lines` has room for `most_rows`. */
typedef struct {
    je_bytes lines;
    size_t at;
    int64_t line;
    uint8_t *texts, *values;
    int64_t *first_lines;
    size_t texts_size, values_size, rows, most_rows;
} je_rows;

/* A table has a `width`, and its `wanted` values are in `columns`. JSON has none, and they are
 * under `keys`. Without `reads_quotes` a quoted cell is not plain, and without `spans_lines` one of
 * several lines is not. */
typedef struct {
    uint8_t separator;
    int reads_quotes, spans_lines;
    int64_t width, text_column, wanted, columns[JE_MOST_VALUES];
    je_bytes text_name, keys[JE_MOST_VALUES];
} je_layout;

void je_plain_rows(je_rows *rows, const je_layout *layout);

#endif
