/* Finds listed phrases among tokens: from the left, taking the longest at each place.
 *
 * The table holds each phrase, and each run of words that starts one, joined by underscores.
 * Only spaces may stand between the words of a phrase: a tab or an LF ends it. */
#ifndef JE_PHRASES_H
#define JE_PHRASES_H

#include "text/word_table.h"

/* Keep these in step with jetools/corpus/tokens/phrase_list.py. */
#define JE_PHRASE_BYTES 255
/* The bits of a value in the table. A phrase that is LISTED but not JOINED stays as its words. */
enum { JE_PREFIX = 1, JE_LISTED = 2, JE_JOINED = 4 };

/* Writes each joined phrase over its words in `out`, a copy of the text. */
void je_phrases_join(const je_word_table *table, const je_text_kernels *kernels,
                     const uint8_t *text, size_t size, uint8_t *out);

/* Writes the listed phrases alone to `out` (room for size + 1). Returns the bytes written. */
size_t je_phrases_list(const je_word_table *table, const je_text_kernels *kernels,
                       const uint8_t *text, size_t size, uint8_t *out);

/* Where a phrase starts that more text could complete or lengthen; `size` if there is none. */
size_t je_phrases_unfinished(const je_word_table *table, const je_text_kernels *kernels,
                             const uint8_t *text, size_t size);

#endif
