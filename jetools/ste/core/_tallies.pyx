"""Loops over tokens and words, outside the training kernel."""

from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free


cdef extern from "random.h" nogil:
    uint64_t je_random(uint64_t *state)


cdef extern from "alias.h" nogil:
    ctypedef struct je_alias_cell:
        pass
    void je_fill_aliases(double *heights, uint32_t size, je_alias_cell *cells)


cdef extern from * nogil:
    """
    #define add_atomically(cell, amount) __atomic_fetch_add(cell, amount, __ATOMIC_RELAXED)
    """
    void add_atomically(int64_t *cell, int64_t amount)


def drop_unknown(
    const uint32_t[::1] ids, uint32_t unknown, bint after_gap, uint32_t[::1] known,
    uint8_t[::1] gaps, int64_t[::1] ends,
):
    cdef Py_ssize_t d, t = 0, size = 0
    with nogil:
        for d in range(ends.shape[0] + 1):
            while t < (ends[d] if d < ends.shape[0] else ids.shape[0]):
                known[size], gaps[size] = ids[t], after_gap
                after_gap = ids[t] >= unknown
                size += not after_gap
                t += 1
            if d < ends.shape[0]:
                ends[d] = size
    return size, after_gap


def mark_copies(spans, uint64_t[::1] hashes, uint8_t[::1] copies):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[::1] starts = spans.starts, ends = spans.ends
    cdef Py_ssize_t d, t, slot
    cdef uint64_t state
    with nogil:
        for d in range(starts.shape[0]):
            state = ends[d] - starts[d]
            for t in range(starts[d], ends[d]):
                state = (state ^ state >> 32) * 0x9E3779B97F4A7C15ULL + ids[t]
            state = je_random(&state)
            slot = state % <uint64_t>hashes.shape[0]
            copies[d], hashes[slot] = hashes[slot] == state, state


def fill_bags(spans, uint32_t[::1] zeros, int64_t[::1] owners, int64_t[::1] words, float[::1] counts):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[::1] starts = spans.starts, ends = spans.ends
    cdef Py_ssize_t d, t, first, size = 0
    cdef uint32_t word
    with nogil:
        for d in range(starts.shape[0]):
            first = size
            for t in range(starts[d], ends[d]):
                word = ids[t]
                # Keeps the word only if it is new to the document, without a branch.
                words[size] = word
                size += zeros[word] == 0
                zeros[word] += 1
            for t in range(first, size):
                owners[t], counts[t] = d, zeros[words[t]]
                zeros[words[t]] = 0
    return size


cdef uint32_t *cleared_cells(size_t count) except NULL nogil:
    cdef uint32_t *cells = <uint32_t *>calloc(count + 1, sizeof(uint32_t))
    if cells == NULL:
        with gil:
            raise MemoryError
    return cells


# These two add each distinct word of a document once, since threads queue for a common word's cell.
def add_word_counts(spans, int64_t[:, ::1] totals):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[::1] starts = spans.starts, ends = spans.ends
    cdef Py_ssize_t d, t
    cdef uint32_t *counts
    with nogil:
        counts = cleared_cells(totals.shape[0])
        for d in range(starts.shape[0]):
            for t in range(starts[d], ends[d]):
                counts[ids[t]] += 1
            for t in range(starts[d], ends[d]):
                if counts[ids[t]]:
                    add_atomically(&totals[ids[t], 0], 1)
                    add_atomically(&totals[ids[t], 1], counts[ids[t]])
                    counts[ids[t]] = 0
        free(counts)


def add_topic_counts(spans, mixtures, uint32_t first_word, double unit, int64_t[:, ::1] table):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[::1] starts = spans.starts, ends = spans.ends
    cdef const uint16_t[:, ::1] topics = mixtures.topics
    cdef const float[:, ::1] shares = mixtures.shares
    cdef Py_ssize_t d, t, z
    # Words outside the table share one further cell. Those before it wrap round to large rows.
    cdef uint32_t row, outside = table.shape[0]
    cdef uint32_t *counts
    with nogil:
        counts = cleared_cells(outside)
        for d in range(starts.shape[0]):
            for t in range(starts[d], ends[d]):
                row = ids[t] - first_word
                counts[min(row, outside)] += 1
            for t in range(starts[d], ends[d]):
                row = ids[t] - first_word
                if row < outside and counts[row]:
                    for z in range(shares.shape[1]):
                        if shares[d, z] == 0:
                            break
                        add_atomically(
                            &table[row, topics[d, z]],
                            <int64_t>(unit * counts[row] * shares[d, z] + 0.5),
                        )
                    counts[row] = 0
        free(counts)


def add_cells(
    const int16_t[::1] rows, const int16_t[::1] owners, const int64_t[::1] labels,
    const float[::1] weights, float[:, ::1] table,
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            table[rows[i], labels[owners[i]]] += weights[i]


def fill_bigram_keys(
    spans, const uint8_t[::1] gaps, mixtures, int word_bits, int topic_bits, uint64_t[::1] keys
):
    cdef const uint32_t[::1] ids = spans.ids
    cdef const int64_t[::1] starts = spans.starts, ends = spans.ends
    cdef const uint16_t[:, ::1] topics = mixtures.topics
    cdef const float[:, ::1] shares = mixtures.shares
    cdef Py_ssize_t d, t, z, size = 0
    cdef uint64_t random = 0
    cdef float draw
    with nogil:
        for d in range(starts.shape[0]):
            for t in range(starts[d] + 1, ends[d]):
                # A uniform number from 24 random bits picks the topic.
                draw, z = (je_random(&random) >> 40) / 16777216.0, 0
                while draw >= shares[d, z] and z + 1 < shares.shape[1] and shares[d, z + 1] > 0:
                    draw -= shares[d, z]
                    z += 1
                if size < keys.shape[0] and not gaps[t] and (ids[t - 1] | ids[t]) >> word_bits == 0:
                    keys[size] = (
                        (<uint64_t>ids[t - 1] << word_bits | ids[t]) << topic_bits | topics[d, z]
                    )
                    size += 1
    return size


def fill_alias_table(double[::1] heights, uint32_t[:, ::1] cells):
    je_fill_aliases(&heights[0], heights.shape[0], <je_alias_cell *>&cells[0, 0])
