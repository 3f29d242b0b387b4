#include "text/phrases.h"

#include "text/word_keys.h"

typedef struct {
    uint8_t bytes[JE_PHRASE_BYTES + 16]; /* make_key reads 16 bytes, however short the key */
    size_t length, end;                  /* of the phrase in `bytes`, and in the text */
    int64_t flags;                       /* 0 if no phrase was found */
    bool unfinished;                     /* the text ended while a longer one was possible */
} match;

INLINE bool ends_token(uint8_t byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }

/* The longest phrase that starts with the token text[start .. end], which is a prefix. */
INLINE void longest(const je_word_table *table, const uint8_t *text, size_t start, size_t end,
                    size_t size, match *found) {
    size_t length = end - start;
    found->flags = 0, found->unfinished = false;
    if (length > JE_PHRASE_BYTES) return;
    memcpy(found->bytes, text + start, length);
    for (int64_t flags = JE_PREFIX; flags & JE_PREFIX;) {
        while (end < size && text[end] == ' ') end++;
        if ((found->unfinished = end == size) || ends_token(text[end])) return;
        found->bytes[length++] = '_';
        for (; end < size && !ends_token(text[end]); end++) {
            if (length >= JE_PHRASE_BYTES) return;
            found->bytes[length++] = text[end];
        }
        word_key key = make_key(table->seed, found->bytes, length, 16);
        flags = find(table, &key, found->bytes, length)->value;
        if (flags & JE_LISTED) found->flags = flags, found->length = length, found->end = end;
    }
}

enum task { JOIN, LIST, FIND_UNFINISHED };

INLINE size_t scan(const je_word_table *shared, const je_text_kernels *kernels, const uint8_t *text,
                   size_t from, size_t size, enum task task, uint8_t *out) {
    size_t edges[2 * JE_SPLIT_ROOM], count, written = 0;
    word_key keys[JE_SPLIT_ROOM];
    const je_word_table table = *shared;
    match found = {0};
    while ((count = kernels->split(text, from, size, edges))) {
        hash_batch(&table, text, size, edges, count, keys);
        for (size_t k = 0; k < count; k++) {
            size_t start = edges[2 * k], end = edges[2 * k + 1];
            if (start < from) continue; /* inside the phrase before */
            from = end;
            if (!(find(&table, keys + k, text + start, end - start)->value & JE_PREFIX)) continue;
            longest(&table, text, start, end, size, &found);
            if (task == FIND_UNFINISHED && found.unfinished) return start;
            if (!found.flags) continue;
            from = found.end;
            if (task == JOIN && found.flags & JE_JOINED) {
                memset(out + start, ' ', found.end - start);
                memcpy(out + start, found.bytes, found.length);
            } else if (task == LIST) {
                memcpy(out + written, found.bytes, found.length);
                written += found.length;
                out[written++] = ' ';
            }
        }
    }
    return task == LIST ? written : size;
}

void je_phrases_join(const je_word_table *table, const je_text_kernels *kernels,
                     const uint8_t *text, size_t size, uint8_t *out) {
    scan(table, kernels, text, 0, size, JOIN, out);
}

size_t je_phrases_list(const je_word_table *table, const je_text_kernels *kernels,
                       const uint8_t *text, size_t size, uint8_t *out) {
    return scan(table, kernels, text, 0, size, LIST, out);
}

size_t je_phrases_unfinished(const je_word_table *table, const je_text_kernels *kernels,
                             const uint8_t *text, size_t size) {
    size_t clause = size;
    while (clause && text[clause - 1] != '\t' && text[clause - 1] != '\n') clause--;
    return scan(table, kernels, text, clause, size, FIND_UNFINISHED, NULL);
}
