"""Rows of shares as lines of text, without the GIL."""

import numpy as np

from libc.math cimport rint
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy


def format_shares(const float[:, ::1] shares, const int64_t[:, :] columns, labels, int decimals,
                  str separator, bint trim=False):
    encoded = [(separator + label).encode(errors="backslashreplace") for label in labels]
    cdef const uint8_t[::1] prefixes = b"".join(encoded) + b" "
    cdef const int64_t[::1] starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    cdef Py_ssize_t rows = shares.shape[0], row, place, column, skip, length, size = 0
    cdef Py_ssize_t gap = len(separator), digit
    cdef uint8_t[::1] text = np.empty(
        rows * (prefixes.shape[0] + columns.shape[1] * (decimals + 2)) + 1, np.uint8)
    cdef double scale = 10.0 ** decimals
    cdef int64_t number
    with nogil:
        for row in range(rows):
            skip = gap
            for place in range(columns.shape[1]):
                column = columns[row, place]
                if column < 0:
                    continue
                length = starts[column + 1] - starts[column] - skip
                memcpy(&text[size], &prefixes[starts[column] + skip], length)
                size, skip = size + length, 0
                # The product is exact, so this rounds as Python's own formatting does.
                number = <int64_t>rint(shares[row, column] * scale)
                for digit in range(decimals + 1, 1, -1):
                    text[size + digit], number = 48 + number % 10, number // 10
                text[size], text[size + 1] = 48 + number, 46
                size += decimals + 2
                while trim and text[size - 1] == 48 and text[size - 2] != 46:
                    size -= 1
            text[size] = 10
            size += 1
    return (<char *>&text[0])[:size].decode().split("\n")[:rows]
