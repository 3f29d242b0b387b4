/* Sorts co-occurrence records into tiles: one block of words by one block of context words.
 *
 * A word's place is its block << 16 | its row in the block. A context's slot is its
 * block * block_size + its row. jetools/wemap/tiling/pairing.py explains the stripes.
 */
#ifndef JE_TILES_H
#define JE_TILES_H

#include <stddef.h>
#include <stdint.h>

#include "counting/records.h"

/* A record within a tile, by rows. Tiles are sorted by context, then word. */
typedef struct {
    uint16_t context, word;
    float count;
} je_pair;

/* Which records to keep: those of so many `stripes`, from number `first` on. */
typedef struct {
    const uint32_t *places;
    uint32_t block_size, first, stripes;
} je_layout;

/* Adds each stripe's records to `sizes`. One more entry at its end counts all other records. */
void je_count_stripes(const je_record *records, size_t count, je_layout layout, int64_t *sizes);

/* Copies each record to split[cursors[stripe]++], with a row for its word and a slot for its
 * context. All other records overwrite one another at the last cursor, which stays where it is. */
void je_split_stripes(const je_record *records, size_t count, je_layout layout, int64_t *cursors,
                      je_record *split);

/* Adds the records of each context slot to `counts`. */
void je_count_slots(const je_record *split, size_t count, int64_t *counts);

/* Copies the records whose slot is in [first, end) to pairs[cursors[slot]++]. */
void je_scatter_slots(const je_record *split, size_t count, uint32_t first, uint32_t end,
                      int64_t *cursors, je_pair *pairs);

/* Sorts the runs of one tile, which span pairs[start, ends[0]), [ends[0], ends[1]), ..., and sums
 * repeated pairs. Writes the tile from pairs[target] on, and returns its length. Adds its counts to
 * the words' and contexts' sums. `scratch` holds block_size zeros before and after. */
int64_t je_sort_tile(je_pair *pairs, int64_t start, const int64_t *ends, int64_t target,
                     uint32_t block_size, double *scratch, double *word_sums,
                     double *context_sums);

#endif
