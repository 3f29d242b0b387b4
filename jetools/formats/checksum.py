"""zlib's CRC-32, at a speed that does not hold up a pipe."""

import zlib

from jetools.formats import _records

_ALL_BITS = 0xFFFFFFFF  # zlib inverts the register on the way in and on the way out


def crc32(data: bytes | memoryview, checksum: int = 0) -> int:
    taken, folded = _records.crc_fold(data, checksum ^ _ALL_BITS)
    if taken:
        checksum = zlib.crc32(folded, _ALL_BITS)
    return zlib.crc32(data[taken:], checksum)
