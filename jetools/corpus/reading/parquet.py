"""Parquet, in which each row is a document. Only the wanted columns are read, a page at a time."""

import contextlib
import datetime
import importlib
import io
import json
import os
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from jetools.corpus.reading.corpus_file import CorpusFile
from jetools.corpus.reading.documents import Document, Piece
from jetools.corpus.reading.findings import UnreadableError
from jetools.corpus.reading.parquet_pages import largest_pages
from jetools.corpus.reading.records import Batch, batch_documents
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
# pandas stores a period as the number of its unit since 1970. These are NumPy's names for them.
_PERIODS = {"Y-DEC": "Y", "A-DEC": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "Q-DEC": "Q"}


def open_parquet(file: CorpusFile, guessing: bool) -> Iterator[Document | Piece] | None:
    if guessing and not (file.source.head.startswith(_SIGNATURE) or file.has_extension("parquet")):
        return None
    file.check_parsing_memory("Parquet", _LIBRARY_BYTES)
    parquet = file.library("pyarrow.parquet", "parquet", "a Parquet file")
    arrow = file.library("pyarrow", "parquet", "a Parquet file")
    if file.source.descriptor is not None:  # a wrong column can be found at once
        with _opened(file, arrow, parquet) as (table, _):
            _columns(file, table.schema_arrow)
    return _documents(file, arrow, parquet)


def _documents(file: CorpusFile, arrow: Any, parquet: Any) -> Iterator[Document | Piece]:
    request, number = file.request, 0
    with _opened(file, arrow, parquet) as (table, stream):
        columns = _columns(file, table.schema_arrow)
        ranges = _ranges(table.schema_arrow)
        counted = {key: ranges[name] for key, name in columns.items() if name in ranges}
        stored = {key: name for key, name in columns.items() if key not in counted}
        for group in range(table.num_row_groups):
            for batch in _batches(file, table, group, stored, stream):
                rows = range(number, number + len(next(iter(batch.values()))))
                number = rows.stop
                for key, (start, step) in counted.items():
                    batch[key] = [str(start + step * row) for row in rows]
                yield from batch_documents(file, rows.start + 1, batch)
        if number != table.metadata.num_rows:
            raise ValueError(f"{number:,} rows instead of {table.metadata.num_rows:,}")
        id_field = request.options.id_field or ("id" if "id" in columns else None)
        used = {name for key, name in stored.items() if key != name or _is_nested(table, name)}
        unused = [name for name in table.schema_arrow.names if name not in used]
        file.report_fields(request.text_fields, id_field, unused)


def _is_nested(table: Any, name: str) -> bool:
    return bool(table.schema_arrow.field(name).type.num_fields)


def _ranges(schema: Any) -> dict[str, tuple[int, int]]:
    """The start and step of an index of evenly spaced numbers, which pandas does not store."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    named = (index for index in indexes if isinstance(index, dict) and index["name"])
    return {str(index["name"]): (int(index["start"]), int(index["step"])) for index in named}


def _columns(file: CorpusFile, schema: Any) -> dict[str, str]:
    """The columns to read, by their names as they were asked for."""
    request, columns = file.request, {}
    names = [*schema.names, *_ranges(schema)]
    known = [*(path for f in schema for path in _paths(f.name, f.type)), *_ranges(schema)]
    fields = file.own_fields(lambda field: find_column(names, field) is not None)
    for field in filter(None, [*request.text_fields, request.options.id_field, *fields]):
        key = field if find_column(names, field) is not None else field.partition(".")[0]
        column = find_column(names, key)
        inner = [part for part in field[len(key) :].split(".")[1:] if not part.isdecimal()]
        path = ".".join([key if column is None else names[column], *inner])
        if column is None or not any(_leads_to(path, whole) for whole in known):
            raise file.no_such_field("column", field, known, is_text=False)
        columns[key] = names[column]
    if not request.options.id_field and (column := find_column(names, "id")) is not None:
        columns["id"] = names[column]
    return columns


def _leads_to(path: str, whole: str) -> bool:
    return f"{whole}.".startswith(f"{path}.") or (
        whole.endswith(".*") and path.startswith(whole[:-1])
    )


def _paths(name: str, kind: Any) -> Iterator[str]:
    """The paths to a column's values, as --text-field spells them."""
    if hasattr(kind, "key_type"):  # a map
        yield f"{name}.*"
    elif hasattr(kind, "value_field"):  # a list
        yield from _paths(name, kind.value_type)
    elif kind.num_fields:
        for at in range(kind.num_fields):
            yield from _paths(f"{name}.{kind.field(at).name}", kind.field(at).type)
    else:
        yield name


def _batches(
    file: CorpusFile, table: Any, group: int, columns: dict[str, str], stream: "_Checked"
) -> Iterator[Batch]:
    names = list(dict.fromkeys(columns.values()))
    prefixes = tuple(f"{name}." for name in names)

    def check(raw: IO[bytes]) -> None:
        # Reading has begun, which checks the columns' descriptions. pyarrow aborts the process
        # if a damaged one is asked for directly.
        about, paths = table.metadata.row_group(group), enumerate(c.path for c in table.schema)
        read = [about.column(at) for at, path in paths if f"{path}.".startswith(prefixes)]
        needed = _LIBRARY_BYTES + _PAGE_COPIES * largest_pages(raw, read)
        file.check_parsing_memory("one of its pages", needed)

    stream.check = check
    # The stored size says little about a row's, as a repeated text is stored once.
    for batch in table.iter_batches(1, [group], names, use_threads=False):
        fitting = _BATCH_BYTES * len(batch) // max(batch.get_total_buffer_size(), 1)
        table.reader.set_batch_size(max(min(fitting, 4 * len(batch), _MOST_BATCH_ROWS), 1))
        yield {
            key: _values(file, batch.column(name), batch.field(name))
            for key, name in columns.items()
        }


def _values(file: CorpusFile, column: Any, field: Any) -> list[Any]:
    kind, about = column.type, field.metadata or {}
    if getattr(kind, "extension_name", "") == "pandas.period":
        return _periods(file, field.name, column.storage, kind.freq)
    if about.get(b"ARROW:extension:name") == b"pandas.period":  # pandas has not been imported
        return _periods(
            file, field.name, column, json.loads(about[b"ARROW:extension:metadata"])["freq"]
        )
    if str(kind).startswith("timestamp[ns"):  # Python's datetime stops at microseconds
        column = column.cast(
            importlib.import_module("pyarrow").timestamp("us", kind.tz), safe=False
        )
    if str(kind).startswith(("int", "uint")) or str(kind) == "date32[day]":
        return list(column.cast("string").to_pylist())
    try:
        values: list[Any] = column.to_pylist()
    except UnicodeDecodeError:
        return [_as_json_would(value, kind) for value in column.cast("large_binary").to_pylist()]
    except OverflowError:  # a date after 9999
        return list(column.cast("string").to_pylist())
    return values if str(kind).endswith("string") else [_as_json_would(v, kind) for v in values]


def _periods(file: CorpusFile, name: str, column: Any, frequency: str) -> list[str | None]:
    if (unit := _PERIODS.get(frequency)) is None:
        raise JetoolsError(
            f"{file.label}: the column {name!r} holds pandas' periods of {frequency!r}. Write it "
            "as dates, with .dt.to_timestamp()."
        )

    def spelt(n: int) -> str:
        return f"{1970 + n // 4}Q{n % 4 + 1}" if unit == "Q" else str(np.datetime64(n, unit))  # type: ignore[call-overload]

    return [None if number is None else spelt(number) for number in column.to_pylist()]


def _as_json_would(value: Any, kind: Any) -> Any:
    """Numbers, dates and bytes as strings, which is how the reader of JSON hands them on."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {key: _as_json_would(inner, kind.field(key).type) for key, inner in value.items()}
    if hasattr(kind, "key_type"):
        return {str(key): _as_json_would(inner, kind.item_type) for key, inner in value}
    if isinstance(value, list):
        return [_as_json_would(item, kind.value_type) for item in value if item is not None]
    if isinstance(value, bytes):
        return value.decode(errors=AS_WINDOWS_1252)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float):  # pandas stores whole numbers so, if one of them is missing
        shortest = np.float32(value) if str(kind) == "float" else value
        return None if value != value else str(shortest).removesuffix(".0")
    return str(value)


class _Checked(io.RawIOBase):
    """The file as pyarrow reads it. The next read first calls any `check`, once."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.check: Callable[[IO[bytes]], None] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if check := self.check:
            self.check, position = None, self._stream.tell()
            check(self._stream)
            self._stream.seek(position)
        return self._stream.read(size)


@contextlib.contextmanager
def _opened(file: CorpusFile, arrow: Any, parquet: Any) -> Iterator[tuple[Any, _Checked]]:
    with _seekable(file) as seekable:
        stream, is_open = _Checked(seekable), False
        try:
            table = _parquet_file(arrow, parquet, stream)
            is_open = True
            yield table, stream
        except (
            arrow.ArrowException,
            OSError,
            ValueError,
            OverflowError,
            KeyError,
            TypeError,
        ) as error:
            if isinstance(error, OSError) and error.errno:
                raise file_error(file.label, "read it", error) from error
            cause = " ".join(str(error).split())[:200].rstrip(".")
            # A file cannot be skipped once some of it has been handed on.
            raise (JetoolsError if is_open else UnreadableError)(
                f"{file.label}: it is not a whole Parquet file ({cause}). Copy or write it again."
            ) from error


def _parquet_file(arrow: Any, parquet: Any, stream: _Checked) -> Any:
    """It allocates with malloc, as Arrow's default pool keeps some 40 MiB more resident."""
    default_pool = arrow.default_memory_pool()
    arrow.set_memory_pool(arrow.system_memory_pool())
    try:
        return parquet.ParquetFile(
            stream,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            # Spark's time stamps would wrap around in nanoseconds, outside 1677 to 2262.
            coerce_int96_timestamp_unit="us",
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
