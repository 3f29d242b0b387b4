/* Folds text for the `unicode` tokenizer: the word boundaries of UAX #29, with the additions that
 * docs/formats.md states. Runs are deferred as text.h describes. */
#ifndef JE_UNICODE_H
#define JE_UNICODE_H

#include "text/text.h"

/* An entry of the character table is 0 until it is known, then class << 24 | flags | lower-case
 * code point, perhaps with JE_CONTEXTUAL. Keep in step with jetools/corpus/tokens/unicode.py. */
enum {
    JE_WB_END, /* of the run */
    JE_WB_OTHER,
    JE_WB_SPACE,
    JE_WB_EXTEND,
    JE_WB_ZWJ,
    JE_WB_LETTER,
    JE_WB_HEBREW,
    JE_WB_NUMERIC,
    JE_WB_KATAKANA,
    JE_WB_UNSPACED, /* Han, Thai and the like, whose words ICU has put spaces between */
    JE_WB_CONNECTOR,
    JE_WB_REGIONAL,
    JE_WB_MID_LETTER,
    JE_WB_MID_NUMBER,
    JE_WB_MID_BOTH,
    JE_WB_SINGLE_QUOTE,
    JE_WB_DOUBLE_QUOTE,
    JE_WB_CLASSES
};
#define JE_WORDLIKE (1u << 21) /* a letter, number or emoji: a token needs one */
#define JE_PICTOGRAPH (1u << 22)
#define JE_COMBINING (1u << 23) /* two in a row may be out of their normal order */

typedef struct {
    void (*fold)(const uint8_t *text, size_t size, je_folding *folding);
} je_unicode_kernels;

JE_DECLARE_KERNELS(je_unicode_kernels, je_unicode)

#endif
