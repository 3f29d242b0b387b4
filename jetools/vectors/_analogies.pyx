# distutils: sources = csrc/vectors/analogy.c
"""The scan of candidate answers, without the GIL."""

from libc.stdint cimport int64_t

cdef extern from "vectors/analogy.h" nogil:
    void je_improve_analogy(
        const float *a, const float *b, const float *c, const int64_t *candidates, size_t count,
        const int64_t *excluded, float *best, int64_t *answers,
    )


def improve(
    const float[:, ::1] cosines,
    const int64_t[::1] candidates,
    const int64_t[::1] words,
    const int64_t[:, ::1] questions,
    float[:, ::1] best,
    int64_t[:, ::1] answers,
):
    """Update each question's `best` scores and `answers` with one block of `candidates`.

    `cosines` is [words, candidates]. A question is three indices into `words`.
    """
    cdef Py_ssize_t q, i
    cdef int64_t excluded[3]
    with nogil:
        for q in range(questions.shape[0]):
            for i in range(3):
                excluded[i] = words[questions[q, i]]
            je_improve_analogy(
                &cosines[questions[q, 0], 0],
                &cosines[questions[q, 1], 0],
                &cosines[questions[q, 2], 0],
                &candidates[0],
                candidates.shape[0],
                excluded,
                &best[q, 0],
                &answers[q, 0],
            )
