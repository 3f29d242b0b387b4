"""The settings of the evaluation tasks. No NumPy here, so that --help stays quick."""

import dataclasses
from typing import ClassVar, TypeVar

from jetools.corpus.settings import check_choice
from jetools.runtime.errors import UsageError
from jetools.runtime.settings import check_range
from jetools.ste.settings import RANKINGS

Item = TypeVar("Item")

SPLITS = ("all", "tune", "report")


@dataclasses.dataclass(frozen=True)
class Task:
    """`jetools.evaluation.<name>.prepare` reads the task's data and returns its Measurer."""

    name: ClassVar[str]
    # The metric that gets a "mean" row when there are several data sets.
    averaged: ClassVar[str | None] = None


@dataclasses.dataclass(frozen=True)
class Bootstrap:
    """How the 95% intervals are drawn; `resamples=0` leaves them out."""

    resamples: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.resamples <= 1_000_000:
            raise UsageError(f"--resamples must be from 0 to 1,000,000, not {self.resamples}.")
        if self.seed < 0:
            raise UsageError(f"--seed must not be negative, as {self.seed} is.")


@dataclasses.dataclass(frozen=True)
class SplitTask(Task):
    """`tune` keeps items 0, 5, 10, ... of each data set, and `report` the rest."""

    split: str = "all"

    def __post_init__(self) -> None:
        check_choice("--split", self.split, SPLITS)

    def select(self, items: list[Item]) -> list[Item]:
        if self.split == "all":
            return items
        return items[::5] if self.split == "tune" else [x for i, x in enumerate(items) if i % 5]


@dataclasses.dataclass(frozen=True)
class SimilarityTask(SplitTask):
    """`score_column` counts from 1; None takes the first numbers after the words."""

    name = "similarity"
    averaged = "spearman"
    score_column: int | None = None


@dataclasses.dataclass(frozen=True)
class AnalogyTask(SplitTask):
    """`restrict` keeps only that many of the most frequent words, as questions and as answers."""

    name = "analogy"
    restrict: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.restrict is not None and self.restrict < 1:
            raise UsageError(f"--restrict must be at least 1, not {self.restrict}.")


@dataclasses.dataclass(frozen=True)
class HeldoutTask(Task):
    name = "heldout"


@dataclasses.dataclass(frozen=True)
class OutlierTask(Task):
    name = "outlier"


@dataclasses.dataclass(frozen=True)
class ScwsTask(SplitTask):
    name = "scws"


@dataclasses.dataclass(frozen=True)
class WicTask(Task):
    """`tune` scores the training split, on which the threshold is fitted; `report` the others."""

    name = "wic"
    split: str = "report"

    def __post_init__(self) -> None:
        check_choice("--split", self.split, SPLITS)


@dataclasses.dataclass(frozen=True)
class CoherenceTask(Task):
    """Each of `top` is a number of top words to score; `window` is in tokens."""

    name = "coherence"
    top: tuple[int, ...] = (5, 10, 15, 20)
    window: int = 10
    ranking: str = RANKINGS[0]

    def __post_init__(self) -> None:
        check_choice("--ranking", self.ranking, RANKINGS)
        check_range("--window", self.window, 2, 1000)
        for count in self.top or (0,):
            check_range("--top", count, 2, 100)
