"""The rows of the tables that `trends` gives."""

import dataclasses
from collections.abc import Sequence

Key = str | int | float
# The label of the text that no topic explains.
UNASSIGNED = "unassigned"
# A smaller group's interval is no 95% interval, so it is not shown, and the group is never a peak.
FEW_DOCUMENTS = 5


@dataclasses.dataclass(frozen=True)
class TopicTrend:
    """A topic's mean share in a group's `documents`, and its 95% interval.

    `group` is a category, a period such as "2021-03", or the number at which a range starts; with
    two fields, it is a pair of those. `topic` is None for the text that no topic explains.
    """

    group: Key | tuple[Key, Key]
    topic: int | None
    share: float
    low: float
    high: float
    documents: int
    label: str
    group_label: str


@dataclasses.dataclass(frozen=True)
class AdjustedTrend(TopicTrend):
    """A share adjusted for other fields. `effect` is its excess over the reference group's."""

    effect: float
    effect_low: float
    effect_high: float


@dataclasses.dataclass(frozen=True)
class WordInGroup:
    """`neighbors` are the group's words that lie nearest to the word's contexts there."""

    group: Key | tuple[Key, Key]
    word: str
    count: int
    neighbors: list[str]
    similarities: list[float]
    group_label: str


@dataclasses.dataclass(frozen=True)
class WordChange:
    """The size of a word's change as `score`, its 95% interval, and its corrected `p`."""

    word: str
    score: float
    p: float
    low: float
    high: float


def reference_group(sizes: Sequence[int]) -> int:
    """The first group that is large enough for an interval, as every effect's rests on it."""
    return next((number for number, size in enumerate(sizes) if size >= FEW_DOCUMENTS), 0)
