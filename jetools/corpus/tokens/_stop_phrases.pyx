"""Finds phrases in separated text by their digests, without the GIL. See stop_phrases.py."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memset

cdef uint64_t FNV_OFFSET = 0xCBF29CE484222325, FNV_PRIME = 0x100000001B3
cdef enum:
    SPACE = 32
    TAB = 9
    LF = 10


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == SPACE or byte == TAB or byte == LF


cdef inline bint holds(const uint64_t[::1] keys, uint64_t key) noexcept nogil:
    cdef size_t low = 0, size = keys.shape[0], half
    while size > 1:
        half = size // 2
        low += half * (keys[low + half] <= key)
        size -= half
    return keys[low] == key


def digests(const uint8_t[::1] phrase):
    """The 64-bit FNV-1a hash of `phrase` up to the end of each of its words."""
    cdef uint64_t state = FNV_OFFSET
    cdef size_t at
    found = []
    for at in range(<size_t>phrase.shape[0]):
        if is_blank(phrase[at]):
            found.append(state)
        state = (state ^ phrase[at]) * FNV_PRIME
    return [*found, state]


def remove(uint8_t[::1] text, const uint64_t[::1] starts, const uint64_t[::1] phrases, bint whole):
    """Blanks the `phrases`, longest first. `starts` are their beginnings; both are sorted.

    Unless the text is `whole`, it stops where more text could complete one. Returns that place.
    """
    cdef size_t size = text.shape[0], start = 0, at, end
    cdef uint64_t state
    cdef uint8_t gap
    with nogil:
        while True:
            while start < size and is_blank(text[start]):
                start += 1
            if start == size:
                break
            at, end, state = start, 0, FNV_OFFSET
            while at < size and text[at] != LF:
                while at < size and not is_blank(text[at]):
                    state = (state ^ text[at]) * FNV_PRIME
                    at += 1
                if holds(phrases, state):
                    end = at
                if not holds(starts, state):
                    at = start
                    break
                gap = SPACE
                while at < size and (text[at] == SPACE or text[at] == TAB):
                    gap = min(gap, text[at])
                    at += 1
                state = (state ^ gap) * FNV_PRIME
            if at == size and not whole:
                break
            if end:
                memset(&text[start], SPACE, end - start)
                text[start] = TAB
            while start < size and not is_blank(text[start]):
                start += 1
    return start
