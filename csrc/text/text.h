/* Finds the tokens of UTF-8 text, and folds it for the `words` tokenizer.
 *
 * To fold is to lower-case the words and turn all else into blanks: a tab for punctuation, which
 * ends a phrase, and otherwise a space. A run is the text between two blanks.
 * A run that the character table cannot fold is deferred: Python normalises it, and the
 * result is spliced back in. */
#ifndef JE_TEXT_H
#define JE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* `split` stops soon after this many tokens, so that a caller's scratch stays in the L1 cache. */
#define JE_SPLIT_TOKENS 256
/* It finishes its last 64 bytes, which adds up to 32 tokens, and may write 8 spare edges. */
#define JE_SPLIT_ROOM (JE_SPLIT_TOKENS + 40)

/* An entry of the character table is 0 until it is known, then class << 24 | lower-case code point.
 * A separator that is a space has the code ' ', and one that may link two words has '-'.
 * Keep in step with jetools/corpus/tokens/words.py. */
#define JE_CODE_MASK 0x1FFFFFu
enum { JE_SEPARATOR = 1, JE_APOSTROPHE, JE_JOINER, JE_NUMBER, JE_MARK, JE_LETTER };
/* Set where normalising or lower-casing the character depends on its neighbours. */
#define JE_CONTEXTUAL (1u << 31)
/* Stands in folded text for a deferred run. UTF-8 never uses this byte. */
#define JE_DEFERRED 0xFF

typedef struct {
    const uint32_t *characters; /* one per code point; other threads may be filling them in */
    bool normalised;            /* the text is NFC and lower-case already, so defer nothing */
    uint8_t *out;               /* room for 2 * size + 64 bytes */
    uint8_t *deferred;          /* room for size + 1 bytes */
    size_t out_size, deferred_size;
    bool met_unknown;
} je_folding;

typedef struct {
    /* Writes the start and end of the next tokens after `from`, split at space, tab and LF, to
     * `edges` (2 * JE_SPLIT_ROOM). Returns how many; 0 only at the end of the text. */
    size_t (*split)(const uint8_t *text, size_t from, size_t size, size_t *edges);
    /* Rewrites text as its lower-case words among blanks, keeping each LF. A run between blanks
     * that has an unknown or contextual character goes to `deferred` instead, one to a line. */
    void (*fold)(const uint8_t *text, size_t size, je_folding *folding);
    /* Replaces each JE_DEFERRED by the next line of `lines`. Returns the size written. */
    size_t (*splice)(const uint8_t *text, size_t size, const uint8_t *lines, size_t lines_size,
                     uint8_t *out);
} je_text_kernels;

JE_DECLARE_KERNELS(je_text_kernels, je_text)

#endif
