"""A list of strings as two arrays of a container: UTF-8 bytes, and where each string ends."""

import itertools
from collections.abc import Sequence

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray
from jetools.runtime.threads import spans

# Python objects for all the strings at once would double the memory of a large vocabulary.
_AT_ONCE = 1 << 14


def pack_strings(name: str, strings: Sequence[str]) -> dict[str, AnyArray]:
    data, lengths = bytearray(), np.empty(len(strings), np.int64)
    for span in spans(len(strings), _AT_ONCE):
        # File names that are not UTF-8 reach Python with lone surrogates in them.
        encoded = [string.encode(errors="backslashreplace") for string in strings[span]]
        data += b"".join(encoded)
        lengths[span] = list(map(len, encoded))
    return {
        f"{name}.bytes": np.frombuffer(data, np.uint8),
        f"{name}.ends": np.cumsum(lengths, out=lengths),
    }


def unpack_strings(container: Container, name: str) -> list[str]:
    data = container.array(f"{name}.bytes", np.uint8, None).tobytes()
    bounds = np.concatenate([[0], container.array(f"{name}.ends", np.int64, None)])
    if bounds[-1] != len(data) or (np.diff(bounds) < 0).any():
        raise corrupt(container.label, f"the offsets of {name} are out of order")
    offsets = itertools.chain.from_iterable(
        bounds[span].tolist() for span in spans(len(bounds), _AT_ONCE)
    )
    try:
        return [data[start:end].decode() for start, end in itertools.pairwise(offsets)]
    except UnicodeDecodeError as error:
        raise corrupt(container.label, f"{name} is not UTF-8") from error
