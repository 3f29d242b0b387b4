/* Builds the co-occurrence matrix one row at a time, in an array of sums that stays in cache.
 *
 * Sums are integers, so the order in which windows, records and packed rows are added to a row
 * cannot change the result. */
#ifndef JE_ROWS_H
#define JE_ROWS_H

#include <stdbool.h>

#include "counting/records.h"

/* A packed row is pairs of varints (step from the previous context, sum), then a zero byte. */
#define JE_PACKED_ENTRY_BYTES 15

/* Listing a row's contexts may write this many entries past the last. */
#define JE_LIST_SLACK 4

/* The row being summed. Its arrays start as zeros, and writing the row out zeroes them again. */
typedef struct {
    uint32_t words;
    uint64_t *sums;     /* [words] */
    uint32_t *contexts; /* [words + JE_LIST_SLACK]: those with a sum, once the row has ended */
    uint64_t *marks;    /* a bit for each context with a sum, unless the row is dense */
    uint8_t *groups;    /* 1 for each element of `marks` that is not zero; whole lines of 64 */
    size_t count;
    bool dense;      /* contexts are found by scanning `sums`, and are not marked */
    bool overflowed; /* a sum reached 2^63; never reset */
} je_row;

/* Documents end to end with a separator between them, whose id is the number of words. */
typedef struct {
    const uint32_t *tokens;
    const uint64_t *weights; /* by distance, from 1 */
    size_t window;
    bool symmetric;
} je_text;

/* Where the decoding of a packed row has got to. */
typedef struct {
    const uint8_t *next, *end;
    uint32_t context; /* one past the last decoded */
} je_cursor;

/* Writes `ids` with a separator at each of `ends`. */
void je_join_documents(const uint32_t *ids, size_t count, const int64_t *ends, size_t documents,
                       uint32_t separator, uint32_t *out);

/* A place is a position in the input. These are the two passes of a counting sort of the places
 * from `start` to `stop` by keys[place * stride]. */
void je_count_keys(const uint32_t *keys, size_t stride, size_t start, size_t stop,
                   uint32_t *counts);
void je_place_keys(const uint32_t *keys, size_t stride, size_t start, size_t stop, uint32_t *next,
                   uint32_t *places);

/* `additions` is about how many are coming, which decides how the contexts are found again. */
void je_row_begin(je_row *row, uint64_t additions);

/* Adds the windows around tokens[places[i]]. Call it first for a row: it does not check for
 * overflow, which only sums that start from zero rule out. To prefetch, it reads up to
 * JE_PLACES_AHEAD places past `count`. */
#define JE_PLACES_AHEAD 16
void je_row_add_windows(je_row *row, const je_text *text, const uint32_t *places, size_t count);

/* For a word so frequent that threads share its windows: the first moves a dense row's sums to
 * `shared`, which other threads may be adding to, and the second adds all of that to a dense row. */
void je_row_give_sums(je_row *row, uint64_t *shared);
void je_row_add_sums(je_row *row, const uint64_t *shared);

/* Adds value * scale, rounded but at least 1, for each of records[places[i]]. */
void je_row_add_records(je_row *row, const je_record *records, double scale,
                        const uint32_t *places, size_t count);

typedef enum { JE_ROW_ENDED, JE_NEEDS_BYTES, JE_BAD_BYTES } je_decoded;

/* Stops at the row's end, or when the cursor has less than a whole entry of the largest size. */
je_decoded je_row_add_packed(je_row *row, je_cursor *cursor);

/* Each ends the row, writes it in order of context, and returns the records or bytes written. */
size_t je_row_write_records(je_row *row, uint32_t word, double scale, je_record *out);
size_t je_row_write_packed(je_row *row, uint8_t *out);
/* As in counting/compact.h. `total` gets the sum of the row's counts. */
size_t je_row_write_compact(je_row *row, double scale, int count_bits, uint32_t *out,
                            double *total);

#endif
