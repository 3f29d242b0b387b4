#include "text/text.h"

#include "text/folding.h"

/* Bit k is set if byte k of these 64 belongs to a token. */
JE_INLINE uint64_t token_bits(const uint8_t *text) {
    uint64_t blanks = 0;
    for (int k = 0; k < 64; k += WIDTH) {
        vbyte bytes = load_bytes(text + k);
        blanks |= top_bits((vbyte)((bytes == ' ') | (bytes == '\t') | (bytes == '\n'))) << k;
    }
    return ~blanks;
}

static size_t split(const uint8_t *text, size_t from, size_t size, size_t *edges) {
    size_t found = 0;
    uint64_t inside = 0;
    for (size_t at = from; at <= size && found < 2 * JE_SPLIT_TOKENS; at += 64) {
        uint64_t bits;
        if (at + 64 <= size) {
            bits = token_bits(text + at);
        } else {
            uint8_t padded[64];
            memset(padded, ' ', 64);
            memcpy(padded, text + at, size - at);
            bits = token_bits(padded);
        }
        uint64_t changes = bits ^ (bits << 1 | inside);
        inside = bits >> 63;
        size_t *edge = edges + found;
        found += __builtin_popcountll(changes);
        /* Eight at a time, spare ones included: a branch per edge would often be mispredicted. */
        for (; changes; edge += 8)
            for (int k = 0; k < 8; k++, changes &= changes - 1)
                edge[k] = at + __builtin_ctzll(changes | 1ull << 63);
    }
    return found / 2;
}

/* Folds WIDTH bytes of ASCII, one for one. Reads a byte on either side of them. */
JE_INLINE vbyte fold_ascii(const uint8_t *text, uint64_t *hard) {
    vbyte before = load_bytes(text - 1), bytes = load_bytes(text), after = load_bytes(text + 1);
    vbyte apostrophes = (vbyte)(bytes == '\'') & are_letters(before) & are_letters(after);
    vbyte links = (vbyte)((bytes == '-') | (bytes == '_'));
    *hard = top_bits(bytes);
    return lower_or_blank(bytes, apostrophes,
                          links & are_alphanumeric(before) & are_alphanumeric(after));
}

/* Whether a character of `class` continues the word whose last character is of class `previous`.
 * The comparisons rely on the order of the classes in text.h. */
JE_INLINE bool may_follow(uint32_t previous, uint32_t class) {
    if (class >= JE_NUMBER) return previous != JE_APOSTROPHE || class == JE_LETTER;
    if (class == JE_APOSTROPHE) return previous >= JE_MARK;
    return class == JE_JOINER && previous >= JE_JOINER;
}

/* An apostrophe or joiner, which is kept only if the word goes on after it. */
JE_INLINE bool is_connector(uint32_t class) { return class == JE_APOSTROPHE || class == JE_JOINER; }

/* Folds the run from `*at` up to the next blank. Returns NULL if it must be deferred. */
JE_INLINE uint8_t *fold_run(const uint8_t *text, size_t *at, size_t size, uint8_t *out,
                            je_folding *folding) {
    const uint32_t *characters = folding->characters;
    uint8_t *word_end = out; /* where to go back to if the word ends in a connector */
    uint32_t previous = JE_SEPARATOR;
    size_t next = *at;
    while (next < size && !is_blank(text[next])) {
        uint32_t entry = read_entry(characters, text, &next, size);
        if (!entry || entry & JE_CONTEXTUAL) {
            folding->met_unknown |= !entry;
            if (!folding->normalised) return NULL;
        }
        uint32_t class = entry >> 24 & 7;
        if (!may_follow(previous, class)) {
            if (is_connector(previous)) out = word_end, *out++ = '\t';
            if (class < JE_NUMBER) {
                uint32_t code = entry & JE_CODE_MASK;
                bool spaced = code == ' ';
                if (code == '-' && previous >= JE_NUMBER && next < size) {
                    size_t ahead = next;
                    spaced = (read_entry(characters, text, &ahead, size) >> 24 & 7) >= JE_NUMBER;
                }
                *out++ = spaced ? ' ' : '\t';
                previous = JE_SEPARATOR;
                continue;
            }
        }
        out = encode(entry & JE_CODE_MASK, out);
        if (class >= JE_NUMBER) word_end = out;
        previous = class;
    }
    *at = next;
    if (is_connector(previous)) out = word_end, *out++ = '\t';
    return out;
}

static void fold(const uint8_t *text, size_t size, je_folding *folding) {
    fold_text(text, size, folding, fold_ascii, fold_run);
}

/* Copies up to the next `stop`, and steps past it. */
JE_INLINE uint8_t *copy_until(int stop, const uint8_t **from, const uint8_t *end, uint8_t *out) {
    const uint8_t *found = memchr(*from, stop, (size_t)(end - *from));
    size_t length = (size_t)((found ? found : end) - *from);
    memcpy(out, *from, length);
    *from = found ? found + 1 : end;
    return out + length;
}

static size_t splice(const uint8_t *text, size_t size, const uint8_t *lines, size_t lines_size,
                     uint8_t *out) {
    const uint8_t *text_end = text + size, *lines_end = lines + lines_size;
    uint8_t *next = out;
    while (text < text_end) {
        next = copy_until(JE_DEFERRED, &text, text_end, next);
        next = copy_until('\n', &lines, lines_end, next);
    }
    return (size_t)(next - out);
}

const je_text_kernels JE_TABLE(je_text) = {split, fold, splice};
