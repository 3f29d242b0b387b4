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
    row->count = 0;
    /* With this many additions, scanning every sum costs less than listing and sorting them. */
    row->dense = additions >= row->words / 4;
}

/* A copy of the row's state that the compiler can keep in registers. */
typedef struct {
    uint64_t *restrict sums;
    uint32_t *restrict contexts;
    size_t count;
} adder;

/* Without a branch: whether a context is new cannot be predicted. */
INLINE uint64_t add(adder *to, bool dense, uint32_t context, uint64_t amount) {
    uint64_t sum = to->sums[context];
    if (!dense) {
        to->contexts[to->count] = context;
        to->count += sum == 0;
    }
    return to->sums[context] = sum + amount;
}

INLINE void add_side(adder *to, bool dense, const uint32_t *centre, ptrdiff_t step,
                     const je_text *text, uint32_t separator) {
    for (ptrdiff_t distance = 1; distance <= (ptrdiff_t)text->window; distance++) {
        uint32_t context = centre[step * distance];
        if (__builtin_expect(context == separator, 0)) break;
        add(to, dense, context, text->weights[distance]);
    }
}

INLINE void add_windows(je_row *row, bool dense, je_text text, const uint32_t *places,
                        size_t count) {
    adder to = {row->sums, row->contexts, row->count};
    uint32_t separator = row->words;
    for (size_t i = 0; i < count; i++) {
        /* Computed as an integer: a place past the last may hold anything, which would make
         * pointer arithmetic undefined. */
        uintptr_t coming = (uintptr_t)text.tokens + places[i + JE_PLACES_AHEAD] * sizeof(uint32_t);
        __builtin_prefetch((const void *)(coming - text.window * sizeof(uint32_t)));
        __builtin_prefetch((const void *)coming);
        __builtin_prefetch((const void *)(coming + text.window * sizeof(uint32_t)));
        if (text.symmetric) add_side(&to, dense, text.tokens + places[i], -1, &text, separator);
        add_side(&to, dense, text.tokens + places[i], 1, &text, separator);
    }
    row->count = to.count;
}

void je_row_add_windows(je_row *row, const je_text *text, const uint32_t *places, size_t count) {
    if (row->dense)
        add_windows(row, true, *text, places, count);
    else
        add_windows(row, false, *text, places, count);
}

void je_row_add_records(je_row *row, const je_record *records, double scale,
                        const uint32_t *places, size_t count) {
    adder to = {row->sums, row->contexts, row->count};
    for (size_t i = 0; i < count; i++) {
        je_record record = records[places[i]];
        double scaled = record.value * scale + 0.5;
        uint64_t amount = scaled < 1 ? 1 : (uint64_t)(scaled < SUM_LIMIT ? scaled : SUM_LIMIT);
        if (add(&to, row->dense, record.context, amount) >> 63) {
            row->overflowed = true;
            break;
        }
    }
    row->count = to.count;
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
    adder to = {row->sums, row->contexts, row->count};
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
    row->count = to.count;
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

/* Sets a bit for each context and reads the bits back; `groups` skips the empty stretches. */
static size_t sort_contexts(const je_row *row) {
    uint32_t *contexts = row->contexts;
    uint64_t *marks = row->marks, *groups = row->groups;
    size_t count = row->count, sorted = 0;
    for (size_t i = 0; i < count; i++) {
        marks[contexts[i] / 64] |= (uint64_t)1 << contexts[i] % 64;
        groups[contexts[i] / 4096] |= (uint64_t)1 << contexts[i] / 64 % 64;
    }
    for (size_t group = 0; sorted < count; group++) {
        for (uint64_t used = groups[group]; used; used &= used - 1) {
            size_t mark = group * 64 + (size_t)__builtin_ctzll(used);
            for (uint64_t bits = marks[mark]; bits; bits &= bits - 1)
                contexts[sorted++] = (uint32_t)(mark * 64 + (size_t)__builtin_ctzll(bits));
            marks[mark] = 0;
        }
        groups[group] = 0;
    }
    return count;
}

static size_t end_row(je_row *row) {
    return row->count = row->dense ? scan_contexts(row) : sort_contexts(row);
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
