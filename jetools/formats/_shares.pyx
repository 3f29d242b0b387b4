"""Columns of a table as text, without the GIL. A column is bytes, with an LF after each cell."""

import numpy as np

from libc.math cimport rint
from libc.stdint cimport int64_t, uint8_t, uint32_t, uintptr_t
from libc.string cimport memchr, memcpy


cdef Py_ssize_t main_columns(
    const float *row, const int64_t[::1] columns, float smallest, int64_t *order
) noexcept nogil:
    """Sorts those places of `columns` whose share is at least `smallest`, or else the largest."""
    cdef Py_ssize_t count = 0, largest = 0, place, at
    for place in range(columns.shape[0]):
        if row[columns[place]] > row[columns[largest]]:
            largest = place
        if row[columns[place]] >= smallest:
            at = count
            while at and row[columns[order[at - 1]]] < row[columns[place]]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = place
            count += 1
    if count == 0 and row[columns[largest]] > 0:
        order[0] = largest
        return 1
    return count


def format_shares(const float[:, ::1] shares, const int64_t[::1] columns, labels, int decimals,
                  str separator, bint trim=False, float smallest=0):
    encoded = [(separator + label).encode(errors="backslashreplace") for label in labels]
    cdef const uint8_t[::1] prefixes = b"".join(encoded) + b" "
    cdef const int64_t[::1] starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    cdef int64_t[::1] order = np.arange(columns.shape[0], dtype=np.int64)
    cdef Py_ssize_t rows = shares.shape[0], count = columns.shape[0], gap = len(separator)
    cdef Py_ssize_t row, n, place, skip, length, digit, size = 0
    cdef uint8_t[::1] text
    cdef double scale = 10.0 ** decimals
    cdef uint32_t number
    text = result = np.empty(rows * (prefixes.shape[0] + count * (decimals + 2)) + 1, np.uint8)
    with nogil:
        for row in range(rows):
            if smallest > 0:
                count = main_columns(&shares[row, 0], columns, smallest, &order[0])
            skip = gap
            for n in range(count):
                place = order[n]
                length = starts[place + 1] - starts[place] - skip
                memcpy(&text[size], &prefixes[starts[place] + skip], length)
                size, skip = size + length, 0
                # The product is exact, so this rounds as Python's own formatting does.
                number = <uint32_t>rint(shares[row, columns[place]] * scale)
                for digit in range(decimals + 1, 1, -1):
                    text[size + digit], number = 48 + number % 10, number // 10
                text[size], text[size + 1] = 48 + number, 46
                size += decimals + 2
                while trim and text[size - 1] == 48 and text[size - 2] != 46:
                    size -= 1
            text[size] = 10
            size += 1
    return result[:size].data


def is_plain(const uint8_t[::1] column, Py_ssize_t rows):
    cdef Py_ssize_t at, ends = 0
    cdef uint8_t byte, before = 10
    cdef bint odd = False
    with nogil:
        for at in range(column.shape[0]):
            byte = column[at]
            ends += byte == 10
            odd |= (byte < 32 and byte != 10) or byte > 126 or byte in b'",\\'
            odd |= before == 10 and byte in b" '+-=@"
            before = byte
    return not odd and ends == rows


def join_columns(columns, glue, Py_ssize_t rows):
    views = [np.frombuffer(column, np.uint8) for column in columns]
    cdef uintptr_t[::1] cursors = np.array([view.ctypes.data for view in views], np.uintp)
    cdef const uintptr_t[::1] ends = cursors + np.array([len(view) for view in views], np.uintp)
    cdef const uint8_t[::1] pieces = b"".join(glue) + b" "
    cdef const int64_t[::1] starts = np.cumsum([0, *map(len, glue)], dtype=np.int64)
    cdef uint8_t[::1] text
    cdef Py_ssize_t n, length, size = 0
    cdef uintptr_t end
    text = result = np.empty(sum(map(len, views)) + rows * pieces.shape[0] + 1, np.uint8)
    with nogil:
        for _ in range(rows):
            for n in range(cursors.shape[0] + 1):
                memcpy(&text[size], &pieces[starts[n]], starts[n + 1] - starts[n])
                size += starts[n + 1] - starts[n]
                if n == cursors.shape[0]:
                    break
                end = <uintptr_t>memchr(<void *>cursors[n], 10, ends[n] - cursors[n])
                if not end:
                    raise ValueError("a column has too few cells")
                length = end - cursors[n]
                memcpy(&text[size], <void *>cursors[n], length)
                size, cursors[n] = size + length, end + 1
    return result[:size].data
