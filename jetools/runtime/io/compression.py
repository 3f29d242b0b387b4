"""Finds the modules of compression, and compresses an output whose name asks for it."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import warn

ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def codec(module: str, label: str) -> Any:
    """Python may be built without bz2, lzma or zstd, so each is imported when a file needs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise JetoolsError(
            f"{label}: its compression needs the module {module}, which this Python lacks. "
            "Use gzip or no compression, or another Python."
        ) from error


# xz's default preset needs 94 MiB and would be slower than any stage; preset 1 needs 9 MiB.
_COMPRESSORS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    ".gz": ("isal.isal_zlib", lambda zlib: zlib.compressobj(wbits=16 + zlib.MAX_WBITS)),
    ".bz2": ("bz2", lambda bz2: bz2.BZ2Compressor()),
    ".xz": ("lzma", lambda lzma: lzma.LZMACompressor(preset=1)),
    **dict.fromkeys([".zst", ".zstd"], (ZSTD, lambda zstd: zstd.ZstdCompressor())),
}
_UNSUPPORTED = (".zip", ".7z", ".lz4", ".br", ".tar", ".tgz")


def compressor_for(name: str) -> Any:
    """An object with `compress` and `flush` for a name such as x.gz; else None."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix in _UNSUPPORTED:
        warn(
            f"{name} will not be a {suffix} file. To compress it, end the name in .gz, .xz or .zst."
        )
    if suffix not in _COMPRESSORS:
        return None
    module, start = _COMPRESSORS[suffix]
    return start(codec(module, name))
