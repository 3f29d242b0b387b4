# distutils: sources = csrc/text/ngrams.c
"""The two passes of ngrams.h, without the GIL."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef extern from "text/ngrams.h" nogil:
    ctypedef struct je_ngram_filter:
        uint32_t edge_words, words
        size_t longest
        uint8_t *counters
        size_t size
        uint8_t full
    void je_ngrams_sketch(const je_ngram_filter *, const uint32_t *, size_t)
    size_t je_ngrams_list(const je_ngram_filter *, const uint32_t *, size_t, uint32_t *, int64_t *)


cdef class NgramFilter:
    """It holds `counters` to keep their memory alive."""

    cdef je_ngram_filter filter
    cdef object counters

    def __init__(self, uint32_t edge_words, uint32_t words, size_t longest, uint8_t[::1] counters,
                 uint8_t full):
        self.counters = counters
        self.filter = je_ngram_filter(
            edge_words, words, longest, &counters[0], counters.shape[0], full
        )

    def sketch(self, const uint32_t[::1] ids):
        with nogil:
            je_ngrams_sketch(&self.filter, &ids[0], ids.shape[0])

    def frequent(self, const uint32_t[::1] ids, uint32_t[::1] out, int64_t[::1] ends):
        cdef size_t listed
        with nogil:
            listed = je_ngrams_list(&self.filter, &ids[0], ids.shape[0], &out[0], &ends[0])
        return listed
