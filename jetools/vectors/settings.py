"""How a model is opened and exported. No NumPy here, so that --help stays quick."""

import dataclasses

from jetools.corpus.settings import TOKENIZERS, check_choice
from jetools.runtime.io.locations import Location

SIDES = ("sum", "word", "context")
EXPORT_FORMATS = ("word2vec", "word2vec-binary", "glove", "npz", "safetensors", "projector", "tsv")


@dataclasses.dataclass(frozen=True)
class ModelOptions:
    """`side` picks the vectors of a model that keeps two a word; None is the model's own choice.

    `vocab` names the words of GloVe's binary vectors. `tokenizer` says how to cut text for
    another tool's vectors, which do not record it.
    """

    side: str | None = None
    vocab: Location | None = None
    tokenizer: str | None = None

    def __post_init__(self) -> None:
        if self.side is not None:
            check_choice("--side", self.side, SIDES)
        if self.tokenizer is not None:
            check_choice("--tokenizer", self.tokenizer, TOKENIZERS)


@dataclasses.dataclass(frozen=True)
class ExportSettings:
    """`senses` writes an STE model's vector for each word and topic, named word#topic."""

    format: str = EXPORT_FORMATS[0]
    senses: bool = False

    def __post_init__(self) -> None:
        check_choice("--format", self.format, EXPORT_FORMATS)
