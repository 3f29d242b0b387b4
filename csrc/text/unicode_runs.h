/* Reads a run one character at a time, and finds the tokens that go beyond UAX #29. */
#ifndef JE_UNICODE_RUNS_H
#define JE_UNICODE_RUNS_H

#include "text/folding.h"
#include "text/unicode.h"

/* Limits from RFC 5321. They also keep the search for addresses linear. */
#define LOCAL_PART_BYTES 64
#define DOMAIN_BYTES 255

typedef struct {
    const uint8_t *text;
    size_t size;
    const uint32_t *characters;
    uint32_t seen; /* the entries read so far, ORed */
    bool met_unknown;
} reader;

JE_INLINE uint32_t class_of(uint32_t entry) { return entry >> 24 & 31; }
JE_INLINE uint32_t code_of(uint32_t entry) { return entry & JE_CODE_MASK; }

/* Steps over a character and returns its entry, or 0 at the end of the run. */
JE_INLINE uint32_t take(reader *run, size_t *at) {
    if (*at >= run->size || is_blank(run->text[*at])) return 0;
    uint32_t entry = read_entry(run->characters, run->text, at, run->size);
    run->seen |= entry;
    run->met_unknown |= !entry;
    return entry;
}

JE_INLINE uint32_t peek(reader *run, size_t at) { return take(run, &at); }

/* Writes the characters from `at` to `end` in lower case. */
static uint8_t *copy_lower(reader *run, size_t at, size_t end, uint8_t *out) {
    while (at < end) out = encode(code_of(take(run, &at)), out);
    return out;
}

JE_INLINE bool is_ascii_letter(uint32_t code) { return code - 'a' < 26; }
JE_INLINE bool is_ascii_alphanumeric(uint32_t code) { return code - 'a' < 26 || code - '0' < 10; }
JE_INLINE bool is_among(uint32_t code, const char *set) {
    return code && code < 0x80 && strchr(set, (int)code);
}

/* A letter or digit of a script that has spaces. */
JE_INLINE bool is_alphanumeric(uint32_t entry) {
    return class_of(entry) >= JE_WB_LETTER && class_of(entry) <= JE_WB_NUMERIC;
}

/* Steps over `expected` if it is next. */
static bool take_text(reader *run, size_t *at, const char *expected) {
    size_t next = *at;
    for (; *expected; expected++)
        if (code_of(take(run, &next)) != (uint32_t)*expected) return false;
    *at = next;
    return true;
}

/* The end of the URL that starts at `at`, or 0. Punctuation at its end, and a closing bracket that
 * it did not open, belong to the sentence. */
static size_t url_end(reader *run, size_t at) {
    if (!take_text(run, &at, "www.")) {
        if (!is_ascii_letter(code_of(peek(run, at)))) return 0;
        while (is_ascii_alphanumeric(code_of(peek(run, at)))) take(run, &at);
        if (!take_text(run, &at, "://")) return 0;
    }
    if (!is_alphanumeric(peek(run, at)) && code_of(peek(run, at)) != '/') return 0;
    size_t end = 0, open = 0;
    for (uint32_t entry; (entry = take(run, &at));) {
        uint32_t code = code_of(entry);
        if (code >= 0x7F ? !is_alphanumeric(entry) && class_of(entry) != JE_WB_EXTEND
                         : is_among(code, " <>\"`|\\{}"))
            break;
        if (is_among(code, ")]") && !open--) break;
        open += is_among(code, "([");
        if (!is_among(code, ".,;:!?'*([")) end = at;
    }
    return end;
}

/* The end of the e-mail address that starts at `at`, or 0. */
static size_t address_end(reader *run, size_t at) {
    uint32_t entry;
    for (size_t length = 0; code_of(entry = take(run, &at)) != '@'; length++)
        if (length == LOCAL_PART_BYTES ||
            !(is_alphanumeric(entry) || (length && is_among(code_of(entry), "._+-"))))
            return 0;
    size_t end = 0, label = 0;
    bool dotted = false;
    for (size_t length = 0; length < DOMAIN_BYTES; length++) {
        entry = take(run, &at);
        if (is_alphanumeric(entry)) {
            label++;
            if (dotted) end = at;
        } else if (label && code_of(entry) == '.') {
            dotted = true, label = 0;
        } else if (!label || code_of(entry) != '-') {
            break;
        }
    }
    return end;
}

/* Whether a letter comes next, perhaps after digits: #100days is a hashtag, but #1 is a number. */
static bool is_name(reader *run, size_t at) {
    uint32_t class;
    while ((class = class_of(take(run, &at))) == JE_WB_NUMERIC) {}
    return class >= JE_WB_LETTER && class <= JE_WB_UNSPACED;
}

/* The end of a name such as c++ or f# that starts at `at`, or 0. */
static size_t language_end(reader *run, size_t at) {
    if (!is_ascii_letter(code_of(take(run, &at)))) return 0;
    if (!take_text(run, &at, "++") && !take_text(run, &at, "#")) return 0;
    return class_of(peek(run, at)) == JE_WB_LETTER ? 0 : at;
}

/* Whether `word`, an apostrophe and the character `code` are a French or Italian elision. */
static bool is_elision(const uint8_t *word, size_t length, uint32_t code) {
    static const char elided[][8] = {
        "c", "d", "j", "l", "m", "n", "s", "t", "v", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu",
        "un", "gl", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest", "anch", "com",
        "cos", "dov", "senz", "tutt"};
    bool accented = (code >= 0xE0 && code <= 0xFC && code != 0xE7 && code != 0xF1) || code == 0x153;
    if (length >= sizeof *elided || !(accented || is_among(code, "aeiouyh"))) return false;
    for (size_t k = 0; k < sizeof elided / sizeof *elided; k++)
        if (!elided[k][length] && !memcmp(elided[k], word, length)) return true;
    return false;
}

#endif
