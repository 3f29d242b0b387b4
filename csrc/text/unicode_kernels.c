/* The comments name the rules of UAX #29, Unicode Text Segmentation. */
#include "text/unicode_runs.h"

#define BIT(class) (1u << JE_WB_##class)
#define LETTERS (BIT(LETTER) | BIT(HEBREW))
#define WORD_PARTS (LETTERS | BIT(NUMERIC) | BIT(CONNECTOR))
#define MARKS (BIT(EXTEND) | BIT(ZWJ))
#define BETWEEN_LETTERS (BIT(MID_LETTER) | BIT(MID_BOTH) | BIT(SINGLE_QUOTE))
#define BETWEEN_DIGITS (BIT(MID_NUMBER) | BIT(MID_BOTH) | BIT(SINGLE_QUOTE))

/* For each class, those that follow it with no boundary: WB5, WB8 to WB10, and WB13 to WB13b. */
static const uint32_t follows[JE_WB_CLASSES] = {
    [JE_WB_LETTER] = WORD_PARTS,
    [JE_WB_HEBREW] = WORD_PARTS,
    [JE_WB_NUMERIC] = WORD_PARTS,
    [JE_WB_KATAKANA] = BIT(KATAKANA) | BIT(UNSPACED) | BIT(CONNECTOR),
    [JE_WB_UNSPACED] = BIT(KATAKANA) | BIT(UNSPACED),
    [JE_WB_CONNECTOR] = WORD_PARTS | BIT(KATAKANA),
};

/* The classes that must come next for punctuation to stay inside a word: WB6, WB7, WB7b, WB7c,
 * WB11 and WB12. */
JE_INLINE uint32_t needed_after(uint32_t previous, uint32_t punctuation) {
    if (1u << previous & LETTERS && 1u << punctuation & BETWEEN_LETTERS) return LETTERS;
    if (previous == JE_WB_NUMERIC && 1u << punctuation & BETWEEN_DIGITS) return BIT(NUMERIC);
    return previous == JE_WB_HEBREW && punctuation == JE_WB_DOUBLE_QUOTE ? BIT(HEBREW) : 0;
}

JE_INLINE bool is_capital(uint8_t byte) { return byte >= 'A' && byte <= 'Z'; }

/* Whether folding changes the character at `at`, whose entry this is. */
JE_INLINE bool was_changed(const reader *run, size_t at, uint32_t entry) {
    uint32_t code;
    return !decode(run->text + at, run->size - at, &code) || code != code_of(entry);
}

/* Writes the word at `*at`, which ends at the next boundary. `flags` gets its entries, ORed. */
JE_INLINE uint8_t *fold_word(reader *run, size_t *at, uint8_t *out, uint32_t *flags, bool *elided) {
    const uint8_t *word = out;
    size_t next = *at;
    uint32_t entry = take(run, &next), previous = class_of(entry), all = 0;
    for (;;) {
        out = encode(code_of(entry), out);
        all |= entry, *at = next;
        uint32_t last = entry, class = class_of(entry = take(run, &next));
        if (__builtin_expect(follows[previous] >> class & 1, 1)) {
            previous = class;
        } else if (class <= JE_WB_SPACE && !(entry & JE_PICTOGRAPH)) {
            break;
        } else if (1u << class & MARKS) { /* WB4 */
            if (last & entry & JE_COMBINING) run->seen |= JE_CONTEXTUAL;
        } else if (class_of(last) == JE_WB_ZWJ && entry & JE_PICTOGRAPH) { /* WB3c */
            previous = class;
        } else if (previous == JE_WB_REGIONAL && class == JE_WB_REGIONAL) { /* WB15, WB16 */
            previous = JE_WB_OTHER;
        } else {
            uint32_t needed = needed_after(previous, class), after;
            if (!needed) break;
            size_t ahead = next;
            while (1u << class_of(after = take(run, &ahead)) & MARKS) {}
            if (needed >> class_of(after) & 1) {
                /* A capital after a full stop may start a sentence, which Python then judges. */
                if (code_of(entry) == '.' && !is_capital(run->text[*at - 1]) &&
                    was_changed(run, next, after))
                    run->seen |= JE_CONTEXTUAL;
                *elided = class == JE_WB_SINGLE_QUOTE &&
                          is_elision(word, (size_t)(out - word), code_of(after));
                if (*elided) break;
                /* What comes after the punctuation goes on with the word, as after an underscore. */
                previous = JE_WB_CONNECTOR;
            } else if (previous == JE_WB_HEBREW && class == JE_WB_SINGLE_QUOTE) { /* WB7a */
                previous = JE_WB_OTHER;
            } else {
                break;
            }
        }
    }
    *flags = all;
    return out;
}

/* Whether the run may hold a URL, an address, a hashtag or a name such as c++. */
JE_INLINE bool is_special(const uint8_t *text, size_t size) {
    static const uint8_t signs[256] = {['@'] = 1, ['#'] = 1, ['+'] = 1, ['/'] = 1, ['.'] = 2};
    for (size_t at = 0; at < size && !is_blank(text[at]); at++)
        if (signs[text[at]] && (signs[text[at]] == 1 || (at && (text[at - 1] | 0x20) == 'w')))
            return true;
    return false;
}

/* Folds the run from `*at` up to the next blank. */
JE_INLINE uint8_t *fold_tokens(reader *run, size_t *at, uint8_t *out, bool special) {
    bool after_token = false;
    for (;;) {
        size_t next = *at, end;
        uint32_t entry = take(run, &next), code = code_of(entry), flags = 0;
        if (!entry) return out;
        bool is_tag = special && !after_token && (code == '#' || code == '@') && is_name(run, next);
        if (!is_tag && !(entry & JE_WORDLIKE) && !follows[class_of(entry)]) {
            bool is_hyphen = code == '-' || code == 0x2010;
            bool links = is_hyphen && after_token && peek(run, next) & JE_WORDLIKE;
            *out++ = links || class_of(entry) == JE_WB_SPACE ? ' ' : '\t';
            *at = next, after_token = false;
            continue;
        }
        if (after_token) *out++ = ' ';
        after_token = true;
        if (special && !is_tag &&
            ((end = url_end(run, *at)) || (end = address_end(run, *at)) ||
             (end = language_end(run, *at)))) {
            out = copy_lower(run, *at, end, out), *at = end;
            continue;
        }
        uint8_t *start = out;
        bool elided = false;
        if (is_tag) *out++ = (uint8_t)code, *at = next;
        out = fold_word(run, at, out, &flags, &elided);
        if (elided) take(run, at);
        if (!(flags & JE_WORDLIKE)) out = start, *out++ = '\t', after_token = false;
    }
}

/* A shortcut for the commonest run: letters, and perhaps a full stop or comma. NULL for others. */
JE_INLINE uint8_t *fold_letters(const uint8_t *text, size_t *at, size_t size, uint8_t *out,
                                const uint32_t *characters) {
    size_t next = *at;
    while (next < size && !is_blank(text[next])) {
        uint32_t entry = read_entry(characters, text, &next, size), code = code_of(entry);
        if (entry - code == (JE_WB_LETTER << 24 | JE_WORDLIKE)) out = encode(code, out);
        else if (entry & JE_CONTEXTUAL || (code != '.' && code != ',')) return NULL;
        else if (next == size || is_blank(text[next])) *out++ = '\t';
        else return NULL;
    }
    *at = next;
    return out;
}

/* Returns NULL if the run must be deferred. */
static uint8_t *fold_run(const uint8_t *text, size_t *at, size_t size, uint8_t *out,
                         je_folding *folding) {
    uint8_t *after = fold_letters(text, at, size, out, folding->characters);
    if (after) return after;
    reader run = {text, size, folding->characters, 0, false};
    size_t next = *at;
    if (is_special(text + next, size - next)) {
        reader copy = run; /* its address escapes, which would keep `run` out of registers */
        out = fold_tokens(&copy, &next, out, true);
        run = copy;
    } else {
        out = fold_tokens(&run, &next, out, false);
    }
    folding->met_unknown |= run.met_unknown;
    if (run.met_unknown || (run.seen & JE_CONTEXTUAL && !folding->normalised)) return NULL;
    *at = next;
    return out;
}

/* Folds WIDTH bytes of ASCII, one for one, and marks those whose run needs `fold_run`. */
JE_INLINE vbyte fold_ascii(const uint8_t *text, uint64_t *hard) {
    vbyte before = load_bytes(text - 1), bytes = load_bytes(text), after = load_bytes(text + 1);
    vbyte in_letters = are_letters(before) & are_letters(after);
    vbyte in_digits = are_digits(before) & are_digits(after);
    vbyte stops = (vbyte)(bytes == '.'), quotes = (vbyte)(bytes == '\'');
    vbyte colons = (vbyte)(bytes == ':');
    vbyte kept = (in_letters & (stops | quotes)) |
                 (in_digits & (stops | quotes | (vbyte)((bytes == ',') | (bytes == ';'))));
    vbyte signs = (vbyte)((bytes == '@') | (bytes == '#') | (bytes == '_') | (bytes == '+'));
    vbyte urls = (colons & (vbyte)(after == '/')) |
                 (stops & (vbyte)(((before | 0x20) == 'w') & (after > ' ')));
    vbyte elisions = quotes & in_letters & (vbyte)((after != 's') & (after != 't'));
    vbyte sentences = stops & (vbyte)((before - 'a' < 26) & (after - 'A' < 26));
    *hard = top_bits(bytes | signs | urls | elisions | sentences);
    vbyte hyphens = (vbyte)(bytes == '-') & are_alphanumeric(before) & are_alphanumeric(after);
    return lower_or_blank(bytes, kept, hyphens);
}

static void fold(const uint8_t *text, size_t size, je_folding *folding) {
    fold_text(text, size, folding, fold_ascii, fold_run);
}

const je_unicode_kernels JE_TABLE(je_unicode) = {fold};
