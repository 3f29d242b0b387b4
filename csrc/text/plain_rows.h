/* Takes the text and id out of plain JSON Lines and table rows.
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

/* `lines` has LF between its lines, and none after the last. `at` is where line `line` starts, and
 * passes `lines.size` when none is left. `texts` and `ids` have room for `lines.size` + 1 bytes,
 * and get a line for each row. `first_lines` has room for `most_rows`. */
typedef struct {
    je_bytes lines;
    size_t at;
    int64_t line;
    uint8_t *texts, *ids;
    int64_t *first_lines;
    size_t texts_size, ids_size, rows, most_rows;
} je_rows;

/* A negative `id_column` is none. Without `reads_quotes`, a quoted cell is not plain. */
typedef struct {
    uint8_t separator;
    int reads_quotes;
    int64_t width, text_column, id_column;
    je_bytes text_name;
} je_table;

/* An `id_key` whose start is NULL is none. */
void je_plain_json_rows(je_rows *rows, je_bytes text_key, je_bytes id_key);
void je_plain_table_rows(je_rows *rows, const je_table *table);

#endif
