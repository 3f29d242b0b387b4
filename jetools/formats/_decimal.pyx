# distutils: sources = csrc/vectors/decimal.c
"""Rows of float32 to and from lines of text, without the GIL."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr

cdef extern from "vectors/decimal.h" nogil:
    enum: JE_DECIMAL_BYTES
    size_t je_parse_row(const uint8_t *line, size_t dim, float *row)
    size_t je_format_row(const float *row, size_t dim, uint8_t separator, uint8_t *text)

VALUE_BYTES = JE_DECIMAL_BYTES


def parse_rows(bytes text, float[:, ::1] rows, int64_t[:, ::1] places):
    """Parses each plain line into the next row, and returns the number of lines seen.

    `places` gets each line's start and the end of its word, which are equal for any other line.
    """
    cdef const uint8_t *start = text
    cdef const uint8_t *line_end
    cdef Py_ssize_t size = len(text), at = 0, line = 0, row = 0
    with nogil:
        while row < rows.shape[0] and line < places.shape[0]:
            line_end = <const uint8_t *>memchr(start + at, 10, size - at)
            if line_end == NULL:
                break
            places[line, 0] = at
            places[line, 1] = at + je_parse_row(start + at, rows.shape[1], &rows[row, 0])
            row += places[line, 1] > at
            at = line_end - start + 1
            line += 1
    return line


def format_rows(const float[:, ::1] rows, uint8_t separator, uint8_t[::1] text):
    """Writes a line to `text` for each row, and returns the number of bytes."""
    cdef Py_ssize_t row, size = 0
    if rows.shape[1] == 0 or text.shape[0] < rows.shape[0] * rows.shape[1] * JE_DECIMAL_BYTES:
        raise ValueError("the rows are empty, or their text may not fit")
    with nogil:
        for row in range(rows.shape[0]):
            size += je_format_row(&rows[row, 0], rows.shape[1], separator, &text[size])
            text[size - 1] = 10
    return size
