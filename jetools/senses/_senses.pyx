# distutils: sources = csrc/senses/kernels.c
"""Loops over the uses of words, without the GIL. csrc/senses/senses.h describes the kernels."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t

cdef extern from "random.h" nogil:
    uint64_t je_mix(uint64_t)
    uint64_t je_random_stream(uint64_t, uint64_t)

cdef extern from "senses/senses.h" nogil:
    enum:
        JE_REACH, JE_MOST_SENSES
    ctypedef struct je_context_space:
        const int8_t *rows
        const float *weights
        size_t stride, bytes
    ctypedef struct je_sense_rule:
        size_t most_uses, fewest_uses, uses_per_document, uses_per_group, fewest_in_sense
        float smallest_share, doubt, second_sense, further_sense
    ctypedef struct je_verdict:
        int64_t *senses
        float *likeness
        float *focus
        float *sharpness
        float *priors
        float *means
    ctypedef struct je_stored_senses:
        const int64_t *starts
        const float *means
        const float *offsets
        const float *sharpness
        const float *logs
    ctypedef struct je_sense_kernels:
        void (*judge)(const je_context_space *, const je_sense_rule *, const int32_t **, int64_t *,
                      size_t, float *, je_verdict) noexcept nogil
        void (*tag)(const je_context_space *, const je_stored_senses *, const uint32_t *,
                    const int32_t *, size_t, float *, int64_t *, float *) noexcept nogil
    const je_sense_kernels *je_senses_for(int build)
    size_t je_judging_floats(size_t, size_t)

WINDOW, MOST_SENSES = 2 * JE_REACH, JE_MOST_SENSES


cdef je_context_space as_space(space):
    cdef const int8_t[:, ::1] rows = space.rows
    cdef const float[::1] weights = space.weights
    return je_context_space(&rows[0, 0], &weights[0], space.stride, rows.shape[1])


def judging_floats(size_t most_uses, size_t stride):
    return je_judging_floats(most_uses, stride)


def find_uses(spans, const float[::1] chances, uint64_t seed, const int64_t[:] keys, position,
              int64_t[:, ::1] found, uint32_t[::1] words, int32_t[:, ::1] windows):
    """Draws each token with its word's chance, from `position` on, until the outputs are full.

    `found` gets a row of the uses' numbers among all tokens, and a row of their documents. A draw
    depends only on the `seed`, the document's entry of `keys` and the place in the document. Returns
    the number of uses and the next position, which is (document, place, token).
    """
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[:] starts = spans.starts, ends = spans.ends
    cdef int64_t document, place, token, length, other, column, size = 0
    cdef const uint32_t *own
    cdef uint64_t stream
    cdef uint32_t word
    document, place, token = position
    with nogil:
        while document < starts.shape[0] and size < words.shape[0]:
            own, length = &ids[starts[document]], ends[document] - starts[document]
            stream = je_random_stream(seed, keys[document])
            while place < length and size < words.shape[0]:
                word = own[place]
                if (je_mix(stream + place) >> 40) < chances[word] * 16777216:
                    found[0, size], found[1, size], words[size] = token, document, word
                    for column in range(2 * JE_REACH):
                        other = place + column - JE_REACH + (column >= JE_REACH)
                        windows[size, column] = (
                            <int32_t>own[other] if 0 <= other < length and own[other] != word
                            else -1)
                    size += 1
                place, token = place + 1, token + 1
            if place == length:
                document, place = document + 1, 0
    return size, (document, place, token)


def judge(int build, space, je_sense_rule rule, size_t[::1] addresses, int64_t[::1] documents,
          const int64_t[::1] bounds, float[::1] work, verdicts):
    """Word n has the uses from bounds[n] to bounds[n + 1], whose windows are at `addresses`."""
    cdef je_context_space rows = as_space(space)
    cdef int64_t[::1] senses = verdicts.senses
    cdef float[::1] likeness = verdicts.likeness, focus = verdicts.focus
    cdef float[::1] sharpness = verdicts.sharpness
    cdef float[:, ::1] priors = verdicts.priors
    cdef float[:, :, ::1] means = verdicts.means
    cdef Py_ssize_t n
    with nogil:
        for n in range(senses.shape[0]):
            je_senses_for(build).judge(
                &rows, &rule, <const int32_t **>&addresses[bounds[n]], &documents[bounds[n]],
                bounds[n + 1] - bounds[n], &work[0],
                je_verdict(&senses[n], &likeness[n], &focus[n], &sharpness[n], &priors[n, 0],
                           &means[n, 0, 0]))


def tag(int build, tagger, const uint32_t[::1] words, const int32_t[:, ::1] windows, float[::1] work,
        int64_t[::1] rows, float[::1] confidences):
    cdef je_context_space space = as_space(tagger.space)
    cdef const int64_t[::1] starts = tagger.inventory.starts
    cdef const float[:, ::1] means = tagger.means
    cdef const float[::1] offsets = tagger.offsets, logs = tagger.logs
    cdef const float[::1] sharpness = tagger.inventory.sharpness
    cdef je_stored_senses stored = je_stored_senses(
        &starts[0], &means[0, 0], &offsets[0], &sharpness[0], &logs[0])
    with nogil:
        je_senses_for(build).tag(&space, &stored, &words[0], &windows[0, 0], words.shape[0],
                                 &work[0], &rows[0], &confidences[0])
