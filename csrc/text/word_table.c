#include "text/word_table.h"

#include <stdlib.h>

#include "text/word_keys.h"

/* The word's slot, or NULL if the word is new and there is no room for it. */
INLINE je_slot *find_or_add(je_word_table *table, const word_key *key, const uint8_t *word,
                            size_t length) {
    je_slot *slot = find(table, key, word, length);
    if (__builtin_expect(slot->high != 0, 1)) return slot;
    if (table->used >= table->most_used) return NULL;
    uint64_t high = key->high;
    if (length > SHORT_BYTES) {
        uint64_t stored_length = length;
        if (8 + length > table->arena_capacity - table->arena_used) return NULL;
        high |= table->arena_used;
        memcpy(table->arena + table->arena_used, &stored_length, 8);
        memcpy(table->arena + table->arena_used + 8, word, length);
        table->arena_used += 8 + length;
    }
    slot->low = key->low, slot->high = high;
    table->used++;
    return slot;
}

size_t je_table_count(je_word_table *shared, const je_text_kernels *kernels, const uint8_t *text,
                      size_t from, size_t size, int64_t *tokens) {
    size_t edges[2 * JE_SPLIT_ROOM], count, stop = size;
    word_key keys[JE_SPLIT_ROOM];
    je_word_table table = *shared; /* a local copy avoids false sharing with other tables */
    while (stop == size && (count = kernels->split(text, from, size, edges))) {
        hash_batch(&table, text, size, edges, count, keys);
        size_t k = 0;
        for (; k < count; k++) {
            size_t start = edges[2 * k];
            je_slot *slot = find_or_add(&table, keys + k, text + start, edges[2 * k + 1] - start);
            if (!slot) {
                stop = start;
                break;
            }
            slot->value++;
        }
        *tokens += (int64_t)k;
        from = edges[2 * count - 1];
    }
    *shared = table;
    return stop;
}

INLINE size_t word_start(const je_words *words, size_t k) {
    return k ? (size_t)words->ends[k - 1] : 0;
}

size_t je_table_add(je_word_table *shared, const je_words *words, size_t from, bool summing) {
    size_t edges[2 * JE_SPLIT_TOKENS], size = word_start(words, words->count);
    word_key keys[JE_SPLIT_TOKENS];
    je_word_table table = *shared;
    for (bool full = false; !full && from < words->count;) {
        size_t left = words->count - from, count = left < JE_SPLIT_TOKENS ? left : JE_SPLIT_TOKENS;
        for (size_t k = 0; k < 2 * count; k++) edges[k] = word_start(words, from + (k + 1) / 2);
        hash_batch(&table, words->bytes, size, edges, count, keys);
        for (size_t k = 0; k < count; k++, from++) {
            size_t length = edges[2 * k + 1] - edges[2 * k];
            if (!length) continue;
            je_slot *slot = find_or_add(&table, keys + k, words->bytes + edges[2 * k], length);
            if ((full = !slot)) break;
            if (summing || !slot->value) slot->value += words->values[from];
        }
    }
    *shared = table;
    return from;
}

size_t je_table_forget(je_word_table *table, const je_words *words) {
    size_t present = 0;
    for (size_t k = 0; k < words->count; k++) {
        const uint8_t *word = words->bytes + word_start(words, k);
        size_t length = (size_t)words->ends[k] - word_start(words, k);
        word_key key = make_key(table->seed, word, length, length);
        je_slot *slot = find(table, &key, word, length);
        present += slot->value != 0;
        slot->value = 0;
    }
    return present;
}

INLINE size_t next_line_end(const uint8_t *text, size_t from, size_t size) {
    const uint8_t *found = memchr(text + from, '\n', size - from);
    return found ? (size_t)(found - text) : size;
}

/* Takes the blanks text[from .. stop]: writes `mark` for each tab, and an end for each LF. */
INLINE size_t mark_gap(const uint8_t *text, size_t from, size_t stop, uint32_t mark,
                       uint32_t *ids, size_t known, int64_t **ends) {
    /* Nearly all gaps have one or two bytes, and whether one is a tab is unpredictable. */
    if (stop - from - 1 < 2 && text[from] != '\n' && text[stop - 1] != '\n') {
        ids[known] = ids[known + 1] = mark;
        return known + (text[from] == '\t') + ((stop - from == 2) & (text[stop - 1] == '\t'));
    }
    for (; from < stop; from++) {
        if (text[from] == '\t') ids[known++] = mark;
        if (text[from] == '\n') *(*ends)++ = (int64_t)known;
    }
    return known;
}

size_t je_table_encode(const je_word_table *shared, const je_text_kernels *kernels,
                       const uint8_t *text, size_t size, int64_t unknown, int64_t mark,
                       uint32_t *ids, int64_t *ends) {
    const bool mark_breaks = mark >= 0;
    size_t edges[2 * JE_SPLIT_ROOM], count, known = 0, from = 0;
    size_t line_end = mark_breaks ? size : next_line_end(text, 0, size);
    word_key keys[JE_SPLIT_ROOM];
    const je_word_table table = *shared;
    while ((count = kernels->split(text, from, size, edges))) {
        hash_batch(&table, text, size, edges, count, keys);
        for (size_t k = 0; k < count; k++) {
            size_t start = edges[2 * k];
            if (mark_breaks) known = mark_gap(text, from, start, (uint32_t)mark, ids, known, &ends);
            for (; line_end < start; line_end = next_line_end(text, line_end + 1, size))
                *ends++ = (int64_t)known;
            from = edges[2 * k + 1];
            int64_t value = find(&table, keys + k, text + start, from - start)->value;
            int64_t id = value ? value - 1 : unknown;
            ids[known] = (uint32_t)id;
            known += id >= 0;
        }
    }
    if (mark_breaks) return mark_gap(text, from, size, (uint32_t)mark, ids, known, &ends);
    for (; line_end < size; line_end = next_line_end(text, line_end + 1, size))
        *ends++ = (int64_t)known;
    return known;
}

void je_table_rehash(je_word_table *table, je_slot *slots, size_t capacity) {
    for (const je_slot *old = table->slots; old < table->slots + table->capacity; old++) {
        if (!old->high) continue;
        size_t at = first_slot(capacity, slot_hash(table, old));
        while (slots[at].high) at = (at + 1) & (capacity - 1);
        slots[at] = *old;
    }
    table->slots = slots, table->capacity = capacity;
}

void je_table_export(const je_word_table *table, int64_t least, size_t parts, int64_t *word_cursors,
                     int64_t *byte_cursors, je_words *out) {
    for (size_t first = 0; first < table->capacity; first += 64) {
        /* A branch on each slot would be mispredicted half the time, so test 64 without one. */
        uint64_t wanted = 0;
        for (size_t k = 0; k < 64; k++)
            wanted |= (uint64_t)(table->slots[first + k].value >= least) << k;
        for (; wanted; wanted &= wanted - 1) {
            const je_slot *slot = table->slots + first + __builtin_ctzll(wanted);
            /* Middle bits, as the top ones would give each part a narrow range of slots. */
            size_t length, part = slot_hash(table, slot) >> 20 & (parts - 1);
            const uint8_t *word = slot_word(table, slot, &length);
            int64_t index = word_cursors[part]++, start = byte_cursors[part];
            byte_cursors[part] += (int64_t)length;
            if (!out) continue;
            memcpy(out->bytes + start, word, length);
            out->ends[index] = byte_cursors[part];
            out->values[index] = slot->value;
        }
    }
}

typedef struct {
    int64_t value;
    uint64_t prefix; /* the first 8 bytes, which settle most ties without reading the word */
    const uint8_t *word;
    size_t length;
} ranked_word;

/* GloVe compares signed bytes up to a terminating 0; flipping the top bit makes that unsigned. */
INLINE uint8_t tie_byte(const ranked_word *word, size_t k) {
    return (k < word->length ? word->word[k] : 0) ^ 0x80;
}

static int compare_ranks(const void *first, const void *second) {
    const ranked_word *a = first, *b = second;
    if (a->value != b->value) return a->value > b->value ? -1 : 1;
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    for (size_t k = 8; k < a->length || k < b->length; k++)
        if (tie_byte(a, k) != tie_byte(b, k)) return tie_byte(a, k) - tie_byte(b, k);
    return 0;
}

bool je_words_sort(const je_words *words, je_words *out) {
    ranked_word *ranked = malloc((words->count + 1) * sizeof *ranked);
    if (!ranked) return false;
    for (size_t k = 0; k < words->count; k++) {
        size_t start = word_start(words, k), length = (size_t)words->ends[k] - start;
        ranked_word word = {words->values[k], 0, words->bytes + start, length};
        for (size_t b = 0; b < 8; b++) word.prefix = word.prefix << 8 | tie_byte(&word, b);
        ranked[k] = word;
    }
    qsort(ranked, words->count, sizeof *ranked, compare_ranks);
    int64_t end = 0;
    for (size_t k = 0; k < words->count; k++) {
        memcpy(out->bytes + end, ranked[k].word, ranked[k].length);
        out->ends[k] = end += (int64_t)ranked[k].length;
        out->values[k] = ranked[k].value;
    }
    free(ranked);
    return true;
}
