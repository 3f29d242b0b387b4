"""Vectors as one array beside a list of words: NumPy's .npz, and safetensors."""

import json
import math
import re
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple, cast

import numpy as np

from jetools.formats.binary_vectors import check_finite
from jetools.formats.text_vectors import BLOCK_BYTES
from jetools.runtime.arrays import Floats
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans

# The safetensors library refuses a longer header.
MAX_SAFETENSORS_HEADER = 100_000_000
# A short word takes 8 bytes of a header, and over 60 as a Python string in a list.
_PARSED_JSON_GROWTH = 12
_SAFETENSORS_START = re.compile(rb'.{4}\0{4}\{\s*"', re.S)
_TENSOR_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}


class BlockedArray(NamedTuple):
    """An array that is written a block of rows at a time, so that it is never whole in memory."""

    dtype: str
    shape: tuple[int, ...]
    blocks: Iterable[Any]


def write_npz(output: Output, arrays: Mapping[str, BlockedArray]) -> None:
    """Unlike np.savez, this stores no date."""
    with zipfile.ZipFile(cast(IO[bytes], output), "w") as archive:
        for name, (dtype, shape, blocks) in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if "U" in dtype else zipfile.ZIP_STORED
            entry.external_attr = 0o644 << 16
            with archive.open(entry, "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for block in blocks:
                    member.write(np.asarray(block, dtype).tobytes())


def write_safetensors(
    output: Output,
    name: str,
    tensor: BlockedArray,
    words: Callable[[], Iterable[list[str]]] | None = None,
) -> None:
    """One tensor. `words` gives blocks of words for the metadata, and is called twice."""
    size = math.prod(tensor.shape) * np.dtype(tensor.dtype).itemsize
    kind = next(kind for kind, dtype in _TENSOR_TYPES.items() if dtype == tensor.dtype)
    described = json.dumps({"dtype": kind, "shape": tensor.shape, "data_offsets": [0, size]})

    def header() -> Iterator[bytes]:
        yield b"{"
        if words is not None:
            # Metadata can only be strings, so the list is JSON inside a JSON string.
            yield b'"__metadata__": {"words": "['
            for number, block in enumerate(words()):
                listed = ", " * bool(number) + json.dumps(block, ensure_ascii=False)[1:-1]
                yield json.dumps(listed, ensure_ascii=False)[1:-1].encode()
            yield b']"}, '
        yield f'"{name}": {described}}}'.encode()

    length = sum(map(len, header()))
    padding = -length % 8
    if length + padding > MAX_SAFETENSORS_HEADER:
        raise JetoolsError(
            f"{output.label}: {tensor.shape[0]:,} words do not fit the header of a safetensors "
            "file. Use --format npz, or fewer words with --top."
        )
    output.write(struct.pack("<Q", length + padding))
    for piece in header():
        output.write(piece)
    output.write(b" " * padding)
    for block in tensor.blocks:
        output.write(np.asarray(block, tensor.dtype).tobytes())


def read_npy_vectors(source: Input, resources: Resources) -> Floats:
    shape, by_column, dtype = _npy_header(source)
    if len(shape) != 2 or dtype.kind != "f":
        raise JetoolsError(f"{source.label}: it is not a matrix of floats, with a row for a word.")
    if by_column:
        return np.ascontiguousarray(_read_matrix(source, shape[::-1], dtype, resources).T)
    return _read_matrix(source, shape, dtype, resources)


def read_npy_words(source: Input, resources: Resources) -> list[str]:
    shape, _, dtype = _npy_header(source)
    if len(shape) != 1 or dtype.kind != "U" or not dtype.itemsize:
        raise JetoolsError(
            f"{source.label}: it is not an array of strings. Save the words with dtype=str."
        )
    words: list[str] = []
    for block in spans(shape[0], 1 + BLOCK_BYTES // dtype.itemsize):
        resources.spare_memory(2 * dtype.itemsize, f"holding even a part of {source.label}")
        data = _read(source, (block.stop - block.start) * dtype.itemsize)
        words += np.frombuffer(data, dtype).tolist()
    return words


class NotOneMatrixError(JetoolsError):
    """The file holds several tensors, or integers."""


def is_safetensors(head: bytes) -> bool:
    return _SAFETENSORS_START.match(head) is not None


def read_safetensors(source: Input, resources: Resources) -> tuple[list[str] | None, Floats]:
    """The only tensor of the file, and the words if its metadata has them."""
    (length,) = struct.unpack("<Q", _read(source, 8))
    if length > MAX_SAFETENSORS_HEADER:
        raise _broken(source, "corrupt")
    resources.spare_memory(_PARSED_JSON_GROWTH * length, f"reading the words of {source.label}")
    try:
        tensors = json.loads(_read(source, length))
        words = json.loads(tensors.pop("__metadata__", {}).get("words", "null"))
        matrices = [t for t in tensors.values() if len(t["shape"]) == 2]
        if len(tensors) != 1 or not matrices or matrices[0]["dtype"] not in _TENSOR_TYPES:
            raise NotOneMatrixError(
                f"{source.label}: it has {counted(len(tensors), 'tensor')}, but word vectors are "
                "one matrix of float16, float32 or float64. Save that alone."
            )
        shape = tuple(map(int, matrices[0]["shape"]))
        dtype = np.dtype(_TENSOR_TYPES[matrices[0]["dtype"]])
        if words is not None and not (type(words) is list and set(map(type, words)) <= {str}):
            raise TypeError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise _broken(source, "corrupt") from error
    return words, _read_matrix(source, shape, dtype, resources)


def _npy_header(source: Input) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        if np.lib.format.read_magic(source) == (1, 0):
            return np.lib.format.read_array_header_1_0(source)
        return np.lib.format.read_array_header_2_0(source)
    except ValueError as error:
        raise _broken(source, "corrupt") from error


def _read_matrix(
    source: Input, shape: tuple[int, ...], dtype: np.dtype[Any], resources: Resources
) -> Floats:
    if min(shape) < 1:
        raise JetoolsError(f"{source.label}: it holds no vectors.")
    row_bytes = shape[1] * dtype.itemsize
    if source.size is not None and source.size < shape[0] * row_bytes:
        raise _broken(source, "cut short")
    resources.spare_memory(4 * math.prod(shape), f"loading {source.label}")
    matrix = np.empty(shape, np.float32)
    for block in spans(shape[0], 1 + BLOCK_BYTES // row_bytes):
        data = _read(source, len(matrix[block]) * row_bytes)
        with np.errstate(over="ignore", invalid="ignore"):
            matrix[block] = np.frombuffer(data, dtype).reshape(-1, shape[1])
        check_finite(matrix[block], source.label, block.start)
    return matrix


def _read(source: Input, size: int) -> bytes:
    if len(data := source.read(size)) < size:
        raise _broken(source, "cut short")
    return data


def _broken(source: Input, problem: str) -> JetoolsError:
    return JetoolsError(f"{source.label}: it is {problem}. Copy or download it again.")
