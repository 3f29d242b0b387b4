"""Sizes, and the bound that --memory puts on the process's peak resident size."""

import contextlib
import os
import re
import resource
import sys
from pathlib import Path

from jetools.runtime import cgroup
from jetools.runtime.errors import JetoolsError, UsageError

MIB = 1 << 20
# Python and NumPy alone take about a third of this.
SMALLEST_LIMIT = 128 * MIB
# Reserved from every limit for what no plan counts: thread stacks, the allocator's overhead, and
# modules that are imported later.
HEADROOM = 24 * MIB
# Address space for each of --threads: in each of up to three pools, a stack of 8 MiB and one of
# glibc's arenas of 64 MiB. Little of it is ever resident, but `ulimit -v` counts it all.
THREAD_ADDRESS_BYTES = 3 * 72 * MIB
_UNITS = "KMGT"


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([KMGT])(?:I?B)?", text.strip().upper())
    if not match:
        raise UsageError(f"{text!r} is not a size. Give a number and a unit, such as 512M or 4G.")
    return int(float(match[1]) * 1024 ** (_UNITS.index(match[2]) + 1))


def format_size(size: int) -> str:
    """Rounded up, so that a size named in an error is enough when given to --memory."""
    if size < 1024 * MIB:
        return f"{-(-size // MIB)}M"
    return f"{-(-size * 10 // (1024 * MIB)) / 10:g}G"


def machine_limit() -> int:
    """The largest resident size that the machine, the cgroup and `ulimit -v` allow."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, cgroup.memory_limit() or physical, _address_ceiling(1) or physical)


def address_limit() -> int | None:
    """The bytes that `ulimit -v` allows, if it is set."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def _address_ceiling(threads: int) -> int | None:
    """The resident size at which `ulimit -v` would be reached, with room for `threads`."""
    if (limit := address_limit()) is None:
        return None
    virtual, resident = _process_sizes()
    return max(limit - virtual + resident - (threads - 1) * THREAD_ADDRESS_BYTES, 1)


def release_freed_memory() -> None:
    """glibc keeps some freed memory for later use, and it would count as resident."""
    import ctypes  # slow to import, and --help does not need it

    with contextlib.suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)


def resident_size() -> int:
    return _process_sizes()[1]


def _process_sizes() -> tuple[int, int]:
    """This process's virtual and resident sizes, in bytes."""
    if sys.platform == "darwin":  # which has no /proc, and whose getrusage gives only the peak
        import psutil

        sizes = psutil.Process().memory_info()
        return sizes.vms, sizes.rss
    virtual, resident = map(int, Path("/proc/self/statm").read_text().split()[:2])
    return virtual * resource.getpagesize(), resident * resource.getpagesize()


def spare_memory(limit: int | None, needed: int, what: str, threads: int = 1) -> int:
    """The bytes left for buffers once `needed` more are taken; an error if they do not fit.

    With no `limit`, buffers get what is left of a quarter of the machine, as three stages may
    share a pipe, and `needed` may take up to all of it.
    """
    taken = resident_size() + HEADROOM + needed
    ceiling = limit or machine_limit()
    allowed = "--memory is" if limit else "this machine allows"
    remedy = "Raise --memory" if limit else "Use a larger machine"
    if (addressable := _address_ceiling(threads)) and addressable <= ceiling:
        ceiling, allowed, remedy = addressable, "ulimit -v leaves", "Raise that limit"
    if taken > ceiling:
        raise JetoolsError(
            f"{what} needs {format_size(taken + 8 * MIB)} of memory, but {allowed} "
            f"{format_size(ceiling)}. {remedy}, or make the vocabulary or the model smaller."
        )
    if limit == ceiling:
        return ceiling - taken
    return max(ceiling // 4 - taken, min(256 * MIB, (ceiling - taken) // 2))
