"""What reading a corpus turns up: counted as it goes, and reported once at the end."""

import collections

from jetools.formats.oddities import Oddities, Oddity
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note, printable

SKIPPED_FILE = Oddity("unreadable file", "skipped {count}. The first was {first}")
SKIPPED_RECORD = Oddity("unreadable record", SKIPPED_FILE.message)
SKIPPED_TOKEN = Oddity("overlong token", SKIPPED_FILE.message)

# A folder may hold tables of any number of shapes. The summary describes the first few.
_MOST_DECISIONS = 5


class UnreadableError(JetoolsError):
    """A whole file or record that --skip-unreadable may pass over."""


class Findings(Oddities):
    """The warnings, and how many files and documents were read.

    `documents` is keyed by what a document was: "line", "file", "JSON record" and so on.
    `decisions` has, for each way in which files were read, their number and the first of them.
    `has_spaced_tokens` says that an item of a caller's token lists had a blank in it.
    """

    def __init__(self, skip_unreadable: bool = False) -> None:
        super().__init__()
        self.skip_unreadable, self.files = skip_unreadable, 0
        self.has_spaced_tokens = False
        self.documents: collections.Counter[str] = collections.Counter()
        self.decisions: dict[str, tuple[int, str]] = {}

    def decided(self, decision: str, label: str, files: int = 1) -> None:
        """With `files` of 0, the summary names only the first file."""
        if decision in self.decisions or len(self.decisions) < _MOST_DECISIONS:
            so_far, first = self.decisions.get(decision, (0, label))
            self.decisions[decision] = so_far + files, first

    def skip(self, error: UnreadableError, oddity: Oddity = SKIPPED_FILE) -> None:
        """Count what cannot be read, or raise if the user has not allowed that."""
        if not self.skip_unreadable:
            raise JetoolsError(f"{error} To go on without it, add --skip-unreadable.") from error
        self.add(oddity, str(error))

    def extend(self, later: "Findings") -> None:
        self.files += later.files
        self.has_spaced_tokens |= later.has_spaced_tokens
        self.documents.update(later.documents)
        self.add_all(later)
        for decision, (count, first) in later.decisions.items():
            self.decided(decision, first, count)

    def describe(self, shard: tuple[int, int] | None) -> None:
        for decision, (count, first) in self.decisions.items():
            others = f" and {counted(count - 1, 'other file')}" if count > 1 else ""
            note(printable(f"{first}{others}: {decision}"))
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
