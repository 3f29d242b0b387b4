"""A list of strings as two arrays of a container: UTF-8 bytes, and where each string ends."""

import itertools
from collections.abc import Sequence

import numpy as np

from jetools.formats.container import Container, corrupt
from jetools.runtime.arrays import AnyArray


def pack_strings(name: str, strings: Sequence[str]) -> dict[str, AnyArray]:
    # File names that are not UTF-8 reach Python with lone surrogates in them.
    encoded = [string.encode(errors="backslashreplace") for string in strings]
    return {
        f"{name}.bytes": np.frombuffer(b"".join(encoded), np.uint8),
        f"{name}.ends": np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded))),
    }


def unpack_strings(container: Container, name: str) -> list[str]:
    data = container.array(f"{name}.bytes", np.uint8, None).tobytes()
    bounds = np.concatenate([[0], container.array(f"{name}.ends", np.int64, None)])
    if bounds[-1] != len(data) or (np.diff(bounds) < 0).any():
        raise corrupt(container.label, f"the offsets of {name} are out of order")
    try:
        return [data[start:end].decode() for start, end in itertools.pairwise(bounds.tolist())]
    except UnicodeDecodeError as error:
        raise corrupt(container.label, f"{name} is not UTF-8") from error
