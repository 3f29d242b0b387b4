"""Sums the rows of words' character n-grams as fastText hashes them, without the GIL."""

from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t


cdef inline bint continues(uint8_t byte) noexcept nogil:
    """Whether the byte is inside a character of UTF-8."""
    return byte & 0xC0 == 0x80


def add_ngrams(
    bytes text,
    const int64_t[::1] ends,
    int shortest,
    int longest,
    const float[:, ::1] buckets,
    float[:, ::1] sums,
    int64_t[::1] counts,
):
    """Adds the rows of word i's n-grams to `sums[i]`, and their number to `counts[i]`.

    `text` is the words, each between < and >, and `ends` says where each stops.
    """
    cdef const uint8_t *data = text
    cdef Py_ssize_t word, start = 0, first, at, k, dim = sums.shape[1]
    cdef int length
    cdef uint32_t hashed, bucket_count = buckets.shape[0]
    cdef const float *row
    cdef float *total
    if not (ends.shape[0] == sums.shape[0] == counts.shape[0] and buckets.shape[1] == dim):
        raise ValueError("the shapes do not match")
    if bucket_count == 0:
        return
    with nogil:
        for word in range(ends.shape[0]):
            total = &sums[word, 0]
            for first in range(start, ends[word]):
                if continues(data[first]):
                    continue
                hashed, at, length = 2166136261U, first, 0
                while at < ends[word] and length < longest:
                    # 32-bit FNV-1a, except that fastText sign-extends each byte.
                    hashed = (hashed ^ <uint32_t><int8_t>data[at]) * 16777619U
                    at += 1
                    if at < ends[word] and continues(data[at]):
                        continue
                    length += 1
                    if length < shortest or (length == 1 and (first == start or at == ends[word])):
                        continue
                    row = &buckets[hashed % bucket_count, 0]
                    for k in range(dim):
                        total[k] += row[k]
                    counts[word] += 1
            start = ends[word]
