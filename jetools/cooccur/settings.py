"""How pairs are counted, shuffled and merged. Free of NumPy, so that --help stays quick."""

import dataclasses

from jetools.corpus.settings import VocabSettings, check_choice
from jetools.runtime.settings import check_range

RECORD_FORMATS = ("jetools", "glove")
MAX_WINDOW = 1000


@dataclasses.dataclass(frozen=True)
class CooccurSettings:
    """A pair `d` words apart adds 1/d, or 1 without `distance_weighting`.

    Unless `symmetric`, it is stored only as (earlier word, later word).
    """

    window: int = 10
    symmetric: bool = True
    distance_weighting: bool = True
    format: str = "jetools"

    def __post_init__(self) -> None:
        check_range("--window", self.window, 1, MAX_WINDOW)
        check_choice("--format", self.format, RECORD_FORMATS)

    def recorded(self) -> dict[str, object]:
        """Those that shape the counts."""
        return {name: value for name, value in vars(self).items() if name != "format"}


@dataclasses.dataclass(frozen=True)
class ShuffleSettings:
    seed: int = 0
    format: str = "jetools"

    def __post_init__(self) -> None:
        check_range("--seed", self.seed, 0, 2**63 - 1)
        check_choice("--format", self.format, RECORD_FORMATS)


@dataclasses.dataclass(frozen=True)
class MergeSettings:
    """`min_count` and `max_vocab` are for vocabularies; None is the default of `vocab`."""

    min_count: int | None = None
    max_vocab: int | None = None
    format: str = "jetools"

    def __post_init__(self) -> None:
        self.for_vocabularies()

    def for_vocabularies(self) -> VocabSettings:
        min_count = VocabSettings.min_count if self.min_count is None else self.min_count
        return VocabSettings(min_count=min_count, max_vocab=self.max_vocab, format=self.format)
