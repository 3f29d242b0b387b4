"""Keeps a corpus's mixtures and words in spill files until its fields can be made into groups.

How a date is read may depend on the very last document, so nothing can be summed while reading.
"""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.models import DocumentGroup, Spans
from jetools.runtime.arrays import Counts, Floats, Ids
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.spill import SpillFile
from jetools.runtime.messages import counted, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.topic_trends.groups import LEFT_OUT, FieldCollector, Grouping

# A document's length, code, group and unit, and the copies that sorting them makes.
BYTES_PER_DOCUMENT = 64
# For a field's distinct value: its text, the name of its first document, and what it is read as.
BYTES_PER_VALUE = 800
# --memory is checked again each time that the fields' needs have grown by this.
CHECKED_BYTES = 8 << 20


@dataclasses.dataclass(frozen=True)
class _Part:
    """Consecutive documents, and the offsets of their shares and ids in the spill file."""

    first: int
    lengths: Counts
    shares_at: int
    ids_at: int


class DocumentStore:
    """`words` says whether to keep the documents' ids. Use it as a context manager.

    `lowest` and `highest` have each topic's extreme shares, and `document_frequencies` the number
    of documents that hold each word.
    """

    def __init__(
        self,
        fields: Sequence[str],
        topic_count: int,
        vocabulary_size: int,
        words: bool,
        resources: Resources,
    ) -> None:
        self.fields = [FieldCollector(field) for field in fields]
        self.topic_count, self.documents, self.tokens = topic_count, 0, 0
        self.lowest, self.highest = np.ones(topic_count), np.zeros(topic_count)
        self.document_frequencies = np.zeros(vocabulary_size if words else 0, np.int64)
        self._file, self._resources = SpillFile(resources), resources
        self._parts: list[_Part] = []
        self._checked = 0

    def __enter__(self) -> "DocumentStore":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, group: DocumentGroup, shares: Floats | None) -> None:
        spans, shares_at, ids_at = group.spans, 0, 0
        for field in self.fields:
            field.add(group.names, group.fields)
        if shares is not None:
            shares_at, known = self._file.append(np.ascontiguousarray(shares)), spans.lengths > 0
            self.lowest = np.minimum(self.lowest, shares[known].min(axis=0, initial=1))
            self.highest = np.maximum(self.highest, shares[known].max(axis=0, initial=0))
        if size := len(self.document_frequencies):
            ids_at = self._file.append(spans.ids[spans.starts[0] : spans.ends[-1]])
            np.add.at(self.document_frequencies, spans.bags(size).words, 1)
        self._parts.append(_Part(self.documents, spans.lengths, shares_at, ids_at))
        self.documents += len(spans)
        self.tokens += int(spans.lengths.sum())
        self._check_memory()

    def shares(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of documents, and a row of shares for each."""
        for part in self._parts:
            rows = np.empty((len(part.lengths), self.topic_count), np.float32)
            self._file.read(part.shares_at, rows)
            yield slice(part.first, part.first + len(rows)), rows

    def words(self) -> Iterator[tuple[slice, Spans]]:
        """Runs of documents, laid end to end in their ids."""
        for part in self._parts:
            ends = np.cumsum(part.lengths)
            ids: Ids = np.empty(ends[-1], np.uint32)
            self._file.read(part.ids_at, ids)
            yield slice(part.first, part.first + len(ends)), Spans(ids, ends - part.lengths, ends)

    @property
    def lengths(self) -> Counts:
        return np.concatenate([np.zeros(0, np.int64), *(part.lengths for part in self._parts)])

    def without_empty(self, grouping: Grouping) -> Grouping:
        """Leaves out the documents with no known word, and any group that has no others."""
        of_document = np.where(self.lengths > 0, grouping.of_document, LEFT_OUT)
        used = np.unique(of_document[of_document != LEFT_OUT])
        if not len(used):
            raise JetoolsError(
                f"no document has both a value for {grouping.field!r} and a word that the model "
                "knows. Check --by and --text-field."
            )
        return dataclasses.replace(grouping, of_document=of_document).only(used)

    def warn_of_empty(self) -> None:
        if empty := int((self.lengths == 0).sum()):
            warn(f"left out {counted(empty, 'document')} with no known word")

    def _check_memory(self) -> None:
        values = sum(len(field.numbers) for field in self.fields)
        needed = BYTES_PER_DOCUMENT * self.documents + BYTES_PER_VALUE * values
        if needed > self._checked + CHECKED_BYTES:
            self._checked = needed
            what = f"grouping over {counted(self.documents, 'document')}"
            plan_memory(self._resources, Needs(what, fixed=needed + CHECKED_BYTES))
