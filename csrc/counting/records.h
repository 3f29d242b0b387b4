/* Co-occurrence records: checking them, and converting to and from Stanford GloVe's. */
#ifndef JE_RECORDS_H
#define JE_RECORDS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t word, context;
    float value;
} je_record;

/* Ids count from 1. They are signed in GloVe; here a negative one is simply out of range. */
typedef struct {
    uint32_t word, context;
    double value;
} je_glove_record;

/* The records before the first with an id of `words` or more, or a value not in (0, infinity). */
size_t je_valid_records(const je_record *records, size_t count, uint32_t words);

/* Added in a fixed order, so that every machine gets the same bits. */
double je_sum_values(const je_record *records, size_t count);

void je_to_glove(const je_record *records, size_t count, je_glove_record *out);
void je_from_glove(const je_glove_record *records, size_t count, je_record *out);

#endif
