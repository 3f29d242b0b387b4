"""What a scan tries, and what it finds. Nothing here imports NumPy."""

import dataclasses
import re

from jetools.runtime.errors import UsageError
from jetools.runtime.options import Settings, option
from jetools.ste.settings import MAX_TOPICS

# The fields of a `ScanRow` that measure a number of topics.
MEASURES = ("stability", "coherence", "exclusivity", "heldout", "word_gain")


def parse_counts(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*\d{1,9}([\s,]+\d{1,9})*[\s,]*", text):
        raise UsageError(f"--topics takes numbers and commas, such as 5,10,20, not {text!r}.")
    return tuple(map(int, re.findall(r"\d+", text)))


@dataclasses.dataclass(frozen=True)
class ScanSettings(Settings):
    """The options of `jetools scan-topics`."""

    topics: tuple[int, ...] = option(
        (5, 10, 20, 40),
        "The numbers of topics to measure. The suggested one is added.",
        range=(2, MAX_TOPICS),
        metavar="K,K,...",
        parse=parse_counts,
    )
    seeds: int = option(3, "Runs for each number, which stability compares.", range=(2, 100))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.topics:
            raise UsageError("--topics needs at least one number.")
        object.__setattr__(self, "topics", tuple(sorted(set(self.topics))))


@dataclasses.dataclass(frozen=True)
class ScanRow:
    """One number of topics in a scan, with its means over the seeds. Higher is better.

    A spread is the standard deviation between the seeds. A measure is None if the text is too short
    for it. At most one row of a scan is `suggested`, and none if the data do not settle the number.
    """

    topics: int
    stability: float
    coherence: float | None
    exclusivity: float | None
    heldout: float | None
    suggested: bool = False
    word_gain: float | None = None
    coherence_spread: float | None = None
    exclusivity_spread: float | None = None
    heldout_spread: float | None = None
    word_gain_spread: float | None = None
