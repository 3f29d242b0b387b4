"""The one file layout behind vocabularies, records, models and checkpoints (docs/formats.md)."""

import contextlib
import dataclasses
import functools
import json
import math
import mmap
import os
import struct
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from jetools.formats.checksum import crc32
from jetools.formats.mapping import lasting_mapping
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import Output
from jetools.runtime.resources import Resources
from jetools.runtime.threads import Job, spans

Header = dict[str, Any]

MAGIC = b"\x89JET\r\n\x1a\n"
# A file has version 2 only if its header's `requires` list names features that a reader of
# version 1 would misread. All other files stay readable by every release.
VERSION = 2
# The features that this release can read.
FEATURES: frozenset[str] = frozenset(
    {
        "aliases",
        "phrases",
        "spaced-tokens",
        "spellings",
        "stop-phrases",
        "stopword-digests",
        "text-fields",
        "unicode-tokenizer",
    }
)
ALIGNMENT = 64
MAX_JSON_BYTES = 16 << 20
MAX_CHUNK_BYTES = 64 << 20
DTYPES = ("|u1", "<u2", "<u4", "<u8", "<i4", "<i8", "<f4", "<f8")
# What each kind is called in a message, and the command that makes it.
KINDS = {
    "vocabulary": ("a vocabulary", "jetools vocab"),
    "records": ("co-occurrence records", "jetools cooccur"),
    "wemap": ("a WeMAP model", "jetools train-wemap"),
    "ste": ("an STE model", "jetools train-ste"),
    "checkpoint": ("a checkpoint", "--checkpoint"),
    "index": ("a search index", "jetools index"),
}

_MODEL_KINDS = ("wemap", "ste", "index")

_PREAMBLE = struct.Struct("<8sI16s")
_FRAME = struct.Struct("<4sIQ")
_CHECKSUM = struct.Struct("<I")
_HEAD, _ARRAY, _CHUNK, _END = b"HEAD", b"ARRY", b"CHNK", b"END "
_PIECE_BYTES = 1 << 20
# A larger weight marks a damaged model: training would have stopped as diverged long before, and
# its square could overflow float32.
_LARGEST_WEIGHT = 1e15


class RowSource(Protocol):
    """Stands in for an array that is never whole in memory: it gives runs of rows."""

    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, rows: slice, /) -> AnyArray: ...


class Rows(RowSource, Protocol):
    """A RowSource that can also be written to, a run of rows at a time."""

    def __setitem__(self, rows: slice, values: AnyArray, /) -> None: ...


Arrays = Mapping[str, AnyArray | Rows]
ArraySources = Mapping[str, AnyArray | RowSource]


def is_container(source: Input) -> bool:
    """True also for a container that is cut short or damaged within its magic number."""
    start = source.head[: len(MAGIC)]
    if len(start) < len(MAGIC):
        return bool(start) and MAGIC.startswith(start)
    return sum(a != b for a, b in zip(start, MAGIC, strict=True)) <= 1


def peek_kind(source: Input) -> str:
    """The kind that a container claims, unchecked, so that the right reader can be chosen."""
    return _kind(_PREAMBLE.unpack_from(source.head.ljust(_PREAMBLE.size, b"\0"))[2])


def peek_version(source: Input) -> int:
    return int(_PREAMBLE.unpack_from(source.head)[1])


def peek_trailer(source: Input) -> Header:
    """The trailer of a regular file, without reading the chunks before it."""
    assert source.descriptor is not None and source.size is not None
    tail = os.pread(source.descriptor, _PIECE_BYTES, max(source.size - _PIECE_BYTES, 0))
    _, found, block = tail.rpartition(_END)
    # After the frame and its checksum come the JSON, its checksum, and that of no payload.
    text = block[_FRAME.size - len(_END) + _CHECKSUM.size : -2 * _CHECKSUM.size]
    if found and block.endswith(_CHECKSUM.pack(crc32(text)) + _CHECKSUM.pack(0)):
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(trailer := _parse_json(text), dict):
                return trailer
    raise JetoolsError(
        f"{source.label}: its end marker is missing, so it is cut short or corrupt. Copy it or "
        "make it again."
    )


def _parse_json(text: bytes) -> Any:
    """Python's parser would let NaN and infinity in, which JSON lacks and no writer makes."""

    def finite(number: str) -> float:
        if not math.isfinite(value := float(number)):
            raise ValueError(number)
        return value

    return json.loads(text, parse_float=finite, parse_constant=finite)


def _kind(padded: bytes) -> str:
    return padded.rstrip(b"\0").decode(errors="replace")


def corrupt(label: str, detail: str) -> JetoolsError:
    return JetoolsError(f"{label}: the file is corrupt ({detail}). Copy it or make it again.")


class ContainerWriter:
    """Writes in one pass, so a pipe will do: the header, arrays, chunks, then `finish`.

    The header, or any section of it, names the features that it needs in a `requires` list.
    """

    def __init__(self, output: Output, kind: str, header: Header) -> None:
        self._output, self._offset, self._blocks = output, 0, 0
        sections = [header, *(value for value in header.values() if isinstance(value, dict))]
        features = sorted({name for section in sections for name in section.get("requires", ())})
        self._checked([_PREAMBLE.pack(MAGIC, VERSION if features else 1, kind.encode())])
        self._block(_HEAD, {**header, "requires": features} if features else header, 0, [])

    def arrays(self, arrays: ArraySources) -> None:
        """Strided arrays, such as rows without their padding, are copied a piece at a time."""
        for name, array in arrays.items():
            if array.dtype.str not in DTYPES or not array.shape:
                raise ValueError(f"cannot store {name}: {array.dtype}, shape {array.shape}")
            pieces = (_as_bytes(array[rows]) for rows in _row_spans(array))
            description = {"name": name, "dtype": array.dtype.str, "shape": array.shape}
            self._block(_ARRAY, description, _size(array), pieces)

    def array_in_pieces(
        self, name: str, dtype: type[np.generic], length: int, pieces: Iterable[AnyArray]
    ) -> None:
        """A one-dimensional array that is made as it is written."""
        description = {"name": name, "dtype": np.dtype(dtype).str, "shape": [length]}
        self._block(_ARRAY, description, length * np.dtype(dtype).itemsize, map(_as_bytes, pieces))

    def claim_chunk(self, items: AnyArray) -> Job:
        """As `Output.claim`: the job also computes the checksum."""
        if items.nbytes > MAX_CHUNK_BYTES:
            raise ValueError(f"a chunk of {items.nbytes} bytes is over the limit")
        head, payload = self._head(_CHUNK, {}, items.nbytes), _as_bytes(items)
        size = len(head) + len(payload) + _CHECKSUM.size
        self._offset += size
        return self._output.claim(size, lambda: [head, payload, _CHECKSUM.pack(crc32(payload))])

    def finish(self, trailer: Header | None = None) -> None:
        self._block(_END, {**(trailer or {}), "blocks": self._blocks}, 0, [])

    def _block(self, tag: bytes, description: Header, size: int, pieces: Iterable[Any]) -> None:
        self._offset += self._output.write(self._head(tag, description, size))
        self._checked(pieces)

    def _head(self, tag: bytes, description: Header, size: int) -> bytes:
        """All of the next block that comes before its payload."""
        text = json.dumps(description, sort_keys=True, allow_nan=False).encode()
        payload_at = self._offset + _FRAME.size + len(text) + 2 * _CHECKSUM.size
        text += b" " * (-payload_at % ALIGNMENT)
        if len(text) > MAX_JSON_BYTES:
            raise ValueError(f"a header of {len(text)} bytes is over the limit")
        self._blocks += 1
        parts = _FRAME.pack(tag, len(text), size), text
        return b"".join(part + _CHECKSUM.pack(crc32(part)) for part in parts)

    def _checked(self, pieces: Iterable[Any]) -> None:
        checksum = 0
        for piece in pieces:
            checksum = crc32(piece, checksum)
            self._offset += self._output.write(piece)
        self._offset += self._output.write(_CHECKSUM.pack(checksum))


class ContainerReader:
    """Reads in one pass and checks every byte: `arrays`, then `chunks`, which sets `trailer`.

    With `resources`, an array that would not fit in memory is refused before it is read.
    """

    def __init__(
        self, source: Input, kinds: Collection[str] = KINDS, resources: Resources | None = None
    ) -> None:
        self._source, self.label, self._resources = source, source.label, resources
        self._offset, self._blocks = 0, -1
        # Whether chunks are left for other threads to read, so that the stream has lost its place.
        self._skipping = False
        self.trailer: Header = {}
        self.version, self.kind = self._read_preamble(kinds)
        self._advance()
        if self._tag != _HEAD:
            raise corrupt(self.label, "no header")
        self.header = self._description
        self._check_features()
        self._checked(self._size)
        self._advance()

    def arrays(
        self, mapped: bool = False, into: Arrays | None = None, lasting: bool = False
    ) -> dict[str, AnyArray]:
        """`mapped` gives read-only views of a regular file; `into` fills arrays that exist.

        The views are `lasting` if they must stay as they are when the file is overwritten.
        For stand-ins, the result has an empty array, which shows that they were filled.
        """
        descriptor = self._source.descriptor if mapped else None
        if descriptor is not None and lasting:
            mapping: mmap.mmap | None = lasting_mapping(descriptor, self._resources or Resources())
        else:
            mapping = None if descriptor is None else mmap.mmap(descriptor, 0, prot=mmap.PROT_READ)
        arrays = {}
        while self._tag == _ARRAY:
            name, dtype, shape = self._array_description()
            if into and name in into:
                target = into[name]
                if (target.dtype, target.shape) != (dtype, shape):
                    raise corrupt(self.label, f"{name} has the wrong shape")
                if isinstance(target, np.ndarray):
                    self._payload(array := target)
                else:
                    self._payload_by_rows(target)
                    array = np.empty(0, dtype)
            elif mapping is not None:
                if self._offset + self._size > len(mapping):
                    raise self._cut_short()
                array = np.ndarray(shape, dtype, mapping, self._offset)
                array.flags.writeable = False
                self._payload(None)
            else:
                if self._resources:
                    self._resources.check_loading(self._size, f"a part of {self.label}")
                array = np.empty(shape, dtype)
                self._payload(array)
            arrays[name] = array
            self._advance()
        return arrays

    def chunks(self) -> Iterator[AnyArray]:
        """Each chunk as fresh, writable bytes. Run this to its end even if there are none."""
        return (read() for _, read in self.lazy_chunks())

    def lazy_chunks(self) -> Iterator[tuple[int, Callable[[], AnyArray]]]:
        """Each chunk's size, and what gives its checked bytes. Any thread may call that.

        From a regular file, it is also what reads them.
        """
        self._skipping = self._source.descriptor is not None
        while self._tag == _CHUNK:
            if (size := self._size) > MAX_CHUNK_BYTES:
                raise corrupt(self.label, "a chunk is larger than the format allows")
            stored = None
            if not self._skipping:
                stored = np.empty(size + _CHECKSUM.size, np.uint8)
                if self._source.readinto(stored.data) < len(stored):
                    raise self._cut_short()
            yield size, functools.partial(self._chunk, self._offset, size, stored)
            self._offset += size + _CHECKSUM.size
            self._advance()
        if self._tag != _END or self._description.pop("blocks", None) != self._blocks:
            raise corrupt(self.label, "blocks are missing or out of order")
        self._checked(self._size)
        if self._read(1):
            raise JetoolsError(
                f"{self.label}: there is more data after the end marker. Files cannot be joined "
                "with cat; use `jetools merge`."
            )
        self.trailer = self._description

    def finish(self) -> None:
        """Check the rest of the file, up to its end marker."""
        for _ in self.chunks():
            pass

    def _chunk(self, offset: int, size: int, stored: AnyArray | None) -> AnyArray:
        if stored is None:
            stored = np.empty(size + _CHECKSUM.size, np.uint8)
            if self._source.read_at(offset, stored.data) < len(stored):
                raise self._cut_short()
        if stored[size:].tobytes() != _CHECKSUM.pack(crc32(stored[:size].data)):
            raise corrupt(self.label, f"wrong checksum before byte {offset + len(stored):,}")
        return stored[:size]

    def _read(self, size: int) -> bytes:
        if not self._skipping:
            return self._source.read(size)
        data = memoryview(bytearray(size))
        return bytes(data[: self._source.read_at(self._offset, data)])

    def _read_preamble(self, kinds: Collection[str]) -> tuple[int, str]:
        wanted = " or ".join(KINDS[kind][0] for kind in kinds)
        makers = " or ".join(f"`{KINDS[kind][1]}`" for kind in kinds)
        remedy = f"This needs {wanted}, from {makers}." if kinds is not KINDS else "Check the path."
        if not self._source.head:
            raise JetoolsError(f"{self.label}: it is empty. Did the command that writes it fail?")
        if not is_container(self._source):
            raise JetoolsError(f"{self.label}: not a jetools file. {remedy}")
        _, version, padded_kind = _PREAMBLE.unpack(self._checked(_PREAMBLE.size))
        kind = _kind(padded_kind)
        if version > VERSION or kind not in KINDS:
            raise JetoolsError(
                f"{self.label}: written by a newer jetools (kind {kind!r}, format {version}; this "
                f"one reads up to format {VERSION}). Upgrade jetools."
            )
        if kind not in kinds:
            raise JetoolsError(f"{self.label}: it holds {KINDS[kind][0]}. {remedy}")
        return version, kind

    def _check_features(self) -> None:
        features = self.header.get("requires", [])
        if not isinstance(features, list) or not all(isinstance(name, str) for name in features):
            raise corrupt(self.label, "`requires` is not a list of names")
        if unknown := [name for name in features if name not in FEATURES]:
            raise JetoolsError(
                f"{self.label}: it needs {', '.join(map(repr, unknown))}, which this jetools "
                "lacks. Upgrade jetools."
            )

    def _advance(self) -> None:
        """Read the next block up to its payload."""
        self._tag, text_size, self._size = _FRAME.unpack(self._checked(_FRAME.size))
        if text_size > MAX_JSON_BYTES or (self._size and self._tag not in (_ARRAY, _CHUNK)):
            raise corrupt(self.label, "a header is larger than the format allows")
        block_end = self._offset + text_size + self._size + 2 * _CHECKSUM.size
        if self._source.size is not None and block_end > self._source.size:
            raise self._cut_short()
        try:
            self._description: Header = _parse_json(self._checked(text_size))
        except (ValueError, RecursionError) as error:
            raise corrupt(self.label, "a header is not JSON") from error
        if not isinstance(self._description, dict):
            raise corrupt(self.label, "a header is not a JSON object")
        self._blocks += 1

    def _array_description(self) -> tuple[str, np.dtype[Any], tuple[int, ...]]:
        name, dtype, shape = (self._description.get(key) for key in ("name", "dtype", "shape"))
        if (
            isinstance(name, str)
            and dtype in DTYPES
            and isinstance(shape, list)
            and 1 <= len(shape) <= 4
            and all(type(extent) is int and extent >= 0 for extent in shape)
            and math.prod(max(extent, 1) for extent in shape) < 1 << 48
            and math.prod(shape) * np.dtype(dtype).itemsize == self._size
        ):
            return name, np.dtype(dtype), tuple(shape)
        raise corrupt(self.label, "an array does not match its description")

    def _payload(self, target: AnyArray | None) -> None:
        """Check the payload, and keep it if given a contiguous array to fill."""
        if target is not None and not target.flags.c_contiguous:
            raise ValueError("the array to fill must be contiguous")
        scratch = np.empty(min(self._size, _PIECE_BYTES), np.uint8) if target is None else target
        buffer, checksum, usable = _as_bytes(scratch), 0, True
        is_model = self.kind in _MODEL_KINDS
        holds_weights = is_model and (self._tag, self._description.get("dtype")) == (_ARRAY, "<f4")
        for start in range(0, self._size, _PIECE_BYTES):
            piece = buffer[0 if target is None else start :][
                : min(_PIECE_BYTES, self._size - start)
            ]
            if self._source.readinto(piece) < len(piece):
                raise self._cut_short()
            checksum = crc32(piece, checksum)
            if holds_weights:  # now, while the piece is in the cache and no page is mapped
                weights = np.frombuffer(piece, np.float32)
                usable &= bool(-_LARGEST_WEIGHT < weights.min() <= weights.max() < _LARGEST_WEIGHT)
        self._offset += self._size
        self._verify(checksum)
        if not usable:
            name = self._description["name"]
            raise corrupt(self.label, f"{name} holds NaN or infinity, or a number near that")

    def _payload_by_rows(self, target: Rows) -> None:
        checksum = 0
        for rows in _row_spans(target):
            data = self._exactly(_size(target) // target.shape[0] * (rows.stop - rows.start))
            checksum = crc32(data, checksum)
            target[rows] = np.frombuffer(data, target.dtype).reshape(-1, *target.shape[1:])
        self._verify(checksum)

    def _checked(self, size: int) -> bytes:
        data = self._exactly(size)
        self._verify(crc32(data))
        return data

    def _verify(self, checksum: int) -> None:
        if self._exactly(_CHECKSUM.size) != _CHECKSUM.pack(checksum):
            raise corrupt(self.label, f"wrong checksum before byte {self._offset:,}")

    def _exactly(self, size: int) -> bytes:
        data = self._read(size)
        if len(data) < size:
            raise self._cut_short()
        self._offset += size
        return data

    def _cut_short(self) -> JetoolsError:
        return JetoolsError(
            f"{self.label}: it is cut short. The command or copy that wrote it did not finish; "
            "run that again."
        )


@dataclasses.dataclass(frozen=True)
class Container:
    """A file's header and arrays. Its accessors turn a missing or odd part into a clear error."""

    label: str
    kind: str
    header: Header
    arrays: Mapping[str, AnyArray]

    def array(self, name: str, dtype: type[np.generic], *shape: int | None) -> AnyArray:
        """The array, if it has this type and shape; None stands for any extent."""
        array = self.arrays.get(name)
        if (
            array is None
            or array.dtype != dtype
            or array.ndim != len(shape)
            or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True))
        ):
            raise corrupt(self.label, f"the array {name} is missing or has the wrong shape")
        return array

    def field(self, path: str, expected: type | tuple[type, ...]) -> Any:
        """The header's value at a dotted path such as "options.dim", if it has this type."""
        value: Any = self.header
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if not isinstance(value, expected):
            raise corrupt(self.label, f"the header lacks {path}")
        return value


def write_container(output: Output, kind: str, header: Header, arrays: ArraySources) -> None:
    writer = ContainerWriter(output, kind, header)
    writer.arrays(arrays)
    writer.finish()


def read_container(
    source: Input, kinds: Collection[str] = KINDS, resources: Resources | None = None
) -> Container:
    """Check the whole file. A regular file is mapped, and a model outlasts changes to it."""
    reader = ContainerReader(source, kinds, resources)
    arrays = reader.arrays(mapped=True, lasting=reader.kind in _MODEL_KINDS)
    reader.finish()
    return Container(reader.label, reader.kind, reader.header, arrays)


def load_container(location: Location, kinds: Collection[str] = KINDS) -> Container:
    with open_input(location) as source:
        return read_container(source, kinds)


def _as_bytes(array: AnyArray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _size(array: AnyArray | RowSource) -> int:
    return math.prod(array.shape) * array.dtype.itemsize


def _row_spans(array: AnyArray | RowSource) -> Iterator[slice]:
    length = array.shape[0]
    return spans(length, max(1, _PIECE_BYTES * length // max(_size(array), 1)))
