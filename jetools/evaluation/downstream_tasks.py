"""The settings of the tasks that use vectors in another system. Free of NumPy, for --help.

Making one checks that the extras it needs are installed, before any data is read.
"""

import dataclasses

from jetools.corpus.settings import check_choice
from jetools.evaluation.settings import Task
from jetools.runtime.errors import UsageError, import_extra
from jetools.runtime.io.locations import Location
from jetools.runtime.settings import check_range

PROBES = ("linear", "neural")
FEATURES = ("mean", "per-topic", "topics")
QUERY_IDS = ("auto", "num", "position")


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
