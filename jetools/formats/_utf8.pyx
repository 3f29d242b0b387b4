# distutils: sources = csrc/text/utf8_kernels.c
"""Checks UTF-8 and counts lines with vector instructions. `build` picks the instruction set."""

from libc.stdint cimport uint8_t

cdef extern from "text/utf8.h" nogil:
    ctypedef struct je_utf8_kernels:
        size_t (*count_lines)(const uint8_t *, size_t) noexcept nogil
        size_t (*valid_prefix)(const uint8_t *, size_t) noexcept nogil
    const je_utf8_kernels *je_utf8_for(int build)

# Shorter texts are scanned with the GIL held: getting it back would take longer than the scan.
cdef enum:
    RELEASE_GIL_BYTES = 1 << 16


def count_lines(int build, const uint8_t[::1] text):
    return je_utf8_for(build).count_lines(&text[0], text.shape[0])


def valid_prefix(int build, const uint8_t[::1] text):
    cdef size_t size = text.shape[0]
    if size < RELEASE_GIL_BYTES:
        return je_utf8_for(build).valid_prefix(&text[0], size)
    with nogil:
        size = je_utf8_for(build).valid_prefix(&text[0], size)
    return size
