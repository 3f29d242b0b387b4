#include "text/plain_rows.h"

#include <string.h>

/* Deeper values are left to Python, which has its own limit. */
enum { MAX_DEPTH = 32 };

/* The functions that pass over something return its end, or NULL if it is not plain. */
typedef const uint8_t *place;

static place find(place at, place end, uint8_t byte) {
    place found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static je_bytes between(place start, place end) { return (je_bytes){start, (size_t)(end - start)}; }

static int has(je_bytes bytes, uint8_t byte) { return memchr(bytes.start, byte, bytes.size) != NULL; }

static int equal(je_bytes a, je_bytes b) {
    return a.size == b.size && b.start && !memcmp(a.start, b.start, a.size);
}

static uint8_t *copy(uint8_t *out, place start, place end) {
    memcpy(out, start, (size_t)(end - start));
    return out + (end - start);
}

/* Accepts a row whose text has been written up to `text_end`. */
static void add_row(je_rows *rows, uint8_t *text_end, const je_bytes *values, int64_t wanted,
                    place row_end, int64_t lines) {
    for (uint8_t *byte = rows->texts + rows->texts_size; byte < text_end; byte++)
        *byte = ((*byte == '\n') | (*byte == '\r') | (*byte == 0)) ? ' ' : *byte;
    *text_end = '\n';
    rows->texts_size = (size_t)(text_end - rows->texts) + 1;
    for (const je_bytes *value = values; value < values + wanted; value++) {
        if (value->size) memcpy(rows->values + rows->values_size, value->start, value->size);
        rows->values_size += value->size;
        rows->values[rows->values_size++] = '\n';
    }
    rows->first_lines[rows->rows++] = rows->line;
    rows->line += lines;
    rows->at = (size_t)(row_end - rows->lines.start) + 1;
}

/* JSON */

static place blanks(place at, place end) {
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
    return at;
}

static place symbol(place at, place end, uint8_t wanted) {
    at = blanks(at, end);
    return at < end && *at == wanted ? at + 1 : NULL;
}

/* The number in an escape such as \u00e9, or -1 if there is none at this place. */
static int32_t code_unit(place at, place end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = at[i] - '0', letter = (at[i] | 0x20) - 'a';
        if ((digit < 0 || digit > 9) && (letter < 0 || letter > 5)) return -1;
        unit = 16 * unit + (digit <= 9 ? digit : 10 + letter);
    }
    return unit;
}

static uint8_t *put_utf8(uint8_t *out, int32_t character) {
    static const uint8_t first_bits[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (uint8_t)(first_bits[more] | character >> 6 * more);
    while (more--) *out++ = (uint8_t)(0x80 | (character >> 6 * more & 0x3F));
    return out;
}

/* Half of a surrogate pair is not plain, and nor is a byte-order mark. */
static place escape(place at, place end, int32_t *character) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = end - at > 1 ? memchr(letters, at[1], sizeof letters - 1) : NULL;
    if (letter) {
        *character = meanings[letter - letters];
        return at + 2;
    }
    const int32_t unit = *character = code_unit(at, end);
    if (unit < 0 || unit == 0xFEFF) return NULL;
    if (unit < 0xD800 || unit > 0xDFFF) return at + 6;
    const int32_t low = code_unit(at + 6, end);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return NULL;
    *character = 0x10000 + (unit - 0xD800) * 0x400 + (low - 0xDC00);
    return at + 12;
}

/* From after the opening quote. With an `out`, the string is decoded to there. */
static place string(place at, place end, uint8_t **out) {
    place quote = find(at, end, '"');
    while (quote < end) {
        place stop = find(at, quote, '\\');
        if (out) *out = copy(*out, at, stop);
        if (stop == quote) return quote + 1;
        int32_t character;
        if (!(at = escape(stop, end, &character))) return NULL;
        if (out) *out = put_utf8(*out, character);
        if (at > quote) quote = find(at, end, '"');
    }
    return NULL;
}

static place digits(place at, place end) {
    place start = at;
    while (at < end && *at >= '0' && *at <= '9') at++;
    return at > start ? at : NULL;
}

static place number(place at, place end) {
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : digits(at, end);
    if (at && at < end && *at == '.') at = digits(at + 1, end);
    if (at && at < end && (*at | 0x20) == 'e')
        at = digits(at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-')), end);
    return at;
}

static place literal(place at, place end, const char *word) {
    const size_t size = strlen(word);
    return (size_t)(end - at) >= size && !memcmp(at, word, size) ? at + size : NULL;
}

/* Over a key, its colon and the blanks after that. */
static place key(place at, place end, je_bytes *name) {
    place start = symbol(at, end, '"');
    if (!start || !(at = string(start, end, NULL))) return NULL;
    *name = between(start, at - 1);
    return (at = symbol(at, end, ':')) ? blanks(at, end) : NULL;
}

static place value(place at, place end, int depth) {
    if (at == end || depth > MAX_DEPTH) return NULL;
    switch (*at) {
        case '"': return string(at + 1, end, NULL);
        case 't': return literal(at, end, "true");
        case 'f': return literal(at, end, "false");
        case 'n': return literal(at, end, "null");
        case '[':
        case '{': break;
        default: return number(at, end);
    }
    const uint8_t closing = *at++ == '[' ? ']' : '}';
    for (place next = symbol(at, end, closing) ? NULL : at; next; next = symbol(at, end, ',')) {
        je_bytes name;
        next = closing == ']' ? blanks(next, end) : key(next, end, &name);
        if (!next || !(at = value(next, end, depth + 1))) return NULL;
    }
    return symbol(at, end, closing);
}

/* A plain value is a number, a literal, or a string without escapes. Null is empty. */
static int read_value(je_bytes json, je_bytes *found) {
    const uint8_t first = json.start[0];
    *found = first == '"' ? (je_bytes){json.start + 1, json.size - 2} : json;
    if (first == 'n') found->size = 0;
    return first != '[' && first != '{' && !has(*found, '\\');
}

static int json_row(je_rows *rows, const je_layout *layout) {
    place at = rows->lines.start + rows->at;
    const place end = find(at, rows->lines.start + rows->lines.size, '\n');
    uint8_t *text_end = NULL;
    je_bytes name, values[JE_MOST_VALUES] = {0};
    for (place next = symbol(at, end, '{'); next; next = symbol(at, end, ',')) {
        if (!(next = key(next, end, &name)) || has(name, '\\')) return 0;
        if (equal(name, layout->text_name)) {
            text_end = rows->texts + rows->texts_size;
            at = next < end && *next == '"' ? string(next + 1, end, &text_end) : NULL;
        } else {
            at = value(next, end, 0);
        }
        if (!at) return 0;
        for (int64_t k = 0; k < layout->wanted; k++)
            if (equal(name, layout->keys[k]) && !read_value(between(next, at), values + k)) return 0;
    }
    if (!text_end || !(at = symbol(at, end, '}')) || blanks(at, end) < end) return 0;
    add_row(rows, text_end, values, layout->wanted, end, 1);
    return 1;
}

/* Tables */

/* From after the opening quote. With an `out`, the cell's content is written to there. */
static place quoted_cell(place at, place end, uint8_t **out) {
    for (place quote; (quote = find(at, end, '"')) < end; at = quote + 2) {
        const int doubled = quote + 1 < end && quote[1] == '"';
        if (out) *out = copy(*out, at, quote + doubled);
        if (!doubled) return quote + 1;
    }
    return NULL;
}

/* A blank text may be an empty row, and one like its column's name a repeated header. */
static int is_plain_text(je_bytes text, const je_layout *table) {
    size_t blank = 0;
    while (blank < text.size && text.start[blank] <= ' ') blank++;
    return blank < text.size && !equal(text, table->text_name);
}

static int table_row(je_rows *rows, const je_layout *table) {
    const place start = rows->lines.start + rows->at, end = rows->lines.start + rows->lines.size;
    place at = start, line_end = find(at, end, '\n');
    uint8_t *const text = rows->texts + rows->texts_size, *text_end = text;
    je_bytes values[JE_MOST_VALUES] = {0};
    int64_t lines = 1;
    for (int64_t column = 0; column < table->width; column++) {
        if (column && (at == line_end || *at++ != table->separator)) return 0;
        const int is_text = column == table->text_column, quoted = at < line_end && *at == '"';
        const place cell = at;
        if (quoted) {
            if (!table->reads_quotes) return 0;
            if (!(at = quoted_cell(cell + 1, end, is_text ? &text_end : NULL))) return 0;
            if (line_end < at && !table->spans_lines) return 0;
            for (; line_end < at; lines++) line_end = find(line_end + 1, end, '\n');
        } else {
            at = find(cell, line_end, table->separator);
            if (is_text) text_end = copy(text, cell, at);
        }
        for (int64_t k = 0; k < table->wanted; k++) {
            if (column != table->columns[k]) continue;
            values[k] = between(cell + quoted, at - quoted);
            if (has(values[k], '"') || has(values[k], '\n')) return 0;
        }
    }
    if (at < line_end || has(between(start, at), '\r')) return 0;
    if (!is_plain_text(between(text, text_end), table)) return 0;
    add_row(rows, text_end, values, table->wanted, line_end, lines);
    return 1;
}

void je_plain_rows(je_rows *rows, const je_layout *layout) {
    while (rows->at < rows->lines.size && rows->rows < rows->most_rows &&
           (layout->width ? table_row : json_row)(rows, layout)) {
    }
}
