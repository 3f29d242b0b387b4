"""Co-occurrence records as bytes: ours, and the headerless ones of Stanford GloVe."""

from collections.abc import Iterator

import numpy as np

from jetools.formats import _records
from jetools.runtime.arrays import AnyArray
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import Input

# An array of RECORD.
Records = AnyArray

RECORD: np.dtype[np.void] = np.dtype([("word", "<u4"), ("context", "<u4"), ("value", "<f4")])
# Its ids are signed; read as unsigned, a negative one is simply out of range.
GLOVE_RECORD = np.dtype([("word", "<u4"), ("context", "<u4"), ("value", "<f8")])
# Every chunk of a file but the last has this many, so equal records always give equal bytes.
CHUNK_RECORDS = 1 << 16


def count_valid(records: Records, words: int) -> int:
    """The records before the first with an id out of range, or a value not positive and finite."""
    return _records.count_valid(records, words)


def sum_values(records: Records) -> float:
    return _records.sum_values(records)


def copy_records(records: Records, to: Records) -> None:
    """Copy to the start of `to`, as bytes: NumPy would go field by field, many times slower."""
    to[: len(records)].view(np.uint8)[:] = records.view(np.uint8)


def to_glove(records: Records) -> AnyArray:
    converted = np.empty(len(records), GLOVE_RECORD)
    _records.to_glove(records, converted)
    return converted


def read_glove_chunks(source: Input) -> Iterator[Records]:
    """Ids are made to count from 0, so GloVe's id 0, or a negative one, becomes a huge one."""
    if source.size is not None and source.size % GLOVE_RECORD.itemsize:
        raise _partial_record(source)
    raw = np.empty(CHUNK_RECORDS, GLOVE_RECORD)
    while size := source.readinto(raw.view(np.uint8).data):
        count, rest = divmod(size, GLOVE_RECORD.itemsize)
        if rest:
            raise _partial_record(source)
        records = np.empty(count, RECORD)
        _records.from_glove(raw, records)
        yield records


def looks_like_glove_records(head: bytes) -> bool:
    """Whether most of the first records have ids and counts of a plausible size.

    Text, archives and vectors do not: four printable bytes, for one, read as an id above 2^27.
    """
    count = min(len(head) // GLOVE_RECORD.itemsize, 64)
    first = np.frombuffer(head, GLOVE_RECORD, count)
    plausible = (first["value"] > 1e-20) & (first["value"] < 1e20)
    for field in ("word", "context"):
        plausible &= first[field] < 1 << 27
    return bool(count and plausible.mean() >= 0.5)


def _partial_record(source: Input) -> JetoolsError:
    return JetoolsError(
        f"{source.label}: it is cut short, within a record of GloVe's. The command or copy that "
        "wrote it did not finish; run that again."
    )
