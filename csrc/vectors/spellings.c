#include "vectors/spellings.h"

#include <string.h>

enum { SHORTEST_NGRAM = 3, LONGEST_NGRAM = 6 };

/* fastText extends each byte's sign, so the same is done here. */
static inline uint32_t hash_byte(uint32_t hash, uint32_t byte) {
    return (hash ^ (byte < 0x80 ? byte : byte | 0xffffff00u)) * 16777619u;
}

static inline uint32_t hash_letter(uint32_t hash, uint32_t letter) {
    if (letter < 0x80) return hash_byte(hash, letter);
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    hash = hash_byte(hash, lead[more] | letter >> (6 * more));
    while (more--) hash = hash_byte(hash, 0x80 | (letter >> (6 * more) & 0x3f));
    return hash;
}

uint32_t je_hash_letters(uint32_t hash, const uint32_t *letters, size_t length) {
    for (size_t i = 0; i < length; i++) hash = hash_letter(hash, letters[i]);
    return hash;
}

static inline size_t add_key(uint32_t *keys, size_t count, uint32_t key) {
    int seen = 0;
    for (size_t k = 0; k < count; k++) seen |= keys[k] == key;
    keys[count] = key;
    return count + !seen;
}

static size_t ngram_keys(je_word word, size_t starts, uint32_t *keys) {
    uint32_t marked[JE_MOST_LETTERS + 2] = {'<'};
    memcpy(marked + 1, word.letters, word.length * sizeof *marked);
    marked[word.length + 1] = '>';
    size_t count = 0;
    for (size_t start = 0; start < starts; start++) {
        uint32_t hash = JE_HASH_START;
        for (size_t n = 1; n <= LONGEST_NGRAM && start + n <= word.length + 2; n++) {
            hash = hash_letter(hash, marked[start + n - 1]);
            if (n >= SHORTEST_NGRAM) count = add_key(keys, count, hash);
        }
    }
    return count;
}

size_t je_keys_of(je_key_kind kind, je_word word, uint32_t *keys) {
    if (kind == JE_NGRAMS || kind == JE_PREFIXES)
        return ngram_keys(word, kind == JE_NGRAMS ? word.length : 1, keys);
    size_t count = 0;
    uint32_t before = JE_HASH_START;
    for (size_t i = 0; i <= word.length; i++) {
        size_t rest = word.length - i;
        if (kind == JE_DELETIONS) {
            uint32_t key = rest ? je_hash_letters(before, word.letters + i + 1, rest - 1) : before;
            count = add_key(keys, count, key);
        } else if (i >= JE_SHORTEST_STEM && rest <= JE_LONGEST_ENDING) {
            count = add_key(keys, count, before);
        }
        if (rest) before = hash_letter(before, word.letters[i]);
    }
    return count;
}

int je_within_one_edit(je_word a, je_word b) {
    size_t same = je_common_prefix(a, b), m = a.length - same, n = b.length - same;
    const uint32_t *x = a.letters + same, *y = b.letters + same;
    while (m && n && x[m - 1] == y[n - 1]) m--, n--;
    return (m <= 1 && n <= 1) || (m == 2 && n == 2 && x[0] == y[1] && x[1] == y[0]);
}
