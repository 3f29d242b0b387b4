/* Finding a word's senses from a sample of its uses, and telling which one a use has
   (docs/senses.md). */
#ifndef JE_SENSES_H
#define JE_SENSES_H

#include <stddef.h>
#include <stdint.h>

#include "dispatch.h"

/* A use is a window of the ids of JE_REACH words on each side, in which -1 is no word. */
#define JE_REACH 10
#define JE_MOST_SENSES 6
#define JE_MOST_GROUPS 16

/* A context is the sum of its words' `rows`, each times its entry of `weights`. Rows are bytes, as the
   time goes to fetching them. Each starts on a cache line, and has `stride` values in `bytes` bytes. */
typedef struct {
    const int8_t *rows;
    const float *weights;
    size_t stride, bytes;
} je_context_space;

/* jetools/senses/induction.py explains each of these. */
typedef struct {
    size_t most_uses, fewest_uses, uses_per_document, uses_per_group, fewest_in_sense;
    float smallest_share, doubt, second_sense, further_sense;
} je_sense_rule;

/* `senses` is 0 if the uses were too few. `likeness` is that of the word's two least alike parts, and
   `focus` the mean product of two contexts of one sense. Only a word with several senses gets the
   other fields. `means` has room for JE_MOST_SENSES padded rows. */
typedef struct {
    int64_t *senses;
    float *likeness, *focus, *sharpness, *priors, *means;
} je_verdict;

/* Word w has the senses from starts[w] to starts[w + 1]. A sense has a padded row of `means`, half of
   that row's squared length in `offsets`, and the logarithm of its prior in `logs`. */
typedef struct {
    const int64_t *starts;
    const float *means, *offsets, *sharpness, *logs;
} je_stored_senses;

/* The floats of working space that `judge` needs. It must start on a cache line. */
static inline size_t je_judging_floats(size_t most_uses, size_t stride) {
    return (3 * stride + 1) * (most_uses + 8) + 2 * JE_MOST_GROUPS * stride;
}

typedef struct {
    /* Judges one word by `count` uses. Those of one document are adjacent. It reorders both arrays. */
    void (*judge)(const je_context_space *, const je_sense_rule *, const int32_t **windows,
                  int64_t *documents, size_t count, float *work, je_verdict);
    /* For each of `count` uses, the row of its likeliest sense and that sense's probability. `work`
       has room for one padded row. */
    void (*tag)(const je_context_space *, const je_stored_senses *, const uint32_t *words,
                const int32_t *windows, size_t count, float *work, int64_t *rows, float *confidences);
} je_sense_kernels;

JE_DECLARE_KERNELS(je_sense_kernels, je_senses)

#endif
