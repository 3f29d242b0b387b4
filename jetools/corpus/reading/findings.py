"""What reading a corpus turns up: counted as it goes, and reported once at the end."""

import collections

from jetools.formats.oddities import Oddities, Oddity
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note

SKIPPED_FILE = Oddity("unreadable file", "skipped {count}. The first was {first}")
SKIPPED_RECORD = Oddity("unreadable record", SKIPPED_FILE.message)
SKIPPED_TOKEN = Oddity("overlong token", SKIPPED_FILE.message)


class UnreadableError(JetoolsError):
    """A whole file or record that --skip-unreadable may pass over."""


class Findings(Oddities):
    """The warnings, and how many files and documents were read.

    `documents` is keyed by what a document was: "line", "file", "JSON record" and so on.
    """

    def __init__(self, skip_unreadable: bool = False) -> None:
        super().__init__()
        self.skip_unreadable, self.files = skip_unreadable, 0
        self.documents: collections.Counter[str] = collections.Counter()

    def skip(self, error: UnreadableError, oddity: Oddity = SKIPPED_FILE) -> None:
        """Count what cannot be read, or raise if the user has not allowed that."""
        if not self.skip_unreadable:
            raise JetoolsError(f"{error} To go on without it, add --skip-unreadable.") from error
        self.add(oddity, str(error))

    def extend(self, later: "Findings") -> None:
        self.files += later.files
        self.documents.update(later.documents)
        for oddity, (count, first) in later.oddities.items():
            self.add(oddity, first, count)

    def describe(self, shard: tuple[int, int] | None) -> None:
        total, units = self.documents.total(), +self.documents
        split = ", ".join(
            f"one per {unit}" + (f" for {count:,}" if len(units) > 1 else "")
            for unit, count in units.items()
        )
        files = f" from {counted(self.files, 'file')}" if self.files else ""
        share = ""
        if shard is not None:
            share = f"; shard {shard[0]}/{shard[1]} has {len(range(shard[0], total, shard[1])):,}"
        note(f"read {counted(total, 'document')}{files}, {split or 'with no text'}{share}")
