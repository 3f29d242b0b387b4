#include "counting/shuffle.h"

#include <string.h>

/* Eight records share one random word. */
static void draw_buckets(uint64_t first, uint64_t stream, size_t buckets, size_t count,
                         uint8_t *draws) {
    uint64_t mask = (buckets - 1) * 0x0101010101010101u;
    for (size_t i = 0; i < count;) {
        uint64_t bits = je_random_stream(stream, (first + i) / 8) & mask;
        size_t used = (first + i) % 8;
        if (used == 0 && count - i >= 8) {
            memcpy(draws + i, &bits, 8);
            i += 8;
        } else {
            draws[i++] = (uint8_t)(bits >> 8 * used);
        }
    }
}

void je_deal_records(const je_record *records, size_t count, uint64_t first, uint64_t stream,
                     size_t buckets, uint8_t *draws, je_record *out, int64_t *bounds) {
    size_t next[JE_MAX_BUCKETS] = {0};
    draw_buckets(first, stream, buckets, count, draws);
    for (size_t i = 0; i < count; i++) {
        next[draws[i]]++;
        /* The CPU cannot foresee 256 streams of writes, so fetch their lines in order now. */
        __builtin_prefetch(out + i, 1, 2);
    }
    bounds[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        bounds[bucket + 1] = bounds[bucket] + (int64_t)next[bucket];
        next[bucket] = (size_t)bounds[bucket];
    }
    for (size_t i = 0; i < count; i++) out[next[draws[i]]++] = records[i];
}

void je_gather_bucket(const je_record *dealt, const int64_t *bounds, size_t buckets, size_t bucket,
                      size_t skip, size_t count, je_record *out) {
    for (; count; dealt += bounds[buckets], bounds += buckets + 1) {
        size_t size = (size_t)(bounds[bucket + 1] - bounds[bucket]);
        size_t skipped = skip < size ? skip : size;
        size_t taken = size - skipped < count ? size - skipped : count;
        memcpy(out, dealt + bounds[bucket] + skipped, taken * sizeof *out);
        skip -= skipped, count -= taken, out += taken;
    }
}
