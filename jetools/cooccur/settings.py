"""How pairs are counted, shuffled and merged."""

import dataclasses
from typing import Any

from jetools.corpus.settings import VocabSettings
from jetools.runtime.options import MAX_SEED, Settings, option

MAX_WINDOW = 1000


def format_field() -> Any:
    return option(
        "jetools",
        "glove writes the files of Stanford GloVe, which have no header or checksums.",
        choices=("jetools", "glove"),
    )


@dataclasses.dataclass(frozen=True)
class CooccurSettings(Settings):
    """The options of `jetools cooccur`."""

    window: int = option(
        10, "The greatest distance between the words of a pair.", range=(1, MAX_WINDOW)
    )
    symmetric: bool = option(
        True,
        "Store a pair both ways round, or only as (earlier, later).",
        flags="--symmetric/--asymmetric",
    )
    distance_weighting: bool = option(True, "A pair at distance d adds 1/d, or 1.")
    format: str = format_field()

    def recorded(self) -> dict[str, object]:
        """Those that shape the counts."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name != "format"}


@dataclasses.dataclass(frozen=True)
class ShuffleSettings(Settings):
    """The options of `jetools shuffle`."""

    seed: int = option(0, "Fixes the order, whatever the threads and memory.", range=(0, MAX_SEED))
    format: str = format_field()


@dataclasses.dataclass(frozen=True)
class MergeSettings(Settings):
    """`min_count` and `max_vocab` are for vocabularies; None is the default of `vocab`."""

    min_count: int | None = option(
        None,
        "For vocabularies: leave out words seen fewer times than this in all.",
        shown=str(VocabSettings.min_count),
    )
    max_vocab: int | None = option(
        None, "For vocabularies: keep at most this many words.", shown="no limit"
    )
    format: str = format_field()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.for_vocabularies()  # which checks the ranges

    def for_vocabularies(self) -> VocabSettings:
        min_count = VocabSettings.min_count if self.min_count is None else self.min_count
        return VocabSettings(min_count=min_count, max_vocab=self.max_vocab, format=self.format)
