"""The CRC-32 of zlib and gzip. ISA-L computes it fast enough not to hold up a pipe."""

from isal.isal_zlib import crc32

__all__ = ["crc32"]
