# distutils: sources = csrc/counting/rows.c csrc/counting/shuffle.c
"""Bounded pieces of counting, merging and shuffling, without the GIL."""

from libc.errno cimport EINTR, EIO, errno
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset
from posix.unistd cimport pread

from jetools.formats._records cimport je_record

import os

import numpy as np

cdef extern from "counting/shuffle.h" nogil:
    uint64_t je_random_stream(uint64_t, uint64_t)
    void je_shuffle_records(je_record *, size_t, uint64_t *)
    void je_deal_records(
        const je_record *, size_t, uint64_t, uint64_t, size_t, uint8_t *, je_record *, int64_t *
    )
    void je_gather_bucket(
        const je_record *, const int64_t *, size_t, size_t, size_t, size_t, je_record *
    )

cdef extern from "counting/rows.h" nogil:
    enum:
        JE_PACKED_ENTRY_BYTES
        JE_PLACES_AHEAD
        JE_LIST_SLACK
    ctypedef struct je_row:
        uint32_t words
        uint64_t *sums
        uint32_t *contexts
        uint64_t *marks
        uint8_t *groups
        size_t count
        bint overflowed
    ctypedef struct je_text:
        const uint32_t *tokens
        const uint64_t *weights
        size_t window
        bint symmetric
    ctypedef struct je_cursor:
        const uint8_t *next
        const uint8_t *end
    ctypedef enum je_decoded:
        JE_ROW_ENDED
        JE_NEEDS_BYTES
    void je_join_documents(const uint32_t *, size_t, const int64_t *, size_t, uint32_t, uint32_t *)
    void je_count_keys(const uint32_t *, size_t, size_t, size_t, uint32_t *)
    void je_place_keys(const uint32_t *, size_t, size_t, size_t, uint32_t *, uint32_t *)
    void je_row_begin(je_row *, uint64_t)
    void je_row_add_windows(je_row *, const je_text *, const uint32_t *, size_t)
    void je_row_give_sums(je_row *, uint64_t *)
    void je_row_add_sums(je_row *, const uint64_t *)
    void je_row_add_records(je_row *, const je_record *, double, const uint32_t *, size_t)
    je_decoded je_row_add_packed(je_row *, je_cursor *)
    size_t je_row_write_records(je_row *, uint32_t, double, je_record *)
    size_t je_row_write_packed(je_row *, uint8_t *)
    size_t je_row_write_compact(je_row *, double, int, uint32_t *, double *)

cdef enum:
    READ_BYTES = 1 << 16

PACKED_ENTRY_BYTES = JE_PACKED_ENTRY_BYTES
PLACES_AHEAD = JE_PLACES_AHEAD


def substream(uint64_t stream, uint64_t number):
    return je_random_stream(stream, number)


def shuffle(je_record[::1] records, uint64_t stream):
    with nogil:
        je_shuffle_records(&records[0], records.shape[0], &stream)


def deal(
    const je_record[::1] records,
    uint64_t first,
    uint64_t stream,
    je_record[::1] out,
    int64_t[::1] bounds,
):
    cdef size_t count = records.shape[0], buckets = bounds.shape[0] - 1
    cdef uint8_t[::1] draws = np.empty(count, np.uint8)
    with nogil:
        je_deal_records(&records[0], count, first, stream, buckets, &draws[0], &out[0], &bounds[0])


def gather(
    const je_record[::1] dealt,
    const int64_t[:, ::1] bounds,
    size_t bucket,
    size_t skip,
    je_record[::1] out,
):
    cdef size_t buckets = bounds.shape[1] - 1
    with nogil:
        je_gather_bucket(&dealt[0], &bounds[0, 0], buckets, bucket, skip, out.shape[0], &out[0])


def join_documents(
    const uint32_t[::1] ids, const int64_t[::1] ends, uint32_t separator, uint32_t[::1] out
):
    with nogil:
        je_join_documents(&ids[0], ids.shape[0], &ends[0], ends.shape[0], separator, &out[0])


def count_keys(const uint32_t[:] keys, size_t start, size_t stop, uint32_t[::1] counts):
    with nogil:
        je_count_keys(&keys[0], keys.strides[0] // sizeof(uint32_t), start, stop, &counts[0])


def place_keys(
    const uint32_t[:] keys, size_t start, size_t stop, uint32_t[::1] next, uint32_t[::1] places
):
    cdef size_t stride = keys.strides[0] // sizeof(uint32_t)
    with nogil:
        je_place_keys(&keys[0], stride, start, stop, &next[0], &places[0])


def group_rows(
    const uint32_t[::1] records,
    const int64_t[::1] lengths,
    Py_ssize_t groups,
    uint32_t[::1] out,
    uint64_t address,
    uint64_t[::1] addresses,
):
    """Copies consecutive rows to `out`, with those whose numbers differ by `groups` together.

    `addresses` gets the place of each row, given that `out` is at `address`.
    """
    cdef Py_ssize_t group, row, source, target = 0
    with nogil:
        for group in range(groups):
            source = 0
            for row in range(lengths.shape[0]):
                if row % groups == group:
                    memcpy(&out[target], &records[source], lengths[row] * sizeof(uint32_t))
                    addresses[row] = address + target * sizeof(uint32_t)
                    target += lengths[row]
                source += lengths[row]


cdef class IndexedInput:
    """Tokens or records in memory. Word w occurs at positions places[starts[w]:starts[w + 1]]."""

    cdef const int64_t[::1] starts
    cdef const uint32_t[::1] places

    cdef void add(self, je_row *row, size_t word) noexcept nogil:
        pass


cdef class IndexedText(IndexedInput):
    """The rows of the `heavy` words are taken from `shared`, once `RowBuilder.share` has filled it."""

    cdef const uint32_t[::1] tokens
    cdef const uint64_t[::1] weights
    cdef const int64_t[::1] heavy
    cdef uint64_t[:, ::1] shared
    cdef je_text text

    def __init__(self, starts, places, tokens, weights, bint symmetric, heavy, shared):
        self.starts, self.places, self.tokens, self.weights = starts, places, tokens, weights
        self.heavy, self.shared = heavy, shared
        self.text = je_text(&self.tokens[0], &self.weights[0], len(weights) - 1, symmetric)

    cdef void add(self, je_row *row, size_t word) noexcept nogil:
        cdef int64_t start = self.starts[word]
        cdef Py_ssize_t n
        for n in range(self.heavy.shape[0]):
            if <size_t>self.heavy[n] == word:
                je_row_add_sums(row, &self.shared[n, 0])
                return
        je_row_add_windows(row, &self.text, &self.places[start], self.starts[word + 1] - start)


cdef class IndexedRecords(IndexedInput):
    cdef const je_record[::1] records
    cdef double scale

    def __init__(self, starts, places, records, double scale):
        self.starts, self.places, self.records, self.scale = starts, places, records, scale

    cdef void add(self, je_row *row, size_t word) noexcept nogil:
        cdef int64_t start = self.starts[word], count = self.starts[word + 1] - start
        je_row_add_records(row, &self.records[0], self.scale, &self.places[start], count)


# A buffered reader of the bytes from `offset` to `stop` of a spill file.
cdef struct RunReader:
    je_cursor cursor
    int descriptor
    int64_t offset
    int64_t stop
    bint padded
    uint8_t buffer[READ_BYTES + JE_PACKED_ENTRY_BYTES]


RUN_READER_BYTES = sizeof(RunReader)


cdef int refill(RunReader *reader) noexcept nogil:
    """Returns an errno. Zeros follow the last byte, as the decoder wants a whole entry ahead."""
    cdef size_t kept = reader.cursor.end - reader.cursor.next
    cdef int64_t size = min(<int64_t>(READ_BYTES - kept), reader.stop - reader.offset)
    if reader.padded:
        return EIO
    memmove(reader.buffer, reader.cursor.next, kept)
    if size:
        size = pread(reader.descriptor, reader.buffer + kept, size, reader.offset)
        if size == 0 or (size < 0 and errno != EINTR):
            return errno if size else EIO
        size = max(size, 0)
        reader.offset += size
    if reader.offset == reader.stop:
        memset(reader.buffer + kept + size, 0, JE_PACKED_ENTRY_BYTES)
        size += JE_PACKED_ENTRY_BYTES
        reader.padded = True
    reader.cursor.next = reader.buffer
    reader.cursor.end = reader.buffer + kept + size
    return 0


cdef class RowBuilder:
    """One task's state. Sums a range of rows over the input in memory and the runs on disk."""

    cdef je_row row
    cdef uint64_t[::1] sums, marks
    cdef uint32_t[::1] contexts
    cdef uint8_t[::1] groups, reader_memory
    cdef RunReader *readers
    cdef size_t runs

    def __init__(self, uint32_t words):
        self.sums = np.zeros(words, np.uint64)
        self.contexts = np.zeros(words + JE_LIST_SLACK, np.uint32)
        self.marks = np.zeros(words // 64 + 1, np.uint64)
        self.groups = np.zeros((words // 4096 + 1) * 64, np.uint8)
        self.row.words, self.row.sums, self.row.contexts = words, &self.sums[0], &self.contexts[0]
        self.row.marks, self.row.groups = &self.marks[0], &self.groups[0]

    def share(self, IndexedText text not None, size_t number, size_t start, size_t stop):
        """Adds the windows around these of the text's places to its heavy word of that `number`."""
        with nogil:
            je_row_begin(&self.row, self.row.words)
            je_row_add_windows(&self.row, &text.text, &text.places[start], stop - start)
            je_row_give_sums(&self.row, &text.shared[number, 0])

    def records(
        self,
        IndexedInput indexed not None,
        list runs,
        size_t first,
        const int64_t[::1] additions,
        double scale,
        je_record[::1] out,
    ):
        cdef Py_ssize_t i, count = 0
        self.open_runs(runs)
        with nogil:
            for i in range(additions.shape[0]):
                self.build(indexed, first + i, additions[i])
                count += je_row_write_records(&self.row, first + i, scale, &out[count])
        return count

    def packed(
        self,
        IndexedInput indexed not None,
        list runs,
        size_t first,
        const int64_t[::1] additions,
        uint8_t[::1] out,
        int64_t[::1] sizes,
        int64_t[::1] entries,
    ):
        cdef Py_ssize_t i, size = 0
        self.open_runs(runs)
        with nogil:
            for i in range(additions.shape[0]):
                self.build(indexed, first + i, additions[i])
                sizes[i] = je_row_write_packed(&self.row, &out[size])
                entries[i] = self.row.count
                size += sizes[i]
        return size

    def compact(
        self,
        IndexedInput indexed not None,
        list runs,
        size_t first,
        const int64_t[::1] additions,
        double scale,
        int count_bits,
        uint32_t[::1] out,
        int64_t[::1] lengths,
        double[::1] sums,
    ):
        cdef Py_ssize_t i, count = 0
        self.open_runs(runs)
        with nogil:
            for i in range(additions.shape[0]):
                self.build(indexed, first + i, additions[i])
                lengths[i] = je_row_write_compact(
                    &self.row, scale, count_bits, &out[count], &sums[i])
                count += lengths[i]
        return count

    cdef open_runs(self, list runs):
        cdef RunReader *reader
        self.runs = len(runs)
        self.reader_memory = np.empty(self.runs * sizeof(RunReader) + 1, np.uint8)
        self.readers = <RunReader *>&self.reader_memory[0]
        for i in range(self.runs):
            reader = &self.readers[i]
            memset(&reader.cursor, 0, sizeof(je_cursor))
            reader.cursor.next = reader.cursor.end = reader.buffer
            reader.descriptor, reader.offset, reader.stop = runs[i]
            reader.padded = False

    cdef int build(self, IndexedInput indexed, size_t word, uint64_t additions) except -1 nogil:
        cdef size_t run
        cdef int error
        cdef je_decoded outcome
        je_row_begin(&self.row, additions)
        if additions:
            indexed.add(&self.row, word)
        for run in range(self.runs):
            while not self.row.overflowed:
                outcome = je_row_add_packed(&self.row, &self.readers[run].cursor)
                if outcome == JE_ROW_ENDED:
                    break
                error = refill(&self.readers[run]) if outcome == JE_NEEDS_BYTES else EIO
                if error:
                    with gil:
                        raise OSError(error, os.strerror(error))
        if self.row.overflowed:
            with gil:
                raise OverflowError
        return 0
