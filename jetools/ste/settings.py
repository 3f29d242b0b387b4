"""The options of STE training. Free of NumPy, so that --help stays quick."""

import dataclasses
import math

from jetools.corpus.settings import check_choice
from jetools.runtime.settings import MAX_DIM, check_range, option_name

VARIANTS = ("same", "diff")
INITS = ("warm", "random")
VECTOR_KINDS = ("mean", "per-topic")
RANKINGS = ("relevance", "paper")
MAX_TOPICS = 4096
MAX_WINDOW = 100
MAX_NEGATIVES = 100
# Longer documents are split: they would hold one thread, and a checkpoint, for too long.
MAX_DOCUMENT_TOKENS = 100_000
# Shared negatives together weigh as much as this many of word2vec's.
NOISE_MASS = 5


@dataclasses.dataclass(frozen=True)
class SteSettings:
    """`jetools train-ste --help` explains each. None means "as the other options imply"."""

    topics: int = 10
    dim: int = 100
    variant: str = "same"
    same_topic: float | None = None
    tied: bool = True
    shrinkage: float = 0.03
    min_sense_count: float = 10.0
    init: str = "warm"
    warm_fraction: float = 0.4
    live_topics: int = 4
    prune: float = 0.2
    window: int = 10
    dynamic_window: bool = True
    negative: int = 3
    shared_negatives: bool = True
    sample: float = 1e-4
    epochs: int | None = None
    inner_iterations: int = 1
    learning_rate: float = 0.035
    evidence_weight: float = 0.5
    split_docs: int | None = None
    seed: int = 0
    deterministic: bool = False

    def __post_init__(self) -> None:
        check_choice("--variant", self.variant, VARIANTS)
        check_choice("--init", self.init, INITS)
        ranges: dict[str, tuple[float, float]] = {
            "topics": (1, MAX_TOPICS),
            "dim": (1, MAX_DIM),
            "same_topic": (0, 1),
            "shrinkage": (0, math.inf),
            "min_sense_count": (0, math.inf),
            "warm_fraction": (0.01, 1),
            "live_topics": (1, MAX_TOPICS),
            "prune": (0, 1),
            "window": (1, MAX_WINDOW),
            "negative": (1, MAX_NEGATIVES),
            "sample": (0, math.inf),
            "epochs": (1, 100_000),
            "inner_iterations": (1, 1000),
            "learning_rate": (1e-9, 1e30),
            "evidence_weight": (0, 1000),
            "split_docs": (2, MAX_DOCUMENT_TOKENS),
            "seed": (0, 2**63 - 1),
        }
        for name, (lowest, highest) in ranges.items():
            if (value := getattr(self, name)) is not None:
                check_range(option_name(name), value, lowest, highest)

    @property
    def same_topic_chance(self) -> float:
        return float(self.variant == "same") if self.same_topic is None else self.same_topic

    @property
    def mixture_width(self) -> int:
        """How many topics a document may have at once."""
        return min(self.topics, self.live_topics) if self.prune else self.topics

    @property
    def negative_weight(self) -> float:
        return NOISE_MASS / self.negative if self.shared_negatives else 1.0

    def resolved(self, tokens: int) -> "SteSettings":
        """With no None left that shapes the training, for a corpus of this size."""
        epochs = self.epochs or default_epochs(tokens)
        return dataclasses.replace(self, epochs=epochs, same_topic=self.same_topic_chance)


def default_epochs(tokens: int) -> int:
    """A small corpus needs more passes, and can afford them."""
    return min(max(round(5 * (1e7 / max(tokens, 1)) ** 0.75), 5), 30)
