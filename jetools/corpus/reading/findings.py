"""What reading a corpus turns up: counted as it goes, and told once at the end."""

import collections
import dataclasses
import enum

from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note, warn


class UnreadableError(JetoolsError):
    """A whole file or record that --skip-unreadable may pass over."""


class Oddity(enum.Enum):
    """The noun that is counted, and the warning."""

    NOT_UTF8 = (
        "file",
        "bytes that are not UTF-8 in {count} (first at {first}) were read as Windows-1252. "
        "If that is wrong, give --encoding.",
    )
    NULS = ("file", "NUL bytes in {count} (first at {first}) were read as spaces.")
    SKIPPED_FILE = ("unreadable file", "skipped {count}. The first was {first}")
    SKIPPED_RECORD = ("unreadable record", "skipped {count}. The first was {first}")
    SKIPPED_RUN = ("overlong token", "skipped {count}. The first was {first}")
    LINK = ("link", "did not follow {count} in an archive (first: {first}).")
    NO_TEXT = ("record", "no text field in {count} (first at {first}); each is an empty document.")
    SPLIT_TOKEN = (
        "document",
        "tokens with blanks in them were split, in {count} (first: {first}). "
        "Join a phrase with _ to keep it whole.",
    )
    WRAPPED = (
        "file",
        "the lines of {count} (first: {first}) look like wrapped prose, yet each line was read as "
        "a document. Try --documents paragraph or --documents file.",
    )


@dataclasses.dataclass
class Findings:
    """`documents` is keyed by what a document was: "line", "file", "JSON record" and so on."""

    skip_unreadable: bool = False
    files: int = 0
    documents: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    oddities: dict[Oddity, tuple[int, str]] = dataclasses.field(default_factory=dict)

    def add(self, oddity: Oddity, place: str, count: int = 1) -> None:
        so_far, first = self.oddities.get(oddity, (0, place))
        self.oddities[oddity] = so_far + count, first

    def skip(self, error: UnreadableError, oddity: Oddity = Oddity.SKIPPED_FILE) -> None:
        """Count what cannot be read, or raise if the user has not allowed that."""
        if not self.skip_unreadable:
            raise JetoolsError(f"{error} To go on without it, add --skip-unreadable.") from error
        self.add(oddity, str(error))

    def extend(self, later: "Findings") -> None:
        self.files += later.files
        self.documents.update(later.documents)
        for oddity, (count, first) in later.oddities.items():
            self.add(oddity, first, count)

    def warn(self) -> None:
        for oddity, (count, first) in self.oddities.items():
            noun, message = oddity.value
            warn(message.format(count=counted(count, noun), first=first))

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
