#include "counting/records.h"

#include <string.h>

#define LARGEST_FLOAT_BITS 0x7f7fffffu

size_t je_valid_records(const je_record *records, size_t count, uint32_t words) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &records[i].value, sizeof bits);
        /* Zero wraps round, and negative numbers and NaNs have larger bit patterns. */
        if (records[i].word >= words || records[i].context >= words ||
            bits - 1 >= LARGEST_FLOAT_BITS)
            return i;
    }
    return count;
}

double je_sum_values(const je_record *records, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) sums[lane] += records[i + lane].value;
    for (; i < count; i++) sums[0] += records[i].value;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void je_to_glove(const je_record *records, size_t count, je_glove_record *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (je_glove_record){records[i].word + 1, records[i].context + 1, records[i].value};
}

void je_from_glove(const je_glove_record *records, size_t count, je_record *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (je_record){records[i].word - 1, records[i].context - 1, (float)records[i].value};
}
