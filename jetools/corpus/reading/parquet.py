"""Parquet, in which each row is a document. Only the wanted columns are read, a page at a time."""

import contextlib
import datetime
import functools
import io
import os
from collections.abc import Callable, Iterator
from typing import IO, Any

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document
from jetools.corpus.reading.findings import UnreadableError
from jetools.corpus.reading.records import Record, record_document
from jetools.formats.decoding import AS_WINDOWS_1252
from jetools.formats.tables import find_column
from jetools.runtime.errors import JetoolsError, file_error
from jetools.runtime.memory import MIB

# The magic number, and the first byte of a page's header or of the footer.
_SIGNATURE = b"PAR1\x15"
# What importing pyarrow and reading a first small file add to the resident size.
_LIBRARY_BYTES = 56 * MIB
# A page is held compressed and decompressed, and a dictionary page once more, decoded. The
# next page arrives before the last is freed.
_PAGE_COPIES = 4
_BUFFER_BYTES = 1 << 16
# A batch has about this much text, and few enough rows that a run of long ones does little harm.
_BATCH_BYTES = 1 << 18
_MOST_BATCH_ROWS = 128


def open_parquet(file: CorpusFile, guessing: bool) -> Iterator[Document] | None:
    if guessing and not (file.source.head.startswith(_SIGNATURE) or file.has_extension("parquet")):
        return None
    file.check_parsing_memory("Parquet", _LIBRARY_BYTES)
    parquet = file.library("pyarrow.parquet", "parquet", "a Parquet file")
    arrow = file.library("pyarrow", "parquet", "a Parquet file")
    if file.source.descriptor is not None:  # a wrong column can be found at once
        with _opened(file, arrow, parquet) as (table, _):
            _columns(file, table.schema_arrow)
    return _documents(file, arrow, parquet)


def _documents(file: CorpusFile, arrow: Any, parquet: Any) -> Iterator[Document]:
    request, number = file.request, 0
    with _opened(file, arrow, parquet) as (table, stream):
        columns = _columns(file, table.schema_arrow)
        for group in range(table.num_row_groups):
            for record in _records(table, group, columns, stream):
                number += 1
                if document := record_document(file, number, record, "row"):
                    yield document
        if number != table.metadata.num_rows:
            raise ValueError(f"{number:,} rows instead of {table.metadata.num_rows:,}")
        id_field = request.options.id_field or ("id" if "id" in columns else None)
        used = {name for key, name in columns.items() if key != name or _is_nested(table, name)}
        unused = [name for name in table.schema_arrow.names if name not in used]
        file.report_fields(request.text_fields, id_field, unused)


def _is_nested(table: Any, name: str) -> bool:
    return bool(table.schema_arrow.field(name).type.num_fields)


def _columns(file: CorpusFile, schema: Any) -> dict[str, str]:
    """The columns to read, by their names as they were asked for."""
    request, columns = file.request, {}
    names = schema.names
    known = [path for field in schema for path in _paths(field.name, field.type)]
    fields = file.own_fields(lambda field: find_column(names, field) is not None)
    for field in filter(None, [*request.text_fields, request.options.id_field, *fields]):
        key = field if find_column(names, field) is not None else field.partition(".")[0]
        column = find_column(names, key)
        inner = [part for part in field[len(key) :].split(".")[1:] if not part.isdecimal()]
        path = ".".join([key if column is None else names[column], *inner])
        if column is None or not any(f"{k}.".startswith(f"{path}.") for k in known):
            raise file.no_such_field("column", field, known, is_text=False)
        columns[key] = names[column]
    if not request.options.id_field and (column := find_column(names, "id")) is not None:
        columns["id"] = names[column]
    return columns


def _paths(name: str, kind: Any) -> Iterator[str]:
    """The paths to a column's values, as --text-field spells them."""
    if hasattr(kind, "value_field"):  # a list
        yield from _paths(name, kind.value_type)
    elif kind.num_fields:
        for at in range(kind.num_fields):
            yield from _paths(f"{name}.{kind.field(at).name}", kind.field(at).type)
    else:
        yield name


def _records(table: Any, group: int, columns: dict[str, str], stream: "_Pages") -> Iterator[Record]:
    names = list(dict.fromkeys(columns.values()))
    stream.expansion = functools.cache(functools.partial(_expansion, table, group, names))
    # The stored size says little about a row's, as a repeated text is stored once.
    for batch in table.iter_batches(1, [group], names, use_threads=False):
        fitting = _BATCH_BYTES * len(batch) // max(batch.get_total_buffer_size(), 1)
        table.reader.set_batch_size(max(min(fitting, 4 * len(batch), _MOST_BATCH_ROWS), 1))
        values = [_values(batch.column(name)) for name in columns.values()]
        for row in zip(*values, strict=True):
            yield dict(zip(columns, row, strict=True))


def _expansion(table: Any, group: int, names: list[str]) -> float:
    """Call it only once reading has begun, which checks these columns' descriptions.

    pyarrow aborts the process if a damaged one is asked for directly.
    """
    about, prefixes = table.metadata.row_group(group), tuple(f"{name}." for name in names)
    paths = enumerate(column.path for column in table.schema)
    read = [about.column(at) for at, path in paths if f"{path}.".startswith(prefixes)]
    compressed: int = sum(chunk.total_compressed_size for chunk in read)
    return float(sum(chunk.total_uncompressed_size for chunk in read) / max(compressed, 1))


def _values(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind.startswith("timestamp[ns"):  # Python's datetime stops at microseconds
        column = column.cast("timestamp[us]", safe=False)
    values: list[Any] = column.to_pylist()
    return values if kind.endswith("string") else list(map(_as_json_would, values))


def _as_json_would(value: Any) -> Any:
    """Numbers, dates and bytes as strings, which is how the reader of JSON hands them on."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {key: _as_json_would(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json_would, value))
    if isinstance(value, bytes):
        return value.decode(errors=AS_WINDOWS_1252)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float):  # pandas stores whole numbers so, if one of them is missing
        return None if value != value else repr(value).removesuffix(".0")
    return str(value)


class _Pages(io.RawIOBase):
    """The file as pyarrow reads it. A long read is one page, whose size nothing else tells.

    `expansion` tells how many times larger the pages are once they are decompressed.
    """

    def __init__(self, file: CorpusFile, stream: IO[bytes]) -> None:
        self._file, self._stream = file, stream
        self.expansion: Callable[[], float] = lambda: 1.0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > _BUFFER_BYTES:
            needed = _LIBRARY_BYTES + int(_PAGE_COPIES * self.expansion() * size)
            self._file.check_parsing_memory("one of its pages", needed)
        return self._stream.read(size)


@contextlib.contextmanager
def _opened(file: CorpusFile, arrow: Any, parquet: Any) -> Iterator[tuple[Any, _Pages]]:
    with _seekable(file) as seekable:
        stream, is_open = _Pages(file, seekable), False
        try:
            table = _parquet_file(arrow, parquet, stream)
            is_open = True
            yield table, stream
        except (arrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
            if isinstance(error, OSError) and error.errno:
                raise file_error(file.label, "read it", error) from error
            cause = " ".join(str(error).split())[:200].rstrip(".")
            # A file cannot be skipped once some of it has been handed on.
            raise (JetoolsError if is_open else UnreadableError)(
                f"{file.label}: it is not a whole Parquet file ({cause}). Copy or write it again."
            ) from error


def _parquet_file(arrow: Any, parquet: Any, stream: _Pages) -> Any:
    """It allocates with malloc, as Arrow's default pool keeps some 40 MiB more resident."""
    default_pool = arrow.default_memory_pool()
    arrow.set_memory_pool(arrow.system_memory_pool())
    try:
        return parquet.ParquetFile(
            stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
    finally:
        arrow.set_memory_pool(default_pool)


@contextlib.contextmanager
def _seekable(file: CorpusFile) -> Iterator[IO[bytes]]:
    """The table of contents is at the end, so a pipe or a compressed file is first copied."""
    if file.is_in_memory:
        yield io.BytesIO(b"".join(file.raw))
    elif (descriptor := file.source.descriptor) is not None:
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        with open(descriptor, "rb", buffering=0, closefd=False) as stream:
            yield stream
        os.lseek(descriptor, position, os.SEEK_SET)  # `source` may yet be read from there
    else:
        with file.resources.spill_file() as spill:
            for chunk in file.raw:
                with file.resources.spill_errors():
                    spill.write(chunk)
                    spill.flush()
            yield spill
