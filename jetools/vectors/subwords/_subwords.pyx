# distutils: sources = csrc/vectors/spellings.c csrc/vectors/subwords.c
"""The loops over spellings and n-grams, without the GIL. csrc/vectors/subwords.h describes them."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from "vectors/subwords.h" nogil:
    enum:
        JE_MOST_LETTERS, JE_MOST_KEYS, JE_COLUMNS, JE_MOST_RELATIVES, JE_MOST_PARTS
    ctypedef enum je_key_kind:
        JE_NGRAMS, JE_PREFIXES, JE_STEMS, JE_DELETIONS
    ctypedef struct je_word:
        pass
    ctypedef struct je_spellings:
        const uint32_t *letters
        const int64_t *starts
    ctypedef struct je_postings:
        const uint32_t *keys
        const uint32_t *words
        const int64_t *starts
        const int64_t *directory
        size_t count
        int shift
    ctypedef struct je_gram:
        const je_postings *ngrams
        const float *squares
        const float *diagonal
        size_t words
    ctypedef struct je_ngram_vectors:
        const je_postings *ngrams
        const float *squares
        const float *rows
        const float *sums
        const int32_t *places
        size_t dim
    je_word je_word_at(const je_spellings *, size_t)
    size_t je_keys_of(je_key_kind, je_word, uint32_t *)
    void je_gram_multiply(const je_gram *, const float *, float *)
    void je_gram_solve(const je_gram *, const float *, int, float *, float *, float *)
    void je_add_rows(
        float *, const int64_t *, const float *, const int64_t *, const float *, size_t, size_t
    )
    void je_find_relatives(
        const je_spellings *, const je_postings *, const float *, size_t, size_t,
        uint32_t *, uint32_t *, float *,
    )
    void je_add_ngrams(const je_ngram_vectors *, je_word, float *)
    int64_t je_correct(const je_spellings *, const je_postings *, const double *, je_word)
    void je_find_parts(const je_spellings *, const je_postings *, je_word, int64_t *)

MOST_LETTERS, COLUMNS = JE_MOST_LETTERS, JE_COLUMNS
MOST_RELATIVES, MOST_PARTS = JE_MOST_RELATIVES, JE_MOST_PARTS
NGRAMS, PREFIXES, STEMS, DELETIONS = JE_NGRAMS, JE_PREFIXES, JE_STEMS, JE_DELETIONS


cdef je_spellings as_spellings(spellings):
    cdef const uint32_t[::1] letters = spellings.letters
    cdef const int64_t[::1] starts = spellings.starts
    return je_spellings(&letters[0], &starts[0])


cdef je_postings as_postings(index):
    cdef const uint32_t[::1] keys = index.keys, words = index.words
    cdef const int64_t[::1] starts = index.starts, directory = index.directory
    return je_postings(&keys[0], &words[0], &starts[0], &directory[0], keys.shape[0], index.shift)


def list_keys(spellings, int kind, const int64_t[::1] words, uint64_t[::1] entries):
    """Write key << 32 | word for each key of these words. Returns the number written."""
    cdef je_spellings packed = as_spellings(spellings)
    cdef uint32_t keys[JE_MOST_KEYS]
    cdef size_t k, written = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            for k in range(je_keys_of(<je_key_kind>kind, je_word_at(&packed, words[i]), keys)):
                entries[written] = <uint64_t>keys[k] << 32 | <uint64_t>words[i]
                written += 1
    return written


def sum_by_word(index, const float[::1] values, float[::1] sums):
    """Add each key's value to the sum of each of its words."""
    cdef je_postings postings = as_postings(index)
    cdef size_t key
    cdef int64_t entry
    with nogil:
        for key in range(postings.count):
            for entry in range(postings.starts[key], postings.starts[key + 1]):
                sums[postings.words[entry]] += values[key]


def sum_by_key(
    index,
    const int32_t[::1] places,
    const float[::1] weights,
    const float[:, ::1] rows,
    float[:, ::1] sums,
):
    """Add the rows of each key's words, times its weight, to its place in `sums`, unless -1."""
    cdef je_postings postings = as_postings(index)
    cdef size_t key
    cdef int64_t entry, place, word
    with nogil:
        for key in range(postings.count):
            place = places[key]
            if place >= 0:
                for entry in range(postings.starts[key], postings.starts[key + 1]):
                    word = postings.words[entry]
                    je_add_rows(
                        &sums[0, 0], &place, &rows[0, 0], &word, &weights[key], 1, rows.shape[1]
                    )


def multiply(
    ngrams,
    const float[::1] squares,
    const float[::1] diagonal,
    const float[:, ::1] columns,
    float[:, ::1] product,
):
    cdef je_postings postings = as_postings(ngrams)
    cdef je_gram gram = je_gram(&postings, &squares[0], &diagonal[0], diagonal.shape[0])
    with nogil:
        je_gram_multiply(&gram, &columns[0, 0], &product[0, 0])


def solve(
    ngrams,
    const float[::1] squares,
    const float[::1] diagonal,
    const float[::1] inverses,
    int steps,
    float[:, ::1] residual,
    float[:, ::1] solution,
    float[:, :, ::1] work,
):
    cdef je_postings postings = as_postings(ngrams)
    cdef je_gram gram = je_gram(&postings, &squares[0], &diagonal[0], diagonal.shape[0])
    with nogil:
        je_gram_solve(&gram, &inverses[0], steps, &residual[0, 0], &solution[0, 0], &work[0, 0, 0])


def add_rows(
    float[:, ::1] out,
    const int64_t[::1] targets,
    const float[:, ::1] rows,
    const int64_t[::1] sources,
    const float[::1] weights,
):
    with nogil:
        je_add_rows(
            &out[0, 0], &targets[0], &rows[0, 0], &sources[0], &weights[0],
            weights.shape[0], rows.shape[1],
        )


def find_relatives(
    spellings,
    stems,
    const float[:, ::1] units,
    const int64_t[::1] words,
    uint32_t[:, ::1] relatives,
    uint32_t[:, ::1] rules,
    float[:, ::1] weights,
):
    cdef je_spellings packed = as_spellings(spellings)
    cdef je_postings postings = as_postings(stems)
    cdef Py_ssize_t i, word
    with nogil:
        for i in range(words.shape[0]):
            word = words[i]
            je_find_relatives(
                &packed, &postings, &units[0, 0], units.shape[1], word,
                &relatives[word, 0], &rules[word, 0], &weights[word, 0],
            )


def add_ngrams(
    ngrams,
    const float[::1] squares,
    const float[:, ::1] rows,
    const float[:, ::1] sums,
    const int32_t[::1] places,
    queries,
    float[:, ::1] out,
):
    cdef je_spellings packed = as_spellings(queries)
    cdef je_postings postings = as_postings(ngrams)
    cdef je_ngram_vectors vectors = je_ngram_vectors(
        &postings, &squares[0], &rows[0, 0], &sums[0, 0], &places[0], rows.shape[1]
    )
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            je_add_ngrams(&vectors, je_word_at(&packed, i), &out[i, 0])


def correct(spellings, deletions, const double[::1] counts, queries, int64_t[::1] out):
    cdef je_spellings known = as_spellings(spellings), asked = as_spellings(queries)
    cdef je_postings postings = as_postings(deletions)
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            out[i] = je_correct(&known, &postings, &counts[0], je_word_at(&asked, i))


def find_parts(spellings, deletions, queries, int64_t[:, ::1] out):
    cdef je_spellings known = as_spellings(spellings), asked = as_spellings(queries)
    cdef je_postings postings = as_postings(deletions)
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            je_find_parts(&known, &postings, je_word_at(&asked, i), &out[i, 0])
