# distutils: sources = csrc/text/plain_rows.c
"""A file's lines one by one, or many plain rows at a time without the GIL."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr

cdef extern from "text/plain_rows.h" nogil:
    ctypedef struct je_bytes:
        const uint8_t *start
        size_t size
    ctypedef struct je_rows:
        je_bytes lines
        size_t at
        int64_t line
        uint8_t *texts
        uint8_t *ids
        int64_t *first_lines
        size_t texts_size, ids_size, rows, most_rows
    ctypedef struct je_table:
        uint8_t separator
        bint reads_quotes
        int64_t width, text_column, id_column
        je_bytes text_name
    void je_plain_json_rows(je_rows *rows, je_bytes text_key, je_bytes id_key)
    void je_plain_table_rows(je_rows *rows, const je_table *table)

cdef enum:
    # These bound a piece's names, and its text.
    MOST_ROWS = 2048
    LARGEST_BLOCK = 1 << 19


cdef je_bytes view(bytes data):
    if data is None:
        return je_bytes(NULL, 0)
    return je_bytes(<const uint8_t *>data, len(data))


cdef class RowCursor:
    cdef object blocks
    cdef bytes block
    cdef str file_name
    cdef bytearray space
    cdef je_rows rows
    cdef int64_t first_lines[MOST_ROWS]

    def __init__(self, blocks, str file_name):
        self.blocks, self.file_name, self.space = iter(blocks), file_name, bytearray()
        self.rows.at, self.rows.line = 1, 1
        self.rows.first_lines, self.rows.most_rows = self.first_lines, MOST_ROWS

    def __iter__(self):
        return self

    def __next__(self):
        if not self.has_lines():
            raise StopIteration
        cdef size_t at = self.rows.at, end = self.rows.lines.size
        cdef const void *found = memchr(self.rows.lines.start + at, 10, end - at)
        if found:
            end = <const uint8_t *>found - self.rows.lines.start
        self.rows.at, self.rows.line = end + 1, self.rows.line + 1
        line = self.block[at:end]
        if not found:
            self.block = None
        return self.rows.line - 1, line

    def json_rows(self, bytes text_key not None, bytes id_key):
        cdef je_bytes text = view(text_key), name = view(id_key)
        if not self.prepare():
            return None
        with nogil:
            je_plain_json_rows(&self.rows, text, name)
        return self.taken(False)

    def table_rows(self, uint8_t separator, bint reads_quotes, int64_t width, int64_t text_column,
                   int64_t id_column, bytes text_name not None):
        cdef je_table table
        table.separator, table.reads_quotes, table.width = separator, reads_quotes, width
        table.text_column, table.id_column = text_column, id_column
        table.text_name = view(text_name)
        if not self.prepare():
            return None
        with nogil:
            je_plain_table_rows(&self.rows, &table)
        return self.taken(True)

    cdef bint has_lines(self) except -1:
        if self.rows.at > self.rows.lines.size:
            self.block = None
            self.block = next(self.blocks, None)
            if self.block is None:
                return False
            self.rows.lines, self.rows.at = view(self.block), 0
        return True

    cdef bint prepare(self) except -1:
        if not self.has_lines() or self.rows.lines.size > LARGEST_BLOCK:
            return False
        cdef Py_ssize_t room = self.rows.lines.size + 1
        if len(self.space) < 2 * room:
            self.space = bytearray(2 * room)
        self.rows.texts = self.space
        self.rows.ids = self.rows.texts + room
        self.rows.rows = self.rows.texts_size = self.rows.ids_size = 0
        return True

    cdef object taken(self, bint strips_ids):
        cdef size_t row
        cdef list names = []
        if not self.rows.rows:
            return None
        if self.file_name is not None:
            names = self.rows.ids[:self.rows.ids_size - 1].decode().split("\n")
            for row in range(self.rows.rows):
                name = (<str>names[row]).strip() if strips_ids else names[row]
                names[row] = name or f"{self.file_name}:{self.first_lines[row]}"
        return <bytes>self.rows.texts[:self.rows.texts_size], names
