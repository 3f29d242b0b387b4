# distutils: sources = csrc/vectors/spellings.c csrc/vectors/subword_kernels.c
"""The loops over spellings and n-grams, without the GIL. csrc/vectors/subwords.h describes them."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from jetools.runtime.simd import active_build

cdef extern from "vectors/subwords.h" nogil:
    enum:
        JE_MOST_LETTERS, JE_MOST_KEYS, JE_MOST_RELATIVES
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
    ctypedef struct je_directions:
        const float *vectors
        const float *inverses
        const float *mean
        size_t dim
    ctypedef struct je_inflections:
        const float *units
        size_t dim
        uint32_t *relatives
        uint32_t *rules
        float *weights
    ctypedef struct je_ngram_vectors:
        je_postings index
        const float *squares
        const float *norms
        const float *sums
        const uint16_t *duals
        const int32_t *places
        size_t dim
    ctypedef struct je_guesser:
        je_ngram_vectors ngrams
        je_directions directions
        je_spellings known
        je_postings deletions
        const double *counts
        const float *mean
        float spread, length
    ctypedef struct je_subword_kernels:
        void (*posterior)(
            const je_directions *, size_t, const uint16_t *, float, float *) noexcept nogil
        void (*find_relatives)(
            const je_inflections *, const je_spellings *, const je_postings *, size_t
        ) noexcept nogil
        void (*mean_offset)(
            const je_inflections *, const int64_t *, size_t, float, float *) noexcept nogil
        void (*borrow)(
            const je_inflections *, size_t, const float *, float, float, float *) noexcept nogil
        void (*turn)(const je_directions *, size_t, float *) noexcept nogil
        void (*add_ngram)(const je_ngram_vectors *, int64_t, float *) noexcept nogil
        void (*guess)(const je_guesser *, je_word, float *) noexcept nogil
    const je_subword_kernels *je_subwords_for(int build)
    je_word je_word_at(const je_spellings *, size_t)
    size_t je_keys_of(je_key_kind, je_word, uint32_t *)

MOST_LETTERS, MOST_RELATIVES = JE_MOST_LETTERS, JE_MOST_RELATIVES
NGRAMS, PREFIXES, STEMS, DELETIONS = JE_NGRAMS, JE_PREFIXES, JE_STEMS, JE_DELETIONS


cdef je_spellings as_spellings(spellings):
    cdef const uint32_t[::1] letters = spellings.letters
    cdef const int64_t[::1] starts = spellings.starts
    return je_spellings(&letters[0], &starts[0])


cdef je_postings as_postings(index):
    cdef const uint32_t[::1] keys = index.keys, words = index.words
    cdef const int64_t[::1] starts = index.starts, directory = index.directory
    return je_postings(&keys[0], &words[0], &starts[0], &directory[0], keys.shape[0], index.shift)


cdef je_directions as_directions(directions):
    cdef const float[:, ::1] vectors = directions.vectors, inverses = directions.inverses
    cdef const float[::1] mean = directions.mean
    return je_directions(&vectors[0, 0], &inverses[0, 0], &mean[0], mean.shape[0])


cdef je_inflections as_inflections(found):
    cdef const float[:, ::1] units = found.units
    cdef uint32_t[:, ::1] relatives = found.relatives, rules = found.rules
    cdef float[:, ::1] weights = found.weights
    return je_inflections(
        &units[0, 0], units.shape[1], &relatives[0, 0], &rules[0, 0], &weights[0, 0])


cdef je_ngram_vectors as_ngram_vectors(vectors):
    cdef const float[::1] squares = vectors.regression.squares
    cdef const float[:, ::1] norms = vectors.regression.norms, sums = vectors.sums
    cdef const uint16_t[:, ::1] duals = vectors.duals
    cdef const int32_t[::1] places = vectors.places
    return je_ngram_vectors(
        as_postings(vectors.regression.ngrams), &squares[0], &norms[0, 0], &sums[0, 0],
        &duals[0, 0], &places[0], duals.shape[1])


cdef je_guesser as_guesser(guesser):
    cdef const double[::1] counts = guesser.counts
    cdef const float[::1] mean = guesser.mean
    return je_guesser(
        as_ngram_vectors(guesser.ngrams), as_directions(guesser.directions),
        as_spellings(guesser.spellings), as_postings(guesser.deletions), &counts[0], &mean[0],
        guesser.spread, guesser.length)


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


def sum_by_word(index, const float[::1] values, float[::1] totals, float[::1] shared):
    """Add each key's value to its words' `totals`, and to `shared` if it has several words."""
    cdef je_postings postings = as_postings(index)
    cdef size_t key
    cdef int64_t entry, first, end
    with nogil:
        for key in range(postings.count):
            first, end = postings.starts[key], postings.starts[key + 1]
            for entry in range(first, end):
                totals[postings.words[entry]] += values[key]
                shared[postings.words[entry]] += values[key] * (end - first > 1)


def posteriors(directions, const uint16_t[:, ::1] duals, const float[::1] noise,
               float[:, ::1] units, words):
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_directions trained = as_directions(directions)
    cdef Py_ssize_t word, first = words.start, end = words.stop
    with nogil:
        for word in range(first, end):
            kernels.posterior(&trained, word, &duals[word, 0], noise[word], &units[word, 0])


def find_relatives(inflections, spellings, stems, const int64_t[::1] words):
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_inflections found = as_inflections(inflections)
    cdef je_spellings packed = as_spellings(spellings)
    cdef je_postings postings = as_postings(stems)
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            kernels.find_relatives(&found, &packed, &postings, words[i])


def mean_offsets(inflections, const int64_t[::1] pairs, const int64_t[::1] starts,
                 float pseudo_count, float[:, ::1] offsets, const int64_t[:] rules):
    """Rule r has the `pairs` from starts[r] to before starts[r + 1]."""
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_inflections found = as_inflections(inflections)
    cdef Py_ssize_t i, rule
    with nogil:
        for i in range(rules.shape[0]):
            rule = rules[i]
            kernels.mean_offset(&found, &pairs[starts[rule]], starts[rule + 1] - starts[rule],
                                pseudo_count, &offsets[rule, 0])


def borrow(inflections, const float[:, ::1] offsets, const float[::1] strengths, float scale,
           const int64_t[::1] words, float[:, ::1] rows):
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_inflections found = as_inflections(inflections)
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            kernels.borrow(&found, words[i], &offsets[0, 0], strengths[i], scale, &rows[i, 0])


def turn(directions, const int64_t[::1] words, float[:, ::1] towards):
    """Turns the vectors of these words in place. It uses up `towards`."""
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_directions trained = as_directions(directions)
    cdef float[:, ::1] vectors = directions.vectors
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            kernels.turn(&trained, words[i], &towards[i, 0])
            memcpy(&vectors[words[i], 0], &towards[i, 0], trained.dim * sizeof(float))


def add_ngrams(vectors, const int64_t[:] ngrams, const int32_t[::1] places, float[:, ::1] sums):
    """Adds the vector of each of `ngrams` to the row of `sums` that `places` has for it."""
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_ngram_vectors packed = as_ngram_vectors(vectors)
    cdef Py_ssize_t i
    with nogil:
        for i in range(ngrams.shape[0]):
            kernels.add_ngram(&packed, ngrams[i], &sums[places[ngrams[i]], 0])


def guess(guesser, queries, float[:, ::1] out):
    cdef const je_subword_kernels *kernels = je_subwords_for(active_build())
    cdef je_guesser packed = as_guesser(guesser)
    cdef je_spellings asked = as_spellings(queries)
    cdef Py_ssize_t i
    with nogil:
        for i in range(out.shape[0]):
            kernels.guess(&packed, je_word_at(&asked, i), &out[i, 0])
