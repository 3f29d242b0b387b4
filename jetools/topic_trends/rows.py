"""The rows of the three tables that `trends` gives."""

import dataclasses

Key = str | int | float


@dataclasses.dataclass(frozen=True)
class TopicTrend:
    """A topic's mean share in a group's `documents`, and its 95% interval.

    `group` is a category, a period such as "2021-03", or the number at which a range starts.
    """

    group: Key
    topic: int
    share: float
    low: float
    high: float
    documents: int
    label: str
    group_label: str


@dataclasses.dataclass(frozen=True)
class WordInGroup:
    """`neighbors` are the group's words that lie nearest to the word's contexts there."""

    group: Key
    word: str
    count: int
    neighbors: list[str]
    similarities: list[float]
    group_label: str


@dataclasses.dataclass(frozen=True)
class WordChange:
    """`p` is corrected for the number of words tried. `score` is 0 unless `p` is at most 0.05."""

    word: str
    score: float
    p: float
