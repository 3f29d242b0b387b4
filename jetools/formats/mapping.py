"""Maps a file so that overwriting it does no harm.

A plain mapping would show the new bytes, or end the process with SIGBUS if the file is cut short.
Linux offers a lease: whoever opens the file for writing waits until we have made a copy. Without a
lease, the copy is made at the start.
"""

import contextlib
import fcntl
import mmap
import os
import signal
import threading
import time
import weakref

import numpy as np

from jetools.formats._remap import remap
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.memory import machine_limit
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans

# A file of this size is simply read. Without --memory, so is one of this share of the machine's.
_SMALL_BYTES, _SMALL_SHARE = 4 << 20, 1 / 16
# How long a writer may wait before a lease is looked at.
_POLL_SECONDS = 0.05


def lasting_mapping(descriptor: int, resources: Resources) -> mmap.mmap:
    """The bytes that the file `descriptor` has now. A large copy goes to --temp-dir."""
    status = os.fstat(descriptor)
    size, is_read_only = status.st_size, not status.st_mode & 0o222
    if (is_leased := size > _SMALL_BYTES and _take_lease(descriptor)) or is_read_only:
        mapping = mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)
        if is_leased:
            _Lease(mapping, descriptor).start()
        return mapping
    if size <= (_SMALL_BYTES if resources.memory else machine_limit() * _SMALL_SHARE):
        mapping = mmap.mmap(-1, size)
        for span in spans(size, _SMALL_BYTES):
            os.preadv(descriptor, [memoryview(mapping)[span]], span.start)
        return mapping
    with SpillFile(resources) as copy:
        for start in range(0, size, _SMALL_BYTES // 4):
            copy.append(np.frombuffer(os.pread(descriptor, _SMALL_BYTES // 4, start), np.uint8))
        return mmap.mmap(copy.descriptor, 0, prot=mmap.PROT_READ)


def _take_lease(descriptor: int) -> bool:
    try:
        # The usual signal of a waiting writer would end the process. This one is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except (OSError, AttributeError):  # another user's file, a network file system, or not Linux
        return False
    return True


class _Lease(threading.Thread):
    """Watches for a writer for as long as `mapping` is in use."""

    def __init__(self, mapping: mmap.mmap, descriptor: int) -> None:
        super().__init__(daemon=True)
        self._mapping, self._descriptor = weakref.ref(mapping), os.dup(descriptor)
        self._ending, self._has_ended = threading.Lock(), False
        _leases.add(self)

    def run(self) -> None:
        while self._mapping() and fcntl.fcntl(self._descriptor, fcntl.F_GETLEASE) == fcntl.F_RDLCK:
            time.sleep(_POLL_SECONDS)
        self.end()
        os.close(self._descriptor)

    def end(self) -> None:
        """Moves the mapping to a copy in memory, and lets any writer go on."""
        with self._ending:
            if self._has_ended:
                return
            if (mapping := self._mapping()) is not None:
                with open(os.memfd_create("model"), "wb") as copy:
                    done = 0
                    while sent := os.sendfile(copy.fileno(), self._descriptor, done, 1 << 30):
                        done += sent
                    remap(mapping, copy.fileno())
            self._has_ended = True
            # The system takes the lease from a process that has been suspended for long.
            with contextlib.suppress(BlockingIOError):
                fcntl.fcntl(self._descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def _end_leases() -> None:
    """A forked child would have the mappings, but not the threads that watch them."""
    for lease in list(_leases):
        lease.end()


_leases: weakref.WeakSet[_Lease] = weakref.WeakSet()
os.register_at_fork(before=_end_leases)
