from libc.stdint cimport uint32_t

cdef extern from "counting/records.h" nogil:
    ctypedef struct je_record:
        uint32_t word
        uint32_t context
        float value
