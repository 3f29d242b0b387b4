#include "counting/rows.h"

#include <string.h>

#include "counting/compact.h"

#define INLINE static inline __attribute__((always_inline))
#define SUM_LIMIT 0x1p63

void je_join_documents(const uint32_t *ids, size_t count, const int64_t *ends, size_t documents,
                       uint32_t separator, uint32_t *out) {
    size_t start = 0;
    for (size_t document = 0; document <= documents; document++) {
        size_t end = document < documents ? (size_t)ends[document] : count;
        memcpy(out + start + document, ids + start, (end - start) * sizeof *ids);
        if (document < documents) out[end + document] = separator;
        start = end;
    }
}

void je_count_keys(const uint32_t *keys, size_t stride, size_t start, size_t stop,
                   uint32_t *counts) {
    for (size_t place = start; place < stop; place++) counts[keys[place * stride]]++;
}

void je_place_keys(const uint32_t *keys, size_t stride, size_t start, size_t stop, uint32_t *next,
                   uint32_t *places) {
    for (size_t place = start; place < stop; place++)
        places[next[keys[place * stride]]++] = (uint32_t)place;
}

void je_row_begin(je_row *row, uint64_t additions) {
    /* With this many additions, scanning every sum costs less than marking them. */
    row->dense = additions >= row->words / 4;
}

/* A copy of the row's state that the compiler can keep in registers. */
typedef struct {
    uint64_t *restrict sums;
    uint64_t *restrict marks;
    uint8_t *restrict groups;
    uint32_t *restrict narrow; /* if not NULL, it takes the place of `sums` */
} adder;

/* No branch and no address depends on a sum, so many additions can be under way at once. */
INLINE uint64_t add(const adder *to, bool dense, uint32_t context, uint64_t amount) {
    if (to->narrow) return to->narrow[context] += (uint32_t)amount;
    if (!dense) {
        to->marks[context / 64] |= (uint64_t)1 << context % 64;
        to->groups[context / 64] = 1;
    }
    return to->sums[context] += amount;
}

INLINE void add_side(const adder *to, bool dense, const uint32_t *centre, ptrdiff_t step,
                     const je_text *text, uint32_t separator) {
#pragma GCC unroll 10
    for (ptrdiff_t distance = 1; distance <= (ptrdiff_t)text->window; distance++) {
        uint32_t context = centre[step * distance];
        if (__builtin_expect(context == separator, 0)) break;
        add(to, dense, context, text->weights[distance]);
    }
}

INLINE void add_windows(je_row *row, bool dense, uint32_t *narrow, je_text text,
                        const uint32_t *places, size_t count) {
    adder to = {row->sums, row->marks, row->groups, narrow};
    uint32_t separator = row->words;
    for (size_t i = 0; i < count; i++) {
        /* Computed as an integer: a place past the last may hold anything, which would make
         * pointer arithmetic undefined. */
        uintptr_t coming = (uintptr_t)text.tokens + places[i + JE_PLACES_AHEAD] * sizeof(uint32_t);
        /* The tokens are read once, and should not push the sums out of the cache. */
        __builtin_prefetch((const void *)(coming - text.window * sizeof(uint32_t)), 0, 0);
        __builtin_prefetch((const void *)coming, 0, 0);
        __builtin_prefetch((const void *)(coming + text.window * sizeof(uint32_t)), 0, 0);
        if (text.symmetric) add_side(&to, dense, text.tokens + places[i], -1, &text, separator);
        add_side(&to, dense, text.tokens + places[i], 1, &text, separator);
    }
}

/* For a frequent word, `batch` windows at a time are summed in 32 bits, which takes half of the
 * cache. The list of contexts is free to hold those sums until the row ends. */
INLINE void add_many_windows(je_row *row, je_text text, const uint32_t *places, size_t count,
                             size_t batch) {
    uint32_t *restrict narrow = row->contexts;
    uint64_t *restrict sums = row->sums;
    if (!narrow) __builtin_unreachable();
    for (size_t done = 0, words = row->words; done < count; done += batch) {
        memset(narrow, 0, words * sizeof *narrow);
        size_t size = count - done < batch ? count - done : batch;
        add_windows(row, true, narrow, text, places + done, size);
        for (size_t context = 0; context < words; context++) sums[context] += narrow[context];
    }
}

void je_row_add_windows(je_row *row, const je_text *text, const uint32_t *places, size_t count) {
    /* The default window gets versions in which its size is a constant. */
    const je_text usual = {text->tokens, text->weights, 10, true};
    if (text->window != usual.window || !text->symmetric) {
        if (row->dense)
            add_windows(row, true, NULL, *text, places, count);
        else
            add_windows(row, false, NULL, *text, places, count);
    } else if (!row->dense) {
        add_windows(row, false, NULL, usual, places, count);
    } else if (count < row->words / 8) {
        add_windows(row, true, NULL, usual, places, count);
    } else {
        uint64_t window_sum = 0;
        for (size_t distance = 1; distance <= usual.window; distance++)
            window_sum += 2 * usual.weights[distance];
        add_many_windows(row, usual, places, count, UINT32_MAX / window_sum);
    }
}

void je_row_give_sums(je_row *row, uint64_t *shared) {
    for (uint32_t context = 0; context < row->words; context++) {
        if (!row->sums[context]) continue;
        __atomic_fetch_add(shared + context, row->sums[context], __ATOMIC_RELAXED);
        row->sums[context] = 0;
    }
}

void je_row_add_sums(je_row *row, const uint64_t *shared) {
    for (uint32_t context = 0; context < row->words; context++)
        row->sums[context] += shared[context];
}

void je_row_add_records(je_row *row, const je_record *records, double scale,
                        const uint32_t *places, size_t count) {
    adder to = {row->sums, row->marks, row->groups, NULL};
    for (size_t i = 0; i < count; i++) {
        je_record record = records[places[i]];
        double scaled = record.value * scale + 0.5;
        uint64_t amount = scaled < 1 ? 1 : (uint64_t)(scaled < SUM_LIMIT ? scaled : SUM_LIMIT);
        if (add(&to, row->dense, record.context, amount) >> 63) {
            row->overflowed = true;
            break;
        }
    }
}

INLINE uint64_t read_varint(const uint8_t **bytes, int most) {
    uint64_t value = 0;
    for (int i = 0; i < most; i++) {
        uint64_t byte = *(*bytes)++;
        value |= (byte & 127) << 7 * i;
        if (byte < 128) break;
    }
    return value;
}

INLINE uint8_t *write_varint(uint8_t *out, uint64_t value) {
    for (; value >= 128; value >>= 7) *out++ = (uint8_t)(value | 128);
    *out++ = (uint8_t)value;
    return out;
}

je_decoded je_row_add_packed(je_row *row, je_cursor *cursor) {
    adder to = {row->sums, row->marks, row->groups, NULL};
    const uint8_t *next = cursor->next, *end = cursor->end;
    uint64_t context = cursor->context, words = row->words, sums = 0;
    bool dense = row->dense;
    je_decoded outcome = JE_NEEDS_BYTES;
    while (end - next >= JE_PACKED_ENTRY_BYTES) {
        uint64_t step = read_varint(&next, 5);
        if (step == 0) {
            outcome = JE_ROW_ENDED, context = 0;
            break;
        }
        uint64_t amount = read_varint(&next, 9);
        if ((context += step) > words || amount == 0) {
            outcome = JE_BAD_BYTES;
            break;
        }
        sums |= add(&to, dense, (uint32_t)(context - 1), amount);
    }
    cursor->next = next, cursor->context = (uint32_t)context;
    row->overflowed |= sums >> 63;
    return outcome;
}

static size_t scan_contexts(const je_row *row) {
    const uint64_t *sums = row->sums;
    uint32_t *contexts = row->contexts;
    size_t count = 0;
    for (uint32_t context = 0, words = row->words; context < words; context++) {
        contexts[count] = context;
        count += sums[context] != 0;
    }
    return count;
}

/* A bit for each of 64 bytes that are 0 or 1. The product gathers eight of them in its top byte. */
INLINE uint64_t bits_of_bytes(const uint8_t *bytes) {
    uint64_t bits = 0;
    for (int n = 0; n < 8; n++) {
        uint64_t eight;
        memcpy(&eight, bytes + 8 * n, sizeof eight);
        bits |= (eight * 0x0102040810204080u >> 56) << 8 * n;
    }
    return bits;
}

/* Reads the marks back in order, and clears them. `groups` skips the empty stretches. */
static size_t list_contexts(const je_row *row) {
    uint32_t *contexts = row->contexts;
    uint64_t *marks = row->marks;
    size_t count = 0;
    for (size_t first = 0; first * 64 < row->words; first += 64) {
        uint64_t used = bits_of_bytes(row->groups + first);
        memset(row->groups + first, 0, 64);
        for (; used; used &= used - 1) {
            size_t mark = first + (size_t)__builtin_ctzll(used);
            uint64_t bits = marks[mark];
            marks[mark] = 0;
            /* How many bits are set cannot be predicted, so a few are taken without asking. */
            do {
                for (int n = 0; n < JE_LIST_SLACK; n++) {
                    contexts[count] = (uint32_t)(mark * 64) + __builtin_ctzll(bits | 1ull << 63);
                    count += bits != 0;
                    bits &= bits - 1;
                }
            } while (bits);
        }
    }
    return count;
}

static size_t end_row(je_row *row) {
    return row->count = row->dense ? scan_contexts(row) : list_contexts(row);
}

size_t je_row_write_records(je_row *row, uint32_t word, double scale, je_record *out) {
    size_t count = end_row(row);
    double unit = 1 / scale;
    for (size_t i = 0; i < count; i++) {
        uint32_t context = row->contexts[i];
        out[i] = (je_record){word, context, (float)((double)(int64_t)row->sums[context] * unit)};
        row->sums[context] = 0;
    }
    return count;
}

size_t je_row_write_packed(je_row *row, uint8_t *out) {
    size_t count = end_row(row);
    uint64_t *sums = row->sums;
    const uint32_t *contexts = row->contexts;
    uint8_t *next = out;
    uint32_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t context = contexts[i];
        next = write_varint(write_varint(next, context + 1 - previous), sums[context]);
        sums[context] = 0;
        previous = context + 1;
    }
    *next++ = 0;
    return (size_t)(next - out);
}

size_t je_row_write_compact(je_row *row, double scale, int count_bits, uint32_t *out,
                            double *total) {
    size_t count = end_row(row);
    uint64_t *sums = row->sums;
    const uint32_t *contexts = row->contexts;
    double unit = 1 / scale, sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t context = contexts[i];
        float value = (float)((double)(int64_t)sums[context] * unit);
        out[i] = je_compact_record(context, value, count_bits);
        sums[context] = 0;
        sum += value;
    }
    *total = sum;
    return count;
}
