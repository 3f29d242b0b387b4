/* A hash table from words to numbers, with linear probing, in memory that the caller owns. */
#ifndef JE_WORD_TABLE_H
#define JE_WORD_TABLE_H

#include "text/text.h"

/* A word of up to 15 bytes is its own key, with its length in the last byte, so that a look-up
 * reads only the slot. A longer word's key is its hash and its offset in the arena. */
typedef struct {
    uint64_t low, high; /* high is 0 in a free slot */
    int64_t value;
} je_slot;

typedef struct {
    je_slot *slots; /* a power of two of them, zeroed */
    size_t capacity, used, most_used; /* the table is full at `most_used` entries */
    uint8_t *arena; /* the long words, each after its length in 8 bytes */
    size_t arena_capacity, arena_used;
    uint64_t seed;
} je_word_table;

/* A list of words with a value each. Word k is bytes[ends[k - 1] .. ends[k]]. */
typedef struct {
    uint8_t *bytes;
    int64_t *ends, *values;
    size_t count;
} je_words;

/* Counts the tokens of text[from .. size]. Returns `size`, or where the table ran out of room. */
size_t je_table_count(je_word_table *table, const je_text_kernels *kernels, const uint8_t *text,
                      size_t from, size_t size, int64_t *tokens);

/* Adds the values of words `from` onward; unless `summing`, a word keeps its first value.
 * Returns the number of words, or the one at which the table ran out of room. */
size_t je_table_add(je_word_table *table, const je_words *words, size_t from, bool summing);

/* Sets the value of each of these words, if present, to 0. Returns how many were. */
size_t je_table_forget(je_word_table *table, const je_words *words);

/* Writes value - 1 for each token in the table to `ids` (room for size / 2 + 1), and the number
 * of ids before each LF to `ends`. Other tokens are written as `unknown`, unless that is negative.
 * Each tab is written as `mark`, unless that is negative, and `ids` then needs room for size + 1.
 * Returns the number of ids. */
size_t je_table_encode(const je_word_table *table, const je_text_kernels *kernels,
                       const uint8_t *text, size_t size, int64_t unknown, int64_t mark,
                       uint32_t *ids, int64_t *ends);

/* Moves the entries to larger, zeroed slots. */
void je_table_rehash(je_word_table *table, je_slot *slots, size_t capacity);

/* Copies the words whose value is at least `least` to `out`, partitioned by hash into `parts` (a
 * power of two). Each part's cursors say where its next word and byte go, and are advanced. With
 * a NULL `out` only the cursors move, which measures the parts. */
void je_table_export(const je_word_table *table, int64_t least, size_t parts, int64_t *word_cursors,
                     int64_t *byte_cursors, je_words *out);

/* Sorts by falling value, then in GloVe's byte order. Returns false if memory ran out. */
bool je_words_sort(const je_words *words, je_words *out);

#endif
