"""Compresses an output whose name asks for it."""

import bz2
import lzma
import os
import sys
from collections.abc import Callable
from typing import Any

from jetools.runtime.messages import warn

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


def _gzip() -> Any:
    from isal import isal_zlib

    return isal_zlib.compressobj(wbits=16 + isal_zlib.MAX_WBITS)


# xz's default preset needs 94 MiB and would be slower than any stage; preset 1 needs 9 MiB.
_COMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": _gzip,
    ".bz2": bz2.BZ2Compressor,
    ".xz": lambda: lzma.LZMACompressor(preset=1),
    ".zst": zstd.ZstdCompressor,
    ".zstd": zstd.ZstdCompressor,
}
_UNSUPPORTED = (".zip", ".7z", ".lz4", ".br", ".tar", ".tgz")


def compressor_for(name: str) -> Any:
    """An object with `compress` and `flush` for a name such as x.gz; else None."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix in _UNSUPPORTED:
        warn(
            f"{name} will not be a {suffix} file. To compress it, end the name in .gz, .xz or .zst."
        )
    return _COMPRESSORS[suffix]() if suffix in _COMPRESSORS else None
