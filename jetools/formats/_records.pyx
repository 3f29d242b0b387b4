# distutils: sources = csrc/counting/records.c
"""Passes over co-occurrence records, without the GIL."""

from libc.stdint cimport uint32_t

cdef extern from "counting/records.h" nogil:
    ctypedef struct je_glove_record:
        uint32_t word
        uint32_t context
        double value
    size_t je_valid_records(const je_record *, size_t, uint32_t)
    double je_sum_values(const je_record *, size_t)
    void je_to_glove(const je_record *, size_t, je_glove_record *)
    void je_from_glove(const je_glove_record *, size_t, je_record *)


def count_valid(const je_record[::1] records, uint32_t words):
    cdef size_t valid
    with nogil:
        valid = je_valid_records(&records[0], records.shape[0], words)
    return valid


def sum_values(const je_record[::1] records):
    cdef double total
    with nogil:
        total = je_sum_values(&records[0], records.shape[0])
    return total


def to_glove(const je_record[::1] records, je_glove_record[::1] out):
    with nogil:
        je_to_glove(&records[0], min(records.shape[0], out.shape[0]), &out[0])


def from_glove(const je_glove_record[::1] records, je_record[::1] out):
    with nogil:
        je_from_glove(&records[0], min(records.shape[0], out.shape[0]), &out[0])
