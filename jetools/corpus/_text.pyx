# distutils: sources = csrc/text/kernels.c csrc/text/unicode_kernels.c csrc/text/word_table.c csrc/text/phrases.c
"""Scans text and keeps tables of words, without the GIL. Python allocates all the memory."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

cdef extern from "text/word_table.h" nogil:
    ctypedef struct je_folding:
        const uint32_t *characters
        bint normalised
        uint8_t *out
        uint8_t *deferred
        size_t out_size, deferred_size
        bint met_unknown
    ctypedef struct je_text_kernels:
        void (*fold)(const uint8_t *, size_t, je_folding *) noexcept nogil
        size_t (*splice)(const uint8_t *, size_t, const uint8_t *, size_t, uint8_t *) noexcept nogil
    const je_text_kernels *je_text_for(int build)

    ctypedef struct je_slot:
        pass
    ctypedef struct je_word_table:
        je_slot *slots
        size_t capacity, used, most_used
        uint8_t *arena
        size_t arena_capacity, arena_used
        uint64_t seed
    ctypedef struct je_words:
        uint8_t *bytes
        int64_t *ends
        int64_t *values
        size_t count
    size_t je_table_count(je_word_table *, const je_text_kernels *, const uint8_t *, size_t, size_t,
                          int64_t *)
    size_t je_table_add(je_word_table *, const je_words *, size_t, bint)
    size_t je_table_forget(je_word_table *, const je_words *)
    size_t je_table_encode(const je_word_table *, const je_text_kernels *, const uint8_t *, size_t,
                           int64_t, int64_t, uint32_t *, int64_t *)
    void je_table_rehash(je_word_table *, je_slot *, size_t)
    void je_table_export(const je_word_table *, int64_t, size_t, int64_t *, int64_t *, je_words *)
    bint je_words_sort(const je_words *, je_words *)

cdef extern from "text/unicode.h" nogil:
    ctypedef struct je_unicode_kernels:
        void (*fold)(const uint8_t *, size_t, je_folding *) noexcept nogil
    const je_unicode_kernels *je_unicode_for(int build)

cdef extern from "text/phrases.h" nogil:
    void je_phrases_join(const je_word_table *, const je_text_kernels *, const uint8_t *, size_t,
                         uint8_t *)
    size_t je_phrases_list(const je_word_table *, const je_text_kernels *, const uint8_t *, size_t,
                           uint8_t *)
    size_t je_phrases_unfinished(const je_word_table *, const je_text_kernels *, const uint8_t *,
                                 size_t)


def fold(int build, bint is_unicode, const uint8_t[::1] text, const uint32_t[::1] characters,
         bint normalised, uint8_t[::1] out, uint8_t[::1] deferred):
    cdef je_folding folding = je_folding(
        &characters[0], normalised, &out[0], &deferred[0], 0, 0, False
    )
    with nogil:
        if is_unicode:
            je_unicode_for(build).fold(&text[0], text.shape[0], &folding)
        else:
            je_text_for(build).fold(&text[0], text.shape[0], &folding)
    return folding.out_size, folding.deferred_size, folding.met_unknown


def splice(int build, const uint8_t[::1] text, const uint8_t[::1] lines, uint8_t[::1] out):
    cdef size_t size
    with nogil:
        size = je_text_for(build).splice(
            &text[0], text.shape[0], &lines[0], lines.shape[0], &out[0]
        )
    return size


cdef inline Py_ssize_t match(const uint8_t *old, const uint8_t *text, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t k = 0
    while old[k] > 32 and k < size and text[k] == old[k]:
        k += 1
    return k if not old[k] or (old[k] == 32 and (k == size or text[k] <= 32)) else 0


def replace(const uint8_t[::1] text, const uint8_t[::1] table, uint8_t[::1] out):
    cdef Py_ssize_t at = 0, size = 0, row, length, count = table.shape[0] // 16
    cdef const uint8_t *new
    cdef uint8_t starts[256]
    for row in range(256):
        starts[row] = False
    for row in range(count):
        starts[table[16 * row]] = True
    with nogil:
        while at < text.shape[0]:
            row = length = 0
            while starts[text[at]] and row < count and not length:
                length = match(&table[16 * row], &text[at], text.shape[0] - at)
                row += 1
            if not length:
                out[size] = text[at]
                at, size = at + 1, size + 1
                continue
            new, at = &table[16 * row - 8], at + length
            while new[0]:
                out[size] = new[0]
                new, size = new + 1, size + 1
    return size


def keep_ids(const uint32_t[::1] ids, const int64_t[::1] ends, uint32_t below, uint32_t highest,
             uint32_t[::1] kept, int64_t[::1] kept_ends):
    cdef Py_ssize_t at = 0, size = 0, document, end
    with nogil:
        for document in range(ends.shape[0] + 1):
            end = ends[document] if document < ends.shape[0] else ids.shape[0]
            while at < end:
                kept[size] = min(ids[at], highest)
                size += ids[at] < below
                at += 1
            if document < ends.shape[0]:
                kept_ends[document] = size
    return size


cdef je_words _words(words) except *:
    """Points into the arrays of a WordCounts, which the caller keeps alive."""
    cdef const uint8_t[::1] data = words.data
    cdef const int64_t[::1] ends = words.ends, counts = words.counts
    return je_words(<uint8_t *>&data[0], <int64_t *>&ends[0], <int64_t *>&counts[0], ends.shape[0])


def sort_words(words, out):
    cdef je_words unsorted = _words(words), ranked = _words(out)
    cdef bint done
    with nogil:
        done = je_words_sort(&unsorted, &ranked)
    if not done:
        raise MemoryError


cdef class Table:
    """The hash table of word_table.h. It holds `slots` and `arena` to keep their memory alive."""

    cdef je_word_table table
    cdef object slots, arena

    def __init__(self, uint64_t seed):
        self.table.seed = seed

    @property
    def used(self):
        return self.table.used

    @property
    def arena_used(self):
        return self.table.arena_used

    def move_slots(self, uint8_t[::1] slots, size_t most_used):
        cdef size_t capacity = slots.shape[0] // sizeof(je_slot)
        with nogil:
            je_table_rehash(&self.table, <je_slot *>&slots[0], capacity)
        self.slots, self.table.most_used = slots, most_used

    def set_arena(self, uint8_t[::1] arena):
        self.arena, self.table.arena, self.table.arena_capacity = arena, &arena[0], arena.shape[0]

    def count(self, int build, const uint8_t[::1] text, size_t start):
        cdef int64_t tokens = 0
        with nogil:
            start = je_table_count(
                &self.table, je_text_for(build), &text[0], start, text.shape[0], &tokens
            )
        return start, tokens

    def add(self, words, size_t start, bint summing):
        cdef je_words added = _words(words)
        with nogil:
            start = je_table_add(&self.table, &added, start, summing)
        return start

    def forget(self, words):
        cdef je_words forgotten = _words(words)
        return je_table_forget(&self.table, &forgotten)

    def encode(self, int build, const uint8_t[::1] text, int64_t unknown, int64_t mark,
               uint32_t[::1] ids, int64_t[::1] ends):
        cdef size_t known
        with nogil:
            known = je_table_encode(
                &self.table, je_text_for(build), &text[0], text.shape[0], unknown, mark,
                &ids[0], &ends[0]
            )
        return known

    def join_phrases(self, int build, const uint8_t[::1] text, uint8_t[::1] out):
        with nogil:
            je_phrases_join(&self.table, je_text_for(build), &text[0], text.shape[0], &out[0])

    def list_phrases(self, int build, const uint8_t[::1] text, uint8_t[::1] out):
        cdef size_t size
        with nogil:
            size = je_phrases_list(&self.table, je_text_for(build), &text[0], text.shape[0], &out[0])
        return size

    def unfinished_phrase(self, int build, const uint8_t[::1] text):
        cdef size_t start
        with nogil:
            start = je_phrases_unfinished(&self.table, je_text_for(build), &text[0], text.shape[0])
        return start

    def export(self, int64_t least, int64_t[::1] word_cursors, int64_t[::1] byte_cursors, out):
        cdef je_words words
        cdef je_words *target = NULL
        if out is not None:
            words = _words(out)
            target = &words
        with nogil:
            je_table_export(&self.table, least, word_cursors.shape[0], &word_cursors[0],
                            &byte_cursors[0], target)
