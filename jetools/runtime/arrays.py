"""Array types, and memory laid out for the kernels."""

import contextlib
import math
import mmap
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.uint32]
Counts = NDArray[np.int64]
AnyArray = NDArray[Any]
Scalar = TypeVar("Scalar", bound=np.generic)

# The floats in a cache line of 64 bytes.
LINE_FLOATS = 16
# The size of a transparent huge page on Linux.
HUGE_PAGE = 2 << 20


def row_stride(dim: int) -> int:
    """The floats in a row of `dim` values padded to whole cache lines."""
    return -(-dim // LINE_FLOATS) * LINE_FLOATS


def paged_zeros(
    shape: int | tuple[int, ...], dtype: type[Scalar] | np.dtype[Scalar]
) -> NDArray[Scalar]:
    """Page-aligned zeros, on huge pages if there are any, returned to the system when freed."""
    count = shape if isinstance(shape, int) else math.prod(shape)
    size = count * np.dtype(dtype).itemsize
    slack = HUGE_PAGE if size >= HUGE_PAGE else 0
    try:
        region = mmap.mmap(-1, max(size + slack, 1), flags=mmap.MAP_PRIVATE)
    except (OSError, OverflowError) as error:
        raise MemoryError from error
    start = 0
    if slack and hasattr(mmap, "MADV_HUGEPAGE"):
        start = -np.frombuffer(region, np.uint8).ctypes.data % HUGE_PAGE
        with contextlib.suppress(OSError):
            region.madvise(mmap.MADV_HUGEPAGE, start, size - size % HUGE_PAGE)
    return np.frombuffer(region, dtype, count, start).reshape(shape)


def unit_rows(rows: AnyArray) -> Floats:
    """Rows scaled to length 1; a row of zeros stays so."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), np.float32)
