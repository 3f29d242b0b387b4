"""Changes the file behind a mapping, which Python's mmap cannot do."""

from cpython.exc cimport PyErr_SetFromErrno
from libc.stdint cimport uint8_t
from posix.mman cimport MAP_FAILED, MAP_FIXED, MAP_SHARED, PROT_READ, mmap


def remap(const uint8_t[::1] mapping, int descriptor):
    """Maps the file `descriptor` where `mapping` is, at once, so other threads may be reading."""
    cdef void *start = <void *>&mapping[0]
    if mmap(start, mapping.shape[0], PROT_READ, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED:
        PyErr_SetFromErrno(OSError)
