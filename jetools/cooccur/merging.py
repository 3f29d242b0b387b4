"""Sums records that were counted apart, and checks first that they belong together."""

import contextlib
import json
from collections.abc import Iterable, Iterator

import numpy as np

from jetools.cooccur import _native
from jetools.cooccur.counting import fixed_point_scale
from jetools.cooccur.matrix import FINEST_SCALE, Matrix, Part
from jetools.cooccur.options import MAX_WINDOW
from jetools.cooccur.records import RecordsHeader
from jetools.formats.container import Header
from jetools.formats.records import RECORD, Records, copy_records
from jetools.runtime.arrays import paged_zeros
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources


def sum_records(
    chunks: Iterable[Records], header: RecordsHeader, resources: Resources, memory: int
) -> Iterator[Records]:
    """Records in any order become sorted ones, each pair once. A piece lasts until the next."""
    scale = _scale_of(header.options)
    words = len(header.vocabulary)
    with contextlib.closing(Matrix(words, scale, RECORD.itemsize, resources, memory)) as matrix:
        buffer, used = paged_zeros(matrix.capacity, RECORD), 0

        def part() -> Part:
            starts, places = matrix.index(buffer["word"], 0, used)
            return Part(_native.HeldRecords(starts, places, buffer, scale), np.diff(starts))

        for rest in chunks:
            while len(rest):
                if used == len(buffer):
                    matrix.spill(part())
                    used = 0
                piece = rest[: len(buffer) - used]
                copy_records(piece, buffer[used:])
                used, rest = used + len(piece), rest[len(piece) :]
        yield from matrix.records(part())


def _scale_of(options: Header) -> int:
    """The scale that they were counted at: rounding to it undoes float32's error in small sums."""
    window, weighted = options.get("window"), options.get("distance_weighting")
    if isinstance(window, int) and 1 <= window <= MAX_WINDOW and isinstance(weighted, bool):
        return fixed_point_scale(window, weighted)
    return FINEST_SCALE


def check_alike(label: str, header: RecordsHeader, first_label: str, first: RecordsHeader) -> None:
    ours, theirs = header.vocabulary, first.vocabulary
    if ours is not theirs and (ours.digest(), ours.tokenizer) != (
        theirs.digest(),
        theirs.tokenizer,
    ):
        raise JetoolsError(
            f"{label}: counted with another vocabulary than {first_label}. Merge the vocabularies "
            "first, and give that one to every `jetools cooccur`."
        )
    if bool(header.options) != bool(first.options):
        unknown, known = (first_label, label) if header.options else (label, first_label)
        raise JetoolsError(
            f"{unknown}: GloVe's records do not say how they were counted, so they cannot be "
            f"checked against {known}. To sum them anyway, `jetools export --format glove` that."
        )
    _check_same_options(label, header.options, first_label, first.options)
    if header.shard and first.shard:
        _check_same_options(label, header.reading, first_label, first.reading)


def _check_same_options(label: str, options: Header, first_label: str, first: Header) -> None:
    for name in sorted(options.keys() | first.keys()):
        if options.get(name) != first.get(name):
            raise JetoolsError(
                f"{label}: counted with {_spelt(name, options.get(name))}, but {first_label} with "
                f"{_spelt(name, first.get(name))}. Count them with the same options."
            )


def _spelt(name: str, value: object) -> str:
    option = name.replace("_", "-")
    if value is False:
        return "--asymmetric" if option == "symmetric" else f"--no-{option}"
    if value is None or value == []:
        return f"no --{option}"
    return f"--{option}" if value is True else f"--{option} {json.dumps(value, ensure_ascii=False)}"
