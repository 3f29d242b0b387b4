/* What the `words` and `unicode` kernels share. */
#ifndef JE_TEXT_FOLDING_H
#define JE_TEXT_FOLDING_H

#include "text/bytes.h"
#include "text/text.h"

JE_INLINE bool is_blank(uint8_t byte) { return byte <= ' '; }
JE_INLINE uint8_t folded_blank(uint8_t byte) { return byte == '\n' || byte == '\t' ? byte : ' '; }

JE_INLINE vbyte are_letters(vbyte bytes) { return (vbyte)((bytes | 0x20) - 'a' < 26); }
JE_INLINE vbyte are_digits(vbyte bytes) { return (vbyte)(bytes - '0' < 10); }
JE_INLINE vbyte are_alphanumeric(vbyte bytes) { return are_letters(bytes) | are_digits(bytes); }

/* Lower-cases letters, and keeps digits and the bytes of `kept`. Those of `spaced` become spaces,
 * and all other punctuation tabs. */
JE_INLINE vbyte lower_or_blank(vbyte bytes, vbyte kept, vbyte spaced) {
    vbyte letters = are_letters(bytes);
    kept |= letters | are_digits(bytes) | (vbyte)(bytes - '\t' < 2);
    spaced |= (vbyte)(bytes <= ' ');
    vbyte blanks = (spaced & ' ') | (~spaced & '\t');
    return ((bytes | (letters & 0x20)) & kept) | (~kept & blanks);
}

/* The table's entry for the character at `*at`, which is stepped over. An ill-formed byte counts
 * as punctuation. */
JE_INLINE uint32_t read_entry(const uint32_t *characters, const uint8_t *text, size_t *at,
                              size_t size) {
    uint32_t code;
    size_t length = decode(text + *at, size - *at, &code);
    *at += length ? length : 1;
    return __atomic_load_n(characters + (length ? code : '!'), __ATOMIC_RELAXED);
}

/* Folds ASCII a vector at a time. At a byte that `fold_ascii` marks as hard it goes back to the
 * start of that run, which `fold_run` takes one character at a time, or declines with NULL. */
JE_INLINE void fold_text(const uint8_t *text, size_t size, je_folding *folding,
                         vbyte (*fold_ascii)(const uint8_t *, uint64_t *),
                         uint8_t *(*fold_run)(const uint8_t *, size_t *, size_t, uint8_t *,
                                              je_folding *)) {
    uint8_t *out = folding->out, *deferred = folding->deferred;
    size_t at = 0;
    while (at < size) {
        if (at > 0 && text[at] < 0x80) {
            for (; at + WIDTH < size; at += WIDTH, out += WIDTH) {
                uint64_t hard;
                vbyte folded = fold_ascii(text + at, &hard);
                memcpy(out, &folded, WIDTH);
                if (hard) {
                    at += __builtin_ctzll(hard), out += __builtin_ctzll(hard);
                    break;
                }
            }
            while (!is_blank(text[at - 1])) at--, out--;
        }
        uint8_t *after = fold_run(text, &at, size, out, folding);
        if (after) {
            out = after;
        } else {
            while (at < size && !is_blank(text[at])) *deferred++ = text[at++];
            *deferred++ = '\n';
            *out++ = JE_DEFERRED;
        }
        if (at < size) *out++ = folded_blank(text[at++]);
    }
    folding->out_size = (size_t)(out - folding->out);
    folding->deferred_size = (size_t)(deferred - folding->deferred);
}

#endif
