"""How a model is opened and exported."""

import dataclasses
import math

from jetools.corpus.settings import TOKENIZERS, check_encoding
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.options import Settings, option

SIDES = ("sum", "word", "context")
EXPORT_FORMATS = (
    "word2vec",
    "word2vec-binary",
    "glove",
    "npz",
    "safetensors",
    "projector",
    "tsv",
    "fasttext",
    "model2vec",
)
# The formats that record the type of their values.
_TYPED_FORMATS = ("npz", "safetensors", "model2vec")


@dataclasses.dataclass(frozen=True)
class ModelOptions(Settings):
    """All but `side` are for other tools' vectors, whose files do not record these things."""

    side: str | None = option(
        None,
        "Use the word vectors, the context vectors, or their sum.",
        choices=SIDES,
        shown="the model's own",
    )
    vocab: Location | None = option(
        None,
        "The words of GloVe's binary files or the Projector's, which hold none.",
        metavar="FILE",
    )
    tokenizer: str | None = option(
        None,
        "How to split text for another tool's vectors.",
        choices=TOKENIZERS,
        shown="words if they are lower-cased, else whitespace",
    )
    model_encoding: str | None = option(
        None,
        "The encoding of the words in another tool's vectors.",
        metavar="NAME",
        shown="UTF-8, else Windows-1252",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_encoding(self.model_encoding)


@dataclasses.dataclass(frozen=True)
class ExportSettings(Settings):
    """`jetools export --help` explains each."""

    format: str = option(
        EXPORT_FORMATS[0],
        "projector also writes the words, to NAME.metadata.tsv for -o NAME.tsv. "
        "model2vec writes a folder.",
        choices=EXPORT_FORMATS,
    )
    senses: bool = option(
        False, "Write a row, named word#topic, for each topic in which STE saw a word."
    )
    top: int | None = option(
        None, "Write only the N most frequent words.", range=(1, math.inf), metavar="N", shown="all"
    )
    dtype: str = option(
        "float32",
        "float16 halves the vectors of npz, safetensors and model2vec.",
        choices=("float32", "float16"),
    )
    per_sense: bool = option(
        False, "Write a row, named word#sN, for each sense that `jetools neighbors` lists."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dtype != "float32" and self.format not in _TYPED_FORMATS:
            raise UsageError(
                f"--format {self.format} cannot hold {self.dtype}. Leave out --dtype, or choose "
                f"one of {', '.join(_TYPED_FORMATS)}."
            )
        if self.per_sense and not self.senses:
            object.__setattr__(self, "senses", True)
        if self.senses and self.format in ("fasttext", "model2vec"):
            raise UsageError(f"--format {self.format} holds one vector a word. Leave out --senses.")
