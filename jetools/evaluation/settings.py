"""The settings of the evaluation tasks.

Making one checks that the extras it needs are installed, before any data is read.
"""

import dataclasses
import math
from typing import Any, ClassVar, TypeVar

from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, option
from jetools.topic_analysis.settings import RANKINGS

Item = TypeVar("Item")

SPLITS = ("all", "tune", "report")
PROBES = ("linear", "neural")


def seed_field() -> Any:
    return option(0, "Seed of all that is random.", range=(0, math.inf))


def baseline_field(system: str) -> Any:
    return option(True, f"Also score {system}.")


def unseen_field() -> Any:
    return option(
        "skip",
        "Leave out the items with an unknown word, or guess its vector from its spelling.",
        choices=("skip", "guess"),
    )


def folds_field(default: int) -> Any:
    return option(
        default, "Folds of cross-validation, if there is no test part.", range=(2, math.inf)
    )


@dataclasses.dataclass(frozen=True)
class Task(Settings):
    """`jetools.evaluation.tasks.<name>.prepare` reads the task's data and returns its Measurer."""

    name: ClassVar[str]
    # The metric that gets a "mean" row when there are several data sets.
    averaged: ClassVar[str | None] = None


@dataclasses.dataclass(frozen=True)
class Bootstrap(Settings):
    """How the 95% intervals are drawn."""

    resamples: int = option(
        1000, "Bootstrap resamples behind each interval; 0 for no intervals.", range=(0, 1_000_000)
    )
    seed: int = seed_field()


@dataclasses.dataclass(frozen=True)
class SplitTask(Task):
    split: str = option(
        "all",
        "tune scores items 0, 5, 10, ... of each data set; report scores the rest.",
        choices=SPLITS,
    )

    def select(self, items: list[Item]) -> list[Item]:
        if self.split == "all":
            return items
        return items[::5] if self.split == "tune" else [x for i, x in enumerate(items) if i % 5]


@dataclasses.dataclass(frozen=True)
class SimilarityTask(SplitTask):
    name = "similarity"
    averaged = "spearman"
    score_column: int | None = option(
        None,
        "The column, from 1, that holds the ratings.",
        range=(1, math.inf),
        metavar="N",
        shown="the first numbers after the words",
    )
    word_columns: tuple[int, ...] = option(
        (),
        "The column, from 1, that holds a word. Give it twice.",
        range=(1, math.inf),
        flags="--word-column",
        metavar="N",
        shown="those that hold words",
    )
    unseen: str = unseen_field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.word_columns and not len(self.word_columns) == len(set(self.word_columns)) == 2:
            raise UsageError("--word-column must be given twice, once for each word of a pair.")


@dataclasses.dataclass(frozen=True)
class StsTask(SplitTask):
    name = "sts"
    averaged = "spearman"
    score_column: int | None = option(
        None,
        "The column, from 1, that holds the ratings.",
        range=(1, math.inf),
        metavar="N",
        shown="by the header, or the only one that could",
    )
    baseline: bool = baseline_field("the cosine of TF-IDF vectors fitted to the sentences")

    def __post_init__(self) -> None:
        super().__post_init__()
        import_extra("sklearn", "eval")


@dataclasses.dataclass(frozen=True)
class AnalogyTask(SplitTask):
    """`restrict` applies to the words of the questions and to the answers alike."""

    name = "analogy"
    restrict: int | None = option(
        None,
        "Use only the N most frequent words.",
        range=(1, math.inf),
        metavar="N",
        shown="all words",
    )
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class HeldoutTask(Task):
    name = "heldout"


@dataclasses.dataclass(frozen=True)
class OutlierTask(Task):
    name = "outlier"
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class ScwsTask(SplitTask):
    name = "scws"
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class WicTask(Task):
    """The threshold is fitted on the training split."""

    name = "wic"
    split: str = option(
        "report", "tune scores the training split; report scores the others.", choices=SPLITS
    )
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class CoherenceTask(Task):
    name = "coherence"
    top: tuple[int, ...] = option(
        (5, 10, 15, 20),
        "Score the T top words of each topic. May be repeated.",
        range=(2, 100),
        metavar="T",
    )
    window: int = option(10, "Tokens in the sliding window.", range=(2, 1000))
    ranking: str = option(
        RANKINGS[0],
        "How an STE model's words are ranked; paper takes them from its top bigrams.",
        choices=RANKINGS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.top:
            raise UsageError("--top must give at least one number of words.")


@dataclasses.dataclass(frozen=True)
class DownstreamTask(Task):
    """A task that uses the vectors in another system."""

    baseline: bool = baseline_field("the same system without the vectors")
    seed: int = seed_field()


@dataclasses.dataclass(frozen=True)
class ProbeTask(DownstreamTask):
    """A task that trains a classifier, the probe, on top of the fixed vectors."""

    probe: str = option("linear", "The kind of classifier.", choices=PROBES)
    folds: int = folds_field(10)
    epochs: int = option(
        50,
        "Most epochs of the neural probe, which stops when held-out data stops gaining.",
        range=(1, math.inf),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.probe == "neural":
            import_extra("torch", "neural")
        import_extra("sklearn", "eval")


@dataclasses.dataclass(frozen=True)
class ClassifyTask(ProbeTask):
    name = "classify"
    baseline: bool = baseline_field("the TF-IDF bag of words")
    probe: str = option(
        "linear",
        "linear: an SVM on document vectors. neural: Kim's CNN. "
        "nearest: the class of the training document with the highest cosine.",
        choices=(*PROBES, "nearest"),
    )
    features: str = option(
        "mean",
        "mean: the TF-IDF-weighted mean of the word vectors (for STE, of the senses in use). "
        "embed: the vector of `jetools embed`. "
        "For STE only, per-topic: one such sum per topic, side by side; topics: the topic mixture.",
        choices=("mean", "per-topic", "topics", "embed"),
    )
    cost: float | None = option(
        None,
        "The SVM's C: the price of a training error.",
        range=(1e-6, 1e6),
        shown="chosen on a fifth of the training part",
    )
    label_field: str | None = option(
        None,
        "The CSV column or JSON key that holds the class.",
        metavar="NAME",
        shown="label, or a name like it",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.probe == "neural" and self.features != "mean":
            raise UsageError("--probe neural reads word vectors, so --features does not apply.")
        if self.probe == "nearest" and self.cost is not None:
            raise UsageError("--probe nearest fits no SVM, so --cost does not apply.")


@dataclasses.dataclass(frozen=True)
class NerTask(ProbeTask):
    name = "ner"
    baseline: bool = baseline_field("the same tagger without the vectors")
    probe: str = option(
        "linear", "linear: an SVM per token. neural: Chiu and Nichols's BiLSTM-CNN.", choices=PROBES
    )
    folds: int = folds_field(5)


@dataclasses.dataclass(frozen=True)
class RetrievalTask(DownstreamTask):
    name = "retrieval"
    baseline: bool = baseline_field("BM25 alone")
    query_ids: str = option(
        "auto",
        "How the judgements name the queries. auto: by <num>, and all must match. "
        "num: by <num>, leaving out those that do not match. position: 1, 2, 3, ... in file order.",
        choices=("auto", "num", "position"),
    )
    weight: float | None = option(
        None,
        "The cosine's share of the score, from 0 to 1. If it is given, every query is scored.",
        range=(0, 1),
        shown="tuned on a fifth of the queries",
    )
    run: Location | None = option(
        None, "Also write MODEL's ranking here, for trec_eval.", metavar="FILE"
    )
    features: str = option(
        "mean",
        "mean: the TF-IDF-weighted mean of the word vectors. embed: the vector of `jetools embed`.",
        choices=("mean", "embed"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for module in ("scipy", "bm25s", "pytrec_eval"):
            import_extra(module, "eval")
