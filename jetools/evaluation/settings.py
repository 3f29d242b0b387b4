"""The settings of the evaluation tasks.

Making one checks that the extras it needs are installed, before any data is read.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, TypeVar

from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, option
from jetools.text_search.settings import VECTOR_SHARE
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
        "tune scores a fifth of each data set's pairs, and report the others.",
        choices=SPLITS,
    )

    def select(
        self, items: list[Item], pairs_of: Callable[[Item], Sequence[Hashable]] | None = None
    ) -> list[Item]:
        """The `items` of this split. `pairs_of` gives what an item may share with others.

        A pair belongs to the split of the item that first has it, and every fifth such item is for
        tuning. An item with a pair from each split is in neither.
        """
        if self.split == "all":
            return items
        splits: dict[Hashable, str] = {}
        chosen, turns = [], itertools.cycle(["tune", *["report"] * 4])
        for place, item in enumerate(items):
            pairs = pairs_of(item) if pairs_of else [place]
            if new := [pair for pair in pairs if pair not in splits]:
                splits.update(dict.fromkeys(new, next(turns)))
            if all(splits[pair] == self.split for pair in pairs):
                chosen.append(item)
        return chosen


@dataclasses.dataclass(frozen=True)
class SimilarityTask(SplitTask):
    """Do the cosines of words rank pairs of them as people do?"""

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
    """Do the cosines of text vectors rank pairs of sentences as people do?"""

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
    """a is to b as c is to what? `restrict` applies to questions and answers alike."""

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
    """How likely does an STE model find the pairs of words in unseen documents?"""

    name = "heldout"


@dataclasses.dataclass(frozen=True)
class OutlierTask(Task):
    """Which word does not belong in a group?"""

    name = "outlier"
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class ScwsTask(SplitTask):
    """Does the similarity of two words in their contexts agree with ratings?"""

    name = "scws"
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class SensesTask(Task):
    """Do a model's senses divide the uses of a word as their labels do?"""

    name = "senses"


@dataclasses.dataclass(frozen=True)
class WicTask(Task):
    """Do two uses of a word share a sense? The threshold is fitted on the training split."""

    name = "wic"
    split: str = option(
        "report", "tune scores the training split; report scores the others.", choices=SPLITS
    )
    unseen: str = unseen_field()


@dataclasses.dataclass(frozen=True)
class CoherenceTask(Task):
    """Do a topic's top words occur together in a reference corpus?"""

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
    """How well does a classifier of texts do on the vectors?"""

    name = "classify"
    baseline: bool = baseline_field("the TF-IDF bag of words")
    probe: str = option(
        "linear",
        "linear: an SVM on document vectors. neural: Kim's CNN. "
        "nearest: the class of the training document with the highest cosine.",
        choices=(*PROBES, "nearest"),
    )
    features: str = option(
        "embed",
        "embed: the vector of `jetools embed`. "
        "mean: the same without spelling, or for STE the mean of the senses in use (Eq. 17). "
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
        if self.probe == "neural" and self.features not in ("embed", "mean"):
            raise UsageError("--probe neural reads word vectors, so --features does not apply.")
        if self.probe == "nearest" and self.cost is not None:
            raise UsageError("--probe nearest fits no SVM, so --cost does not apply.")


@dataclasses.dataclass(frozen=True)
class NerTask(ProbeTask):
    """How well does a tagger of named entities do with the vectors?"""

    name = "ner"
    baseline: bool = baseline_field("the same tagger without the vectors")
    probe: str = option(
        "linear", "linear: an SVM per token. neural: Chiu and Nichols's BiLSTM-CNN.", choices=PROBES
    )
    folds: int = folds_field(5)


@dataclasses.dataclass(frozen=True)
class RetrievalTask(DownstreamTask):
    """How well do the vectors rank documents for queries, beside BM25?"""

    name = "retrieval"
    baseline: bool = baseline_field("BM25 alone")
    query_ids: str = option(
        "auto",
        "How the judgements name the queries. auto: by <num>, and all must match. "
        "num: by <num>, leaving out those that do not match. position: 1, 2, 3, ... in file order.",
        choices=("auto", "num", "position"),
    )
    weight: float = option(
        VECTOR_SHARE, "The vectors' share of the score that they divide with BM25.", range=(0, 1)
    )
    run: Location | None = option(
        None, "Also write MODEL's ranking here, for trec_eval.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for module in ("scipy", "bm25s", "pytrec_eval"):
            import_extra(module, "eval")
