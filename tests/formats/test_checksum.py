import zlib

import numpy as np

from jetools.formats.checksum import crc32


def test_it_is_zlibs_checksum_at_any_length_alignment_and_start():
    random = np.random.default_rng(0)
    data = memoryview(random.bytes(300_000))
    for size in [0, 1, 63, 64, *range(4090, 4230), 299_000]:
        piece, start = data[random.integers(100) :][:size], int(random.integers(2**32))
        assert crc32(piece) == zlib.crc32(piece)
        assert crc32(piece, start) == zlib.crc32(piece, start)
