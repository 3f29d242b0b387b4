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
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, cgroup.memory_limit() or physical)


def release_freed_memory() -> None:
    """glibc keeps some freed memory for later use, and it would count as resident."""
    import ctypes  # slow to import, and --help does not need it

    with contextlib.suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)


def resident_size() -> int:
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    except OSError:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak if sys.platform == "darwin" else peak * 1024


def spare_memory(limit: int | None, needed: int = 0, what: str = "this stage") -> int:
    """The bytes left for buffers once `needed` more are taken; an error if they do not fit.

    With no `limit`, buffers get what is left of a quarter of the machine, as three stages may
    share a pipe, and `needed` may take up to all of it.
    """
    taken = resident_size() + HEADROOM + needed
    ceiling = limit or machine_limit()
    if taken > ceiling:
        allowed = "--memory is" if limit else "this machine allows"
        remedy = "Raise --memory" if limit else "Use a larger machine"
        raise JetoolsError(
            f"{what} needs {format_size(taken + 8 * MIB)} of memory, but {allowed} "
            f"{format_size(ceiling)}. {remedy}, or make the vocabulary or the model smaller."
        )
    if limit:
        return limit - taken
    return max(ceiling // 4 - taken, min(256 * MIB, (ceiling - taken) // 2))
