"""Keeps a corpus's shares and words in a spill file until its fields can be made into groups.

How a date is read may depend on the very last document, so nothing can be summed while reading.
"""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from jetools.models import DocumentGroup, Spans
from jetools.runtime.arrays import Counts, Floats, Ids, Scalar
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_trends._passes import hash_documents
from jetools.topic_trends.fields import FieldCollector, RowFilter, Where
from jetools.topic_trends.groups import LEFT_OUT, Group, Grouping

# A document's length, hash, code, group and unit, and the copies that sorting them makes.
BYTES_PER_DOCUMENT = 96
# For a field's distinct value: its text, the name of its first document, and what it is read as.
BYTES_PER_VALUE = 800
# --memory is checked again each time that the fields' needs have grown by this.
CHECKED_BYTES = 8 << 20
# Texts of fewer known words, such as "very good app", recur without having been copied.
SHORTEST_COPY = 5


@dataclasses.dataclass(frozen=True)
class _Part:
    """Consecutive documents, and the offsets of their shares and ids in the spill file."""

    first: int
    lengths: Counts
    hashes: NDArray[np.uint64]
    matches: NDArray[np.bool_]
    shares_at: int
    ids_at: int


class DocumentStore:
    """Use it as a context manager. `lowest` and `highest` have each column's extreme shares.

    Args:
        fields: The fields whose values to keep.
        where: The values that a document must have, to be in any group.
        columns: The shares of each document, or 0 to keep none.
        vocabulary_size: The model's number of words, or 0 not to keep the documents' ids.
        resources: The bound on memory, and the place for the spill file.
    """

    def __init__(
        self,
        fields: Sequence[str],
        where: Where,
        columns: int,
        vocabulary_size: int,
        resources: Resources,
    ) -> None:
        self.fields, self.filter = [FieldCollector(field) for field in fields], RowFilter(where)
        self.wanted_fields = list(dict.fromkeys([*fields, *where]))
        self.columns, self.vocabulary_size, self.documents = columns, vocabulary_size, 0
        self.lowest, self.highest = np.ones(columns), np.zeros(columns)
        self._file, self._resources = SpillFile(resources), resources
        self._parts: list[_Part] = []
        self._checked = 0

    def __enter__(self) -> "DocumentStore":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, group: DocumentGroup, shares: Floats | None) -> NDArray[np.bool_]:
        """Returns a flag for each document that says whether it passes the filter."""
        spans, shares_at, ids_at = group.spans, 0, 0
        matches = self.filter.matches(group.fields, len(spans))
        for field in self.fields:
            field.add(group.names, group.fields, matches)
        if shares is not None:
            shares_at = self._file.append(np.ascontiguousarray(shares))
            self.lowest = np.minimum(self.lowest, shares.min(axis=0))
            self.highest = np.maximum(self.highest, shares.max(axis=0))
        if self.vocabulary_size:
            ids_at = self._file.append(spans.ids[spans.starts[0] : spans.ends[-1]])
        hashes = hash_documents(spans)
        self._parts.append(_Part(self.documents, spans.lengths, hashes, matches, shares_at, ids_at))
        self.documents += len(spans)
        self._check_memory()
        return matches

    def shares(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of documents, and a row of shares for each."""
        for part in self._parts:
            rows = np.empty((len(part.lengths), self.columns), np.float32)
            self._file.read(part.shares_at, rows)
            yield slice(part.first, part.first + len(rows)), rows

    def words(self) -> Iterator[tuple[slice, Spans]]:
        """Runs of documents, laid end to end in their ids."""
        for part in self._parts:
            ids: Ids = np.empty(part.lengths.sum(), np.uint32)
            self._file.read(part.ids_at, ids)
            documents = slice(part.first, part.first + len(part.lengths))
            yield documents, Spans.end_to_end(ids, part.lengths)

    @property
    def lengths(self) -> Counts:
        """Each document's known words."""
        return self._joined("lengths", np.int64)

    def whole(self) -> Grouping:
        """One group of all the documents that pass the filter."""
        groups = np.where(self._joined("matches", np.bool_), 0, LEFT_OUT)
        return Grouping("", "categories", [Group("", "")], groups)

    def counted(self, grouping: Grouping, describe: bool = False) -> Grouping:
        """Leaves out documents with no known word, and copies of an earlier one in their group.

        With `describe`, it says how many there were.
        """
        lengths, groups = self.lengths, grouping.of_document
        long = np.flatnonzero((lengths >= SHORTEST_COPY) & (groups != LEFT_OUT))
        keys = self._joined("hashes", np.uint64)[long] + groups[long].astype(np.uint64)
        is_copy, is_empty = np.zeros(len(groups), bool), (lengths == 0) & (groups != LEFT_OUT)
        is_copy[np.delete(long, np.unique(keys, return_index=True)[1])] = True
        kept = grouping.without(is_copy | is_empty)
        if grouping.field and not kept.groups:
            raise JetoolsError(
                f"no document has both a value for {grouping.field!r} and a word that the model "
                "knows. Check --by and --text-field."
            )
        if describe and (empty := int(is_empty.sum())):
            warn(f"left out {counted(empty, 'document')} with no known word")
        if describe and (copies := int(is_copy.sum())):
            note(f"left out {counted(copies, 'repeated document')}: a text counts once in a group")
        return kept

    def _joined(self, name: str, dtype: type[Scalar]) -> NDArray[Scalar]:
        return np.concatenate([np.zeros(0, dtype), *(getattr(part, name) for part in self._parts)])

    def _check_memory(self) -> None:
        values = sum(len(field.values) for field in self.fields)
        needed = BYTES_PER_DOCUMENT * self.documents + BYTES_PER_VALUE * values
        if needed > self._checked + CHECKED_BYTES:
            self._checked = needed
            what = f"grouping over {counted(self.documents, 'document')}"
            plan_memory(self._resources, Needs(what, fixed=needed + CHECKED_BYTES))
