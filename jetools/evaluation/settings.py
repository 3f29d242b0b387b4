"""The settings of the evaluation tasks. No NumPy here, so that --help stays quick."""

import dataclasses
from typing import ClassVar, TypeVar

from jetools.corpus.settings import check_choice
from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.settings import check_range
from jetools.ste.settings import RANKINGS

Item = TypeVar("Item")

SPLITS = ("all", "tune", "report")
PROBES = ("linear", "neural")
FEATURES = ("mean", "per-topic", "topics")
QUERY_IDS = ("auto", "num", "position")


@dataclasses.dataclass(frozen=True)
class Task:
    """`jetools.evaluation.tasks.<name>.prepare` reads the task's data and returns its Measurer."""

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


@dataclasses.dataclass(frozen=True)
class DownstreamTask(Task):
    """`baseline` adds the rows of the same system without any vectors."""

    baseline: bool = True
    seed: int = 0


@dataclasses.dataclass(frozen=True)
class ProbeTask(DownstreamTask):
    """`folds` applies where the data has no test part; `epochs` bounds the neural probe."""

    probe: str = "linear"
    folds: int = 10
    epochs: int = 50

    def __post_init__(self) -> None:
        check_choice("--probe", self.probe, PROBES)
        check_range("--folds", self.folds, 2)
        check_range("--epochs", self.epochs, 1)
        if self.probe == "neural":
            import_extra("torch", "neural")
        import_extra("sklearn", "eval")


@dataclasses.dataclass(frozen=True)
class ClassifyTask(ProbeTask):
    """`cost` is the SVM's C; None chooses it on a fifth of the training documents."""

    name = "classify"
    features: str = "mean"
    cost: float | None = None
    label_field: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("--features", self.features, FEATURES)
        if self.cost is not None:
            check_range("--cost", self.cost, 1e-6, 1e6)
        if self.probe == "neural" and self.features != "mean":
            raise UsageError("--probe neural reads word vectors, so --features does not apply.")


@dataclasses.dataclass(frozen=True)
class NerTask(ProbeTask):
    name = "ner"
    folds: int = 5


@dataclasses.dataclass(frozen=True)
class RetrievalTask(DownstreamTask):
    """`weight` is the cosine's share of a score; None tunes it on a fifth of the queries.

    `run` is where to write the ranking, in the format that trec_eval reads.
    """

    name = "retrieval"
    query_ids: str = "auto"
    weight: float | None = None
    run: Location | None = None

    def __post_init__(self) -> None:
        check_choice("--query-ids", self.query_ids, QUERY_IDS)
        if self.weight is not None:
            check_range("--weight", self.weight, 0, 1)
        for module in ("scipy", "bm25s", "pytrec_eval"):
            import_extra(module, "eval")
