#include "wemap/tiles.h"

#include <float.h>

static inline uint32_t stripe_of(je_layout layout, uint32_t word) {
    uint32_t stripe = (word >> 16) - layout.first;
    return stripe < layout.stripes ? stripe : layout.stripes;
}

void je_count_stripes(const je_record *records, size_t count, je_layout layout, int64_t *sizes) {
    for (size_t n = 0; n < count; n++)
        sizes[stripe_of(layout, layout.places[records[n].word])]++;
}

void je_split_stripes(const je_record *records, size_t count, je_layout layout, int64_t *cursors,
                      je_record *split) {
    for (size_t n = 0; n < count; n++) {
        uint32_t word = layout.places[records[n].word], context = layout.places[records[n].context];
        uint32_t slot = (context >> 16) * layout.block_size + (context & 0xffff);
        uint32_t stripe = stripe_of(layout, word);
        split[cursors[stripe]] = (je_record){word & 0xffff, slot, records[n].value};
        cursors[stripe] += stripe < layout.stripes;
    }
}

void je_count_slots(const je_record *split, size_t count, int64_t *counts) {
    for (size_t n = 0; n < count; n++) counts[split[n].context]++;
}

void je_scatter_slots(const je_record *split, size_t count, uint32_t first, uint32_t end,
                      int64_t *cursors, je_pair *pairs) {
    enum { AHEAD = 16 };
    for (size_t n = 0; n < count; n++) {
        if (n + AHEAD < count && split[n + AHEAD].context - first < end - first)
            __builtin_prefetch(pairs + cursors[split[n + AHEAD].context], 1);
        uint32_t slot = split[n].context;
        if (slot - first < end - first)
            pairs[cursors[slot]++] = (je_pair){0, (uint16_t)split[n].word, split[n].value};
    }
}

/* A run's words are sorted by setting their bits and reading the bits back. A second level of bits
 * marks the 64-bit words in use, so that a short run in a large block stays cheap. */
int64_t je_sort_tile(je_pair *pairs, int64_t start, const int64_t *ends, int64_t target,
                     uint32_t block_size, double *scratch, double *word_sums,
                     double *context_sums) {
    uint64_t fine[1024] = {0}, coarse[16] = {0};
    je_pair *out = pairs + target;
    for (uint32_t context = 0; context < block_size; context++) {
        for (; start < ends[context]; start++) {
            uint32_t word = pairs[start].word;
            scratch[word] += pairs[start].count;
            fine[word >> 6] |= (uint64_t)1 << (word & 63);
            coarse[word >> 12] |= (uint64_t)1 << (word >> 6 & 63);
        }
        double sum = 0;
        for (uint32_t top = 0; top << 12 < block_size; top++) {
            for (uint64_t used = coarse[top]; used; used &= used - 1) {
                uint32_t group = top << 6 | (uint32_t)__builtin_ctzll(used);
                for (uint64_t bits = fine[group]; bits; bits &= bits - 1) {
                    uint32_t word = group << 6 | (uint32_t)__builtin_ctzll(bits);
                    double count = scratch[word] < FLT_MAX ? scratch[word] : FLT_MAX;
                    *out++ = (je_pair){(uint16_t)context, (uint16_t)word, (float)count};
                    word_sums[word] += count;
                    sum += count;
                    scratch[word] = 0;
                }
                fine[group] = 0;
            }
            coarse[top] = 0;
        }
        context_sums[context] += sum;
    }
    return out - (pairs + target);
}
