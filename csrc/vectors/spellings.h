/* Words as code points, the hashed parts of their spellings, and indexes from parts to words. */
#ifndef JE_SPELLINGS_H
#define JE_SPELLINGS_H

#include <stddef.h>
#include <stdint.h>

/* Callers cut longer words, so that a word's keys fit an array on the stack. */
#define JE_MOST_LETTERS 48
#define JE_MOST_KEYS (4 * JE_MOST_LETTERS)
/* A stem is a word less an ending of at most this many letters, which covers most inflections. */
#define JE_LONGEST_ENDING 4
/* Unrelated words often share their first one or two letters. */
#define JE_SHORTEST_STEM 3

typedef enum {
    JE_NGRAMS,    /* the 3- to 6-grams of <word>, hashed as fastText hashes them */
    JE_PREFIXES,  /* those of them that begin with < */
    JE_STEMS,     /* the word, and the word less each ending */
    JE_DELETIONS, /* the word, and the word less each letter */
} je_key_kind;

typedef struct {
    const uint32_t *letters;
    size_t length;
} je_word;

/* Word i is letters[starts[i]] to letters[starts[i + 1]]. */
typedef struct {
    const uint32_t *letters;
    const int64_t *starts;
} je_spellings;

/* An inverted index. The words of keys[k] are words[starts[k]] to words[starts[k + 1]], rising.
   The keys rise too, and directory[key >> shift] is the first with those leading bits. */
typedef struct {
    const uint32_t *keys, *words;
    const int64_t *starts, *directory;
    size_t count;
    int shift;
} je_postings;

static inline je_word je_word_at(const je_spellings *spellings, size_t word) {
    const int64_t *starts = spellings->starts + word;
    return (je_word){spellings->letters + starts[0], (size_t)(starts[1] - starts[0])};
}

static inline size_t je_common_prefix(je_word a, je_word b) {
    size_t same = 0;
    while (same < a.length && same < b.length && a.letters[same] == b.letters[same]) same++;
    return same;
}

/* The position of a key, or -1. */
static inline int64_t je_find_key(const je_postings *index, uint32_t key) {
    const int64_t *range = index->directory + (key >> index->shift);
    int64_t low = range[0], high = range[1];
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (index->keys[middle] < key) low = middle + 1;
        else high = middle;
    }
    return low < range[1] && index->keys[low] == key ? low : -1;
}

/* Continues a 32-bit FNV-1a hash, which starts as JE_HASH_START, over the letters' UTF-8. */
#define JE_HASH_START 2166136261u
uint32_t je_hash_letters(uint32_t hash, const uint32_t *letters, size_t length);

/* Writes a word's distinct keys, at most JE_MOST_KEYS, and returns their number. */
size_t je_keys_of(je_key_kind kind, je_word word, uint32_t *keys);

/* Whether one insertion, deletion, replacement or swap of adjacent letters makes a into b. */
int je_within_one_edit(je_word a, je_word b);

#endif
