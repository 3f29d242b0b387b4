# distutils: sources = csrc/text/utf8_kernels.c
"""Checks UTF-8, counts lines and tidies line ends. `build` picks the instruction set."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcmp

cdef extern from "text/utf8.h" nogil:
    ctypedef struct je_utf8_kernels:
        size_t (*count_lines)(const uint8_t *, size_t) noexcept nogil
        size_t (*valid_prefix)(const uint8_t *, size_t) noexcept nogil
    const je_utf8_kernels *je_utf8_for(int build)

# Shorter texts are scanned with the GIL held: getting it back would take longer than the scan.
cdef enum:
    RELEASE_GIL_BYTES = 1 << 16


def count_lines(int build, const uint8_t[::1] text):
    cdef size_t size = text.shape[0]
    if size < RELEASE_GIL_BYTES:
        return je_utf8_for(build).count_lines(&text[0], size)
    with nogil:
        size = je_utf8_for(build).count_lines(&text[0], size)
    return size


def valid_prefix(int build, const uint8_t[::1] text):
    cdef size_t size = text.shape[0]
    if size < RELEASE_GIL_BYTES:
        return je_utf8_for(build).valid_prefix(&text[0], size)
    with nogil:
        size = je_utf8_for(build).valid_prefix(&text[0], size)
    return size


cdef inline bint is_mark(const uint8_t *at, const uint8_t *end) noexcept nogil:
    return end - at >= 3 and not memcmp(at, b"\xef\xbb\xbf", 3)


cdef bint is_tidy(const uint8_t *at, const uint8_t *end) noexcept nogil:
    if memchr(at, 0, end - at) or memchr(at, 13, end - at):
        return False
    while True:
        at = <const uint8_t *>memchr(at, 0xEF, end - at)
        if not at or is_mark(at, end):
            return not at
        at += 1


def tidied(bytes text not None, bint cr_ends_lines):
    cdef const uint8_t *at = text
    cdef const uint8_t *end = at + len(text)
    cdef bint tidy
    with nogil:
        tidy = is_tidy(at, end)
    if tidy:
        return text, -1
    cdef bytes result = PyBytes_FromStringAndSize(NULL, end - at)
    cdef uint8_t *out = result
    cdef Py_ssize_t size = 0, first_nul = -1
    with nogil:
        while at < end:
            out[size] = at[0]
            if at[0] == 0xEF and is_mark(at, end):
                at, size = at + 2, size - 1
            elif at[0] == 13 and end - at > 1 and at[1] == 10:
                size -= 1
            elif at[0] == 13 and cr_ends_lines:
                out[size] = 10
            elif at[0] == 0:
                out[size], first_nul = 32, size if first_nul < 0 else first_nul
            at, size = at + 1, size + 1
    return result[:size], first_nul
