"""Collects the values of a field as documents are read, and filters documents by their values."""

import array
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.corpus.reading.documents import FieldValues
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, note
from jetools.topic_trends.dates import day_of_count, without_time

# For each field, the values of which a document must have one.
Where = Mapping[str, Sequence[str]]

# These bound the memory. A field with more is an id or a text, not a grouping.
MAX_VALUES, MAX_VALUE_CHARACTERS = 200_000, 10_000_000
# Beyond so many values, numbers that could count seconds or days are kept only by their day.
MOST_EXACT_VALUES = MAX_VALUES // 2
# The codes of a document with no value, and of one that the filter leaves out.
MISSING, FILTERED = 0, -1
VALUES_SUGGESTED = 8


def parse_where(given: str | Iterable[str] | Mapping[str, object] | None) -> dict[str, list[str]]:
    """From texts such as "party=Whig", or from a mapping of fields to a value or a list of them."""
    if isinstance(given, Mapping):
        return {
            field: list(map(str, values if isinstance(values, list | tuple | set) else [values]))
            for field, values in given.items()
        }
    where: dict[str, list[str]] = {}
    for text in [given] if isinstance(given, str) else given or ():
        field, equals, value = text.partition("=")
        if not (equals and field.strip()) or field[-1] in "!<>":
            raise UsageError(f"--where must be FIELD=VALUE, such as party=Whig, not {text!r:.60}.")
        where.setdefault(field.strip(), []).append(value)
    return where


class RowFilter:
    """Values are compared whatever their case and spacing, 5.0 is 5, and a list is any item."""

    def __init__(self, where: Where) -> None:
        self.conditions = [f"{field}={value}" for field, some in where.items() for value in some]
        self._where = where
        self._wanted = {field: set(map(_comparable, values)) for field, values in where.items()}
        self._found: dict[str, set[str]] = {field: set() for field in where}
        self._examples: dict[str, list[str]] = {field: [] for field in where}
        self._documents = self._matches = 0

    def matches(self, fields: Sequence[FieldValues], count: int) -> NDArray[np.bool_]:
        """A flag for each of so many documents, which have these `fields`."""
        flags = np.ones(count, bool)
        for field, wanted in self._wanted.items():
            values = _column(fields, field)
            passes = {value: wanted & _forms(value) for value in _distinct(values)}
            flags &= np.fromiter(map(bool, map(passes.__getitem__, values)), bool, count)
            self._found[field].update(*passes.values())
            self._examples[field] = _distinct([*self._examples[field], *passes])[:VALUES_SUGGESTED]
        self._documents, self._matches = self._documents + count, self._matches + int(flags.sum())
        return flags

    def check(self) -> None:
        """Refuses a value that no document had, which is likely a slip, and an empty result."""
        for field, values in self._where.items():
            for value in values:
                if _comparable(value) not in self._found[field]:
                    examples = ", ".join(f"{one!r:.40}" for one in self._examples[field])
                    raise JetoolsError(
                        f"--where: no document has the value {value!r:.60} in the field {field!r}. "
                        f"Give one of its values, such as {examples}."
                    )
        if self._where and not self._matches:
            raise JetoolsError("--where: no document meets all the conditions. Leave one out.")

    def describe(self) -> None:
        if self._where:
            note(f"--where kept {self._matches:,} of {counted(self._documents, 'document')}")


class FieldCollector:
    """Keeps one field's distinct `values`, and each document's index in them as its code.

    Time stamps of one day are one value, so that millions of them are few. `rounded` says that this
    was done to bare numbers too.
    """

    def __init__(self, field: str) -> None:
        self.field, self.rounded = field, False
        self.values, self.first_documents = [""], [""]
        self.codes = array.array("i")
        self._codes_by_key, self._characters = {"": MISSING}, 0

    def add(
        self,
        names: Sequence[str],
        fields: Sequence[FieldValues],
        matches: NDArray[np.bool_] | None = None,
    ) -> None:
        """`matches` flags the documents that pass the filter, if there is one."""
        values = _column(fields, self.field)
        rows = np.arange(len(values)) if matches is None else np.flatnonzero(matches)
        kept = list(map(values.__getitem__, rows.tolist()))
        # Most values have been met as they stand, and need no reading again.
        known = dict(zip(kept, map(self._codes_by_key.get, kept), strict=True))
        if new := [value for value, code in known.items() if code is None]:
            first_rows = dict(zip(reversed(kept), reversed(rows.tolist()), strict=True))
            known |= {value: self._code(value, names, first_rows[value]) for value in new}
        codes = np.full(len(values), FILTERED, np.int32)
        codes[rows] = np.fromiter(map(known.__getitem__, kept), np.int32, len(kept))
        self.codes.frombytes(codes.tobytes())

    def too_many_values(self, name: str) -> JetoolsError:
        return JetoolsError(
            f"{name}: the field {self.field!r} has too many different values to group by: over "
            f"{MOST_EXACT_VALUES if self.rounded else MAX_VALUES:,}, or very long ones. Round them "
            "first."
        )

    def _code(self, value: str, names: Sequence[str], row: int) -> int:
        value = " ".join(value.split())
        key = without_time(value)
        if len(self.values) > MOST_EXACT_VALUES and (day := day_of_count(value)):
            key, self.rounded = f"\0{day}", True
        if (code := self._codes_by_key.get(key)) is None:
            if len(items := _items(value)) > 1:
                raise JetoolsError(
                    f"{names[row]}: the field {self.field!r} lists several values, but a document "
                    f"can be in only one group. Take one at a time, as in --where "
                    f"{self.field}={items[0]:.40}, or give each value a row of its own."
                )
            code = self._codes_by_key[key] = len(self.values)
            self.values.append(value)
            self.first_documents.append(names[row][:200])
            self._characters += len(value)
            if code > MAX_VALUES or self._characters > MAX_VALUE_CHARACTERS:
                raise self.too_many_values(names[row])
        return code


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _column(fields: Sequence[FieldValues], field: str) -> list[str]:
    return [values.get(field, "") for values in fields]


def _items(value: str) -> list[str]:
    """The items of a list, which the readers give as JSON. Any other value has none."""
    try:
        return list(map(str, json.loads(value))) if value.startswith("[") else []
    except (ValueError, RecursionError):
        return []


def _forms(value: str) -> set[str]:
    return set(map(_comparable, [value, *_items(value)]))


def _comparable(value: str) -> str:
    value = unicodedata.normalize("NFC", " ".join(value.split())).casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", value)
