""".ci/sanitized installs this as `sitecustomize`, so that it runs first in every Python process.

Importing jetools this early binds the sanitized build, whatever pytest then adds to the path.
"""

import ctypes
import math
import os
import sys
import weakref
from pathlib import Path

import numpy as np

from jetools.runtime import _simd, arrays

libc = ctypes.CDLL(None)
paged_zeros = arrays.paged_zeros
# Larger arrays are sized by --memory and hardly touched; clearing them would take gigabytes.
LARGEST_GUARDED = 8 << 20


def guarded_zeros(shape, dtype):
    """`paged_zeros` on the heap: AddressSanitizer has no guards around mapped pages."""
    count = shape if isinstance(shape, int) else math.prod(shape)
    size, address = count * np.dtype(dtype).itemsize, ctypes.c_void_p()
    if size > LARGEST_GUARDED:
        return paged_zeros(shape, dtype)
    if libc.posix_memalign(ctypes.byref(address), ctypes.c_size_t(64), ctypes.c_size_t(size)):
        raise MemoryError
    ctypes.memset(address, 0, size)
    memory = (ctypes.c_char * size).from_address(address.value)
    weakref.finalize(memory, libc.free, address)
    return np.frombuffer(memory, dtype, count).reshape(shape)


if b"__asan_init" not in Path(_simd.__file__).read_bytes():
    print(f"{_simd.__file__} was built without the sanitizers", file=sys.stderr)
    os._exit(1)  # Python would go on after an exception here
arrays.paged_zeros = guarded_zeros
