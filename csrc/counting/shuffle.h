/* A uniform shuffle in two steps (Rao and Sandelius): deal the records at random into buckets,
 * then shuffle each bucket while it is in cache. */
#ifndef JE_SHUFFLE_H
#define JE_SHUFFLE_H

#include "random.h"
#include "counting/records.h"

#define JE_MAX_BUCKETS 256

/* Fisher and Yates's shuffle. A 64-bit draw keeps the bias under count / 2^64. */
static inline void je_shuffle_records(je_record *records, size_t count, uint64_t *state) {
    uint64_t random = *state;
    for (size_t i = 1; i < count; i++) {
        size_t other = (size_t)(((unsigned __int128)je_random(&random) * (i + 1)) >> 64);
        je_record held = records[i];
        records[i] = records[other];
        records[other] = held;
    }
    *state = random;
}

/* Groups a block by bucket, keeping the order within each; bucket b is out[bounds[b]..bounds[b+1]].
 *
 * A record's bucket depends only on `stream` and on its place in the whole input, which is `first`
 * for records[0]. `buckets` is a power of two up to JE_MAX_BUCKETS; `draws` has `count` bytes. */
void je_deal_records(const je_record *records, size_t count, uint64_t first, uint64_t stream,
                     size_t buckets, uint8_t *draws, je_record *out, int64_t *bounds);

/* Copies `count` records of one bucket, after its first `skip`, from blocks dealt end to end.
 * `bounds` has a row of `buckets + 1` for each block. */
void je_gather_bucket(const je_record *dealt, const int64_t *bounds, size_t buckets, size_t bucket,
                      size_t skip, size_t count, je_record *out);

#endif
