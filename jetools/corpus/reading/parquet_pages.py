"""Checks the headers of Parquet's pages, as pyarrow allocates whatever size one of them claims."""

import io
from collections.abc import Iterable
from typing import IO, Any

# Fields of a page's header, in parquet.thrift. The first field of the last is a number of values.
_SIZE, _STORED_SIZE, _DICTIONARY = 2, 3, 7
# What a decoded value of a dictionary takes, besides its bytes.
_VALUE_BYTES = 4


def largest_pages(stream: IO[bytes], columns: Iterable[Any]) -> int:
    """The sum of each column chunk's largest page. It raises ValueError for a damaged one."""
    total, file_size = 0, stream.seek(0, io.SEEK_END)
    for column in columns:
        at = min(filter(None, [column.dictionary_page_offset, column.data_page_offset]), default=0)
        end, largest = at + column.total_compressed_size, 0
        while at < end:
            stream.seek(at)
            header = _struct(stream)
            size, stored = header[_SIZE], header[_STORED_SIZE]
            at, values = stream.tell() + stored, header.get(_DICTIONARY, {1: 0})[1]
            if not (
                0 <= values <= size <= column.total_uncompressed_size
                and stored >= 0
                and at <= file_size
            ):
                raise ValueError("a page claims an impossible size")
            largest = max(largest, size + _VALUE_BYTES * values, stored)
        total += largest
    return total


def _struct(stream: IO[bytes], depth: int = 0) -> dict[int, Any]:
    """The numbers and structs of a struct in Thrift's compact protocol, by their fields' ids."""
    found: dict[int, Any] = {}
    field = 0
    while byte := ord(stream.read(1)):
        field, kind = field + (byte >> 4) if byte >> 4 else _integer(stream), byte & 15
        if kind in (4, 5, 6):
            found[field] = _integer(stream)
        elif kind == 8:
            stream.seek(_unsigned(stream), io.SEEK_CUR)
        elif kind == 12 and depth < 3:
            found[field] = _struct(stream, depth + 1)
        elif kind not in (1, 2):  # these are true and false
            raise ValueError("a page's header is damaged")
    return found


def _unsigned(stream: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 70, 7):
        number |= ((byte := ord(stream.read(1))) & 127) << shift
        if byte < 128:
            break
    return number


def _integer(stream: IO[bytes]) -> int:
    number = _unsigned(stream)
    return number >> 1 ^ -(number & 1)
