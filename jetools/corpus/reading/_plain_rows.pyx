# distutils: sources = csrc/text/plain_rows.c csrc/text/utf8_kernels.c
"""Reads plain rows of a table or of JSON Lines, and plain small files, without the GIL."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memchr, memcpy, strlen
from posix.fcntl cimport O_NONBLOCK, O_RDONLY, open
from posix.stat cimport S_ISREG, stat, struct_stat
from posix.unistd cimport close, read

import os

import numpy as np

cdef extern from "text/plain_rows.h" nogil:
    enum: JE_MOST_VALUES
    ctypedef struct je_bytes:
        const uint8_t *start
        size_t size
    ctypedef struct je_rows:
        je_bytes lines
        size_t at
        int64_t line
        uint8_t *texts
        uint8_t *values
        int64_t *first_lines
        size_t texts_size, values_size, rows, most_rows
    ctypedef struct je_layout:
        uint8_t separator
        bint reads_quotes, spans_lines
        int64_t width, text_column, wanted
        int64_t columns[JE_MOST_VALUES]
        je_bytes text_name
        je_bytes keys[JE_MOST_VALUES]
    void je_plain_rows(je_rows *rows, const je_layout *layout)

cdef extern from "text/utf8.h" nogil:
    ctypedef struct je_utf8_kernels:
        size_t (*valid_prefix)(const uint8_t *, size_t) noexcept nogil
    const je_utf8_kernels *je_utf8_for(int build)

MOST_VALUES = JE_MOST_VALUES
# This bounds the memory that the names and fields of one run take.
cdef enum:
    MOST_ROWS = 4096


cdef je_bytes view(bytes data):
    return je_bytes(<const uint8_t *>data, len(data))


cdef class RowLayout:
    cdef je_layout layout
    cdef object strings

    def __init__(self, bytes text_name, list values, uint8_t separator=0, bint reads_quotes=False,
                 int64_t width=0, int64_t text_column=0):
        if len(values) > JE_MOST_VALUES:
            raise ValueError("too many values")
        self.strings = text_name, tuple(values)
        self.layout.text_name = view(text_name)
        self.layout.wanted = len(values)
        self.layout.separator, self.layout.reads_quotes = separator, reads_quotes
        self.layout.width, self.layout.text_column = width, text_column
        for k, value in enumerate(values):
            if width:
                self.layout.columns[k] = value
            else:
                self.layout.keys[k] = view(value)

    def let_cells_span_lines(self):
        self.layout.spans_lines = True

    def read(self, bytes lines not None, size_t at):
        cdef je_layout layout = self.layout
        cdef int64_t[::1] first_lines = np.empty(MOST_ROWS, np.int64)
        cdef size_t room = len(lines) + 1
        cdef uint8_t[::1] space = np.empty((layout.wanted + 1) * room + 1, np.uint8)
        cdef je_rows rows
        rows.lines = view(lines)
        rows.at, rows.line = at, 0
        rows.texts, rows.values, rows.first_lines = &space[0], &space[room], &first_lines[0]
        rows.texts_size, rows.values_size, rows.rows, rows.most_rows = 0, 0, 0, MOST_ROWS
        with nogil:
            je_plain_rows(&rows, &layout)
        if not rows.rows:
            return None
        starts = range(rows.line)
        if <size_t>rows.line > rows.rows:
            starts = np.asarray(first_lines[:rows.rows]).tolist()
        return rows.at, rows.line, starts, rows.texts[:rows.texts_size], rows.values[:rows.values_size]


def as_fields(list names, list columns):
    cdef list rows = [{} for _ in columns[0]]
    for name, column in zip(names, columns):
        for k, value in enumerate(<list>column):
            if value:
                (<dict>rows[k])[name] = value
    return rows


def numbered_names(bytes prefix not None, int64_t first, int64_t count):
    cdef const char *start = prefix
    cdef size_t length = len(prefix), size = 0
    cdef uint8_t[::1] out = np.empty(count * (length + 22) + 1, np.uint8)
    cdef int64_t number
    with nogil:
        for number in range(first, first + count):
            memcpy(&out[size], start, length)
            size += length + snprintf(<char *>&out[size + length], 22, "%lld\n", <long long>number)
    return (&out[0])[:size]


cdef Py_ssize_t read_file(const char *path, uint8_t *out, Py_ssize_t limit,
                          const uint64_t[::1] outputs) noexcept nogil:
    cdef struct_stat status
    cdef Py_ssize_t k, size = -1
    # Opening a named pipe would disturb its writer, so its kind is checked first.
    if stat(path, &status) or not S_ISREG(status.st_mode) or status.st_size >= limit:
        return -1
    for k in range(outputs.shape[0]):
        if outputs[k] == status.st_ino:
            return -1
    cdef int descriptor = open(path, O_RDONLY | O_NONBLOCK)
    if descriptor >= 0:
        size = read(descriptor, out, limit)
        close(descriptor)
    return size if size == status.st_size else -1


cdef Py_ssize_t plain_size(int build, uint8_t *text, Py_ssize_t size) noexcept nogil:
    """The size once each CRLF is an LF, or -1 if the file may be anything but plain UTF-8."""
    cdef Py_ssize_t at = 0, kept = 0
    cdef uint8_t controls = 0
    while at < size and text[at] <= 32:
        at += 1
    # Markup, JSON, PDF and byte-order marks start so.
    if at >= size or text[at] in b"<[{%" or text[at] == 0xEF:
        return -1
    for at in range(size):
        controls |= (text[at] < 9) | (<uint8_t>(text[at] - 14) < 12)
    if controls or je_utf8_for(build).valid_prefix(text, size) < <size_t>size:
        return -1
    if not memchr(text, 13, size):
        return size
    for at in range(size):
        text[kept] = text[at]
        kept += not (text[at] == 13 and at + 1 < size and text[at + 1] == 10)
    return kept


def read_plain_files(int build, list paths, Py_ssize_t limit, const uint64_t[::1] outputs):
    cdef bytes names = os.fsencode("\0".join(paths))
    cdef const char *name = names
    cdef Py_ssize_t k, count = len(paths)
    cdef uint8_t[::1] out = np.empty(count * limit + 1, np.uint8)
    cdef int64_t[::1] sizes = np.empty(count, np.int64), starts = np.zeros(count + 1, np.int64)
    with nogil:
        for k in range(count):
            sizes[k] = read_file(name, &out[starts[k]], limit, outputs)
            sizes[k] = plain_size(build, &out[starts[k]], sizes[k])
            starts[k + 1] = starts[k] + max(sizes[k], 0)
            name += strlen(name) + 1
    return [(&out[starts[k]])[:sizes[k]] if sizes[k] >= 0 else None for k in range(count)]
